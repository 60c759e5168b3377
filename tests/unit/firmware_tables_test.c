/* SRAT and SMBIOS: known tables, every truncation, and seeded corruption. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/formats/srat.h"
#include "tests/support/unit.h"
#include "tools/pmuboot/backends/host/provenance.h"
#include "tools/pmuboot/os/files.h"

/* clang-format off */
static const uint8_t srat[] = {
    [8] = 3,
    [48] = 1, 40, 7, 0, 0, 0, [48 + 12] = 1, [48 + 19] = 0x40, [48 + 28] = 1, /* Domain 7: 1 GiB at 4 GiB. */
    [88] = 0, 16, 9, 4, 0,                                                    /* A disabled CPU. */
    [104] = 0, 16, 7, 2, 1, [104 + 9] = 1,                                    /* Domain 0x107: APIC ID 2. */
    [120] = 2, 24, 0, 0, 7, 0, 0, 0, 0, 1, 0, 0, 1, [143] = 0,                /* Domain 7: x2APIC ID 256. */
};
static const char smbios[] =
    "\0" "_SM3_\0\0\0\0\0\0\0" "\x4b\0\0\0" "\x19\0\0\0\0\0\0\0"
    "\x03\x05\0\0\0" "\0\0"
    "\x01\x08\0\0\x02\x01\0\x03" "Model\0 Maker \0SERIAL\0\0"
    "\x02\x06\0\0\x01\x09" "Boards\0\0"
    "\x00\x06\0\0\0\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
/* clang-format on */

static const uint8_t *memory;
static size_t memory_size;

static const void *map_memory(uint64_t address, size_t size)
{
    return address <= memory_size && size <= memory_size - address ? memory + address : nullptr;
}

static struct smbios_identity read_smbios(const void *bytes, size_t size)
{
    memory = bytes;
    memory_size = size;
    return smbios_read_identity(map_memory, 1);
}

static void test_srat_numbers_cpu_domains_first(void **)
{
    struct srat_reader reader = srat_create_reader(srat, sizeof srat);
    struct srat_entry entries[4];
    for (size_t i = 0; i < ARRAY_LENGTH(entries); i++)
        assert_int_equal(srat_read_entry(&reader, &entries[i]), i < 3);
    assert_int_equal(entries[0].apic_id, 2);
    assert_int_equal(entries[0].node, 0);
    assert_int_equal(entries[1].apic_id, 256);
    assert_int_equal(entries[1].node, 1);
    assert_int_equal(entries[2].node, 1);
    assert_int_equal(entries[2].start, 4 * GIB);
    assert_int_equal(entries[2].end, 5 * GIB);
}

static void test_smbios_follows_string_numbers(void **)
{
    struct smbios_identity identity = read_smbios(smbios, sizeof smbios);
    assert_string_equal(identity.names[SMBIOS_SYSTEM], "Maker Model");
    assert_string_equal(identity.names[SMBIOS_BOARD], "Boards");
    assert_string_equal(identity.names[SMBIOS_BIOS], "");
}

/* The copy has the exact size, so that the sanitizer detects any read past it. */
static uint8_t *copy_corrupted(const void *original, size_t size, unsigned *seed)
{
    uint8_t *copy = memcpy(malloc(size), original, size);
    for (int count = rand_r(seed) % 4; count--;)
        copy[(size_t)rand_r(seed) % size] = (uint8_t)(rand_r(seed) >> rand_r(seed) % 32);
    return copy;
}

static void test_corrupt_tables_stay_in_bounds(void **)
{
    unsigned seed = 1;
    for (size_t round = 0; round < 20000; round++) {
        size_t size = 1 + round % sizeof srat;
        uint8_t *copy = copy_corrupted(srat, size, &seed);
        struct srat_reader reader = srat_create_reader(copy, size);
        for (struct srat_entry entry; srat_read_entry(&reader, &entry);)
            assert_true(entry.node < reader.node_count);
        free(copy);
        copy = copy_corrupted(smbios, sizeof smbios, &seed);
        assert_true(strlen(read_smbios(copy, sizeof smbios).names[SMBIOS_SYSTEM]) < sizeof smbios);
        free(copy);
    }
}

static void test_sysfs_names_are_joined(void **)
{
    static const char *const files[][2] = { { "board_vendor", "Boards\n" },
                                            { "board_name", "B1\n" },
                                            { "board_serial", "SERIAL\n" } };
    struct error error;
    const char *directory = create_temp_directory(&error);
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        char *path = resolve_path(directory, files[i][0]);
        assert_true(file_write(path, files[i][1], strlen(files[i][1]), &error));
        free(path);
    }
    struct smbios_identity identity = read_dmi_directory(directory);
    assert_string_equal(identity.names[SMBIOS_BOARD], "Boards B1");
    assert_string_equal(identity.names[SMBIOS_SYSTEM], "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_srat_numbers_cpu_domains_first),
        cmocka_unit_test(test_smbios_follows_string_numbers),
        cmocka_unit_test(test_corrupt_tables_stay_in_bounds),
        cmocka_unit_test(test_sysfs_names_are_joined),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
