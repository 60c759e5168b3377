/* Tables are built here by byte offset, independently of the structures that read them. */
#include <stdlib.h>
#include <string.h>

#include "lib/formats/acpi.h"
#include "tests/support/unit.h"

enum { RSDP = 0x10, RSDT = 0x40, XSDT = 0x80, OLD_SPCR = 0x101, NEW_SPCR = 0x201, SPCR_LENGTH = 88 };

static uint8_t memory[0x300];

static const void *map_memory(uint64_t address, size_t size)
{
    return address <= sizeof memory && size <= sizeof memory - address ? memory + address : nullptr;
}

static void write_integer(size_t address, size_t size, uint64_t value)
{
    memcpy(memory + address, &value, size);
}

static void write_table_header(size_t address, const char *signature, uint32_t length)
{
    memcpy(memory + address, signature, 4);
    write_integer(address + 4, 4, length);
}

static int build_tables(void **)
{
    memset(memory, 0, sizeof memory);
    stpcpy((char *)memory + RSDP, "RSD PTR ");
    write_integer(RSDP + 15, 1, 2);
    write_integer(RSDP + 16, 4, RSDT);
    write_integer(RSDP + 24, 8, XSDT);
    write_table_header(RSDT, "RSDT", 36 + 4);
    write_integer(RSDT + 36, 4, OLD_SPCR);
    write_table_header(XSDT, "XSDT", 36 + 3 * 8); /* A null entry and an out-of-range one come first. */
    write_integer(XSDT + 44, 8, UINT64_MAX - 3);
    write_integer(XSDT + 52, 8, NEW_SPCR);
    write_table_header(OLD_SPCR, "SPCR", 80);
    write_table_header(NEW_SPCR, "SPCR", SPCR_LENGTH);
    return 0;
}

static void test_prefer_xsdt_and_fall_back_to_rsdt(void **)
{
    size_t length;
    assert_ptr_equal(acpi_find_table(map_memory, RSDP, "SPCR", &length), memory + NEW_SPCR);
    assert_int_equal(length, SPCR_LENGTH);
    assert_null(acpi_find_table(map_memory, RSDP, "HPET", &length));
    write_integer(RSDP + 15, 1, 0);
    assert_ptr_equal(acpi_find_table(map_memory, RSDP, "SPCR", &length), memory + OLD_SPCR);
}

static void test_reject_invalid_table_lengths(void **)
{
    size_t length;
    write_integer(NEW_SPCR + 4, 4, 35);
    assert_null(acpi_find_table(map_memory, RSDP, "SPCR", &length));
    write_integer(NEW_SPCR + 4, 4, sizeof memory);
    assert_null(acpi_find_table(map_memory, RSDP, "SPCR", &length));
}

static void test_read_console_from_spcr(void **)
{
    struct acpi_console console;
    const uint8_t *spcr = memory + NEW_SPCR;
    assert_false(acpi_read_spcr(spcr, SPCR_LENGTH, &console)); /* An address of 0: redirection is off. */
    write_integer(NEW_SPCR + 40, 1, 1);
    write_integer(NEW_SPCR + 43, 1, 3);
    write_integer(NEW_SPCR + 44, 8, 0x2f8);
    write_integer(NEW_SPCR + 58, 1, 6);
    write_integer(NEW_SPCR + 76, 4, 48000000);
    write_integer(NEW_SPCR + 80, 4, 1500000);
    assert_true(acpi_read_spcr(spcr, SPCR_LENGTH, &console));
    assert_false(console.is_mmio);
    assert_int_equal(console.address, 0x2f8);
    assert_int_equal(console.stride, 1);
    assert_int_equal(console.baud, 57600);
    assert_int_equal(console.clock, 0);

    write_integer(NEW_SPCR + 8, 1, 4);
    write_integer(NEW_SPCR + 40, 1, 0);
    assert_true(acpi_read_spcr(spcr, SPCR_LENGTH, &console));
    assert_true(console.is_mmio);
    assert_int_equal(console.stride, 4);
    assert_int_equal(console.baud, 1500000);
    assert_int_equal(console.clock, 48000000);
    assert_true(acpi_read_spcr(spcr, 80, &console));
    assert_int_equal(console.baud, 57600);
    assert_false(acpi_read_spcr(spcr, 58, &console));
    write_integer(NEW_SPCR + 36, 1, 3); /* Arm's PL011. */
    assert_false(acpi_read_spcr(spcr, SPCR_LENGTH, &console));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_prefer_xsdt_and_fall_back_to_rsdt, build_tables),
        cmocka_unit_test_setup(test_reject_invalid_table_lengths, build_tables),
        cmocka_unit_test_setup(test_read_console_from_spcr, build_tables),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
