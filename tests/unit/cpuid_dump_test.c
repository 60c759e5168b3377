/* The dump of the `cpuid` command, and the decoded registers, on replayed CPUs. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmu/cpu/cpuid_dump.h"
#include "pmu/cpu/register_fields.h"
#include "tests/support/unit.h"
#include "tools/pmuboot/os/cpu_replay.h"
#include "tools/pmuboot/os/files.h"

static struct cpuid_dump dump;

static void load_dump(const char *text)
{
    assert_true(replay_load_cpuid(text, strlen(text), REPLAY_FIRST_CPU, &(struct error){}));
    cpuid_dump_read(&dump);
}

/* Returns the row after a conversion to text and back, or zeros. */
static struct cpuid find_converted_row(uint32_t leaf, uint32_t subleaf)
{
    for (size_t i = 0; i < dump.row_count; i++) {
        char string[CPUID_ROW_STRING_SIZE];
        struct cpuid_row row;
        cpuid_row_format(&dump.rows[i], string);
        assert_true(cpuid_row_parse(&(const char *){ string }, &row));
        if (row.leaf == leaf && row.subleaf == subleaf)
            return row.value;
    }
    return (struct cpuid){};
}

// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the dumps have 32-bit values.
static void check_cpu_block(const char *path, const char *block)
{
    load_dump(block);
    struct cpuid_row row;
    for (const char *line = strchr(block, '\n');
         line && sscanf(line, " 0x%x 0x%x: eax=%x ebx=%x ecx=%x edx=%x", &row.leaf, &row.subleaf, &row.value.eax,
                        &row.value.ebx, &row.value.ecx, &row.value.edx) == 6;
         line = strchr(line + 1, '\n')) {
        struct cpuid actual = find_converted_row(row.leaf, row.subleaf),
                     expected = read_cpuid_leaf(row.leaf, row.subleaf);
        if (row.leaf != 3 && memcmp(&actual, &expected, sizeof actual) != 0)
            fail_msg("%s: leaf %#x, subleaf %#x differs", path, row.leaf, row.subleaf);
    }
}
// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

static void check_dump_files(const char *pattern)
{
    glob_t paths;
    if (glob(pattern, 0, nullptr, &paths) != 0)
        skip();
    for (char **path = paths.gl_pathv; *path; path++) {
        struct file_contents file;
        assert_true(file_read(*path, MIB, &file, &(struct error){}));
        for (const char *block = (const char *)file.bytes; (block = strstr(block, "CPU ")); block++)
            if (block == (const char *)file.bytes || block[-1] == '\n')
                check_cpu_block(*path, block);
        free(file.bytes);
    }
    globfree(&paths);
}

static void test_own_dumps_round_trip(void **)
{
    check_dump_files("tests/data/cpus/*.cpuid");
}

static void test_real_dumps_round_trip(void **)
{
    check_dump_files("../shared/cpus/*.cpuid");
}

static const char amd_dump[] = "0x0 0x0: eax=0x00000003 ebx=0x68747541 ecx=0x444d4163 edx=0x69746e65\n"
                               "0x1 0x0: eax=0x00a10f11 ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n"
                               "0x3 0x0: eax=0x00000000 ebx=0x00000000 ecx=0x12345678 edx=0x12345678\n"
                               "0x80000000 0x0: eax=0x80000022 ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n"
                               "0x80000022 0x0: eax=0x00000007 ebx=0x00304106 ecx=0x00000fff edx=0x00000000\n";

static void test_serial_number_is_omitted(void **)
{
    load_dump(amd_dump);
    assert_int_equal(dump.row_count, 4);
    assert_int_equal(find_converted_row(3, 0).ecx, 0);
}

static uint64_t find_field_value(const char *name)
{
    struct cpu_identity cpu = read_cpu_identity();
    struct register_field_list list;
    read_pmu_register_fields(&cpu, &list);
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.fields[i].name, name) == 0)
            return list.fields[i].value;
    return UINT64_MAX;
}

static void test_amd_fields_are_decoded(void **)
{
    load_dump(amd_dump);
    assert_int_equal(find_field_value("PerfMonV2"), 1);
    assert_int_equal(find_field_value("NumPerfCtrCore"), 6);
    assert_int_equal(find_field_value("LbrStackSize"), 16);
    assert_int_equal(find_field_value("NumPerfCtrUmc"), 48);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_own_dumps_round_trip),
        cmocka_unit_test(test_real_dumps_round_trip),
        cmocka_unit_test(test_serial_number_is_omitted),
        cmocka_unit_test(test_amd_fields_are_decoded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
