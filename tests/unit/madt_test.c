#include <stdlib.h>
#include <string.h>

#include "lib/formats/madt.h"
#include "tests/support/cpus.h"
#include "tests/support/unit.h"

enum { HEADER_SIZE = 44 };

/* Parses an allocation of the exact size, so that the sanitizer reports any read past it. */
static struct madt_summary parse_entries(const char *entries, size_t size)
{
    uint8_t *table = calloc(1, HEADER_SIZE + size);
    memcpy(table + HEADER_SIZE, entries, size);
    struct madt_summary summary = madt_parse_table(table, HEADER_SIZE + size);
    free(table);
    return summary;
}
#define PARSE(entries) parse_entries(entries, sizeof(entries) - 1)

#define APIC(id, flags)       "\0\x08\0" id flags "\0\0\0"
#define X2APIC(id, flags)     "\x09\x10\0\0" id flags "\0\0\0\0\0\0\0"
#define IO_APIC(address, gsi) "\x01\x0c\0\0" address gsi "\0\0\0"

static void test_counts_enabled_cpus_once(void **)
{
    assert_int_equal(PARSE(APIC("\0", "\1") APIC("\2", "\1") X2APIC("\0\1\0\0", "\1")).cpu_count, 3);
    assert_int_equal(PARSE(APIC("\2", "\1") X2APIC("\2\0\0\0", "\1")).cpu_count, 1);
    assert_int_equal(PARSE(APIC("\0", "\0") APIC("\1", "\2") X2APIC("\0\1\0\0", "\2")).cpu_count, 0);
    assert_int_equal(PARSE(APIC("\xff", "\1") X2APIC("\xff\xff\xff\xff", "\1")).cpu_count, 0);
}

static void test_finds_rtc_route(void **)
{
    assert_int_equal(PARSE(IO_APIC("\0\0\xc0\xfe", "\0") IO_APIC("\0\x10\xc0\xfe", "\x18")).ioapic_address, 0xfec00000);
    assert_int_equal(PARSE("\x02\x0a\0\x08\x14\0\0\0\0\0").rtc_interrupt, 20);
    assert_int_equal(madt_parse_table(nullptr, 100).rtc_interrupt, 8);
}

static void test_stops_at_invalid_length(void **)
{
    assert_int_equal(PARSE(APIC("\0", "\1") "\0\0" APIC("\1", "\1")).cpu_count, 1);
    assert_int_equal(PARSE(APIC("\0", "\1") "\0\x08\0\1\1").cpu_count, 1);
    uint64_t seed = 1;
    for (unsigned round = 0; round < 2000; round++) {
        char entries[64];
        size_t size = test_random_generate_below(&seed, sizeof entries);
        for (size_t i = 0; i < size; i++)
            entries[i] = (char)test_random_generate_below(&seed, 17);
        assert_true(parse_entries(entries, size).cpu_count <= size / 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_counts_enabled_cpus_once),
        cmocka_unit_test(test_finds_rtc_route),
        cmocka_unit_test(test_stops_at_invalid_length),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
