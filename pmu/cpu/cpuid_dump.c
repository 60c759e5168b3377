#include "pmu/cpu/cpuid_dump.h"

#include <stdio.h>
#include <string.h>

#include "lib/math/crc32.h"
#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "pmu/cpu/identity.h"

#define LEAF_1_EBX_APIC_ID      BITS(31, 24)
#define LEAF_1_ECX_HYPERVISOR   BIT(31)
#define TOPOLOGY_ECX_LEVEL_TYPE BITS(15, 8)
#define LEAF_AMD_IDS            0x8000001e

enum { LEAF_SERIAL_NUMBER = 3, RANGE_LEAVES_MAX = 128, SUBLEAVES_MAX = 64 };

static bool is_topology_leaf(uint32_t leaf)
{
    return leaf == 0xb || leaf == 0x1f || leaf == 0x80000026;
}

static bool has_subleaves(uint32_t leaf)
{
    static const uint32_t leaves[] = { 4,    7,    0xd,  0xf,  0x10, 0x12, 0x14, 0x17, 0x18,       0x1b,
                                       0x1d, 0x1e, 0x20, 0x23, 0x24, 0x27, 0x28, 0x29, 0x8000001d, 0x80000020 };
    for (size_t i = 0; i < ARRAY_LENGTH(leaves); i++)
        if (leaves[i] == leaf)
            return true;
    return is_topology_leaf(leaf);
}

static void read_leaf(struct cpuid_dump *dump, uint32_t leaf)
{
    struct cpuid first = cpu_read_cpuid(leaf, 0);
    uint32_t subleaf_count = has_subleaves(leaf) ? SUBLEAVES_MAX : 1;
    for (uint32_t subleaf = 0; subleaf < subleaf_count && dump->row_count < CPUID_DUMP_ROWS_MAX; subleaf++) {
        struct cpuid value = subleaf ? cpu_read_cpuid(leaf, subleaf) : first;
        if (is_topology_leaf(leaf) && subleaf && !(value.ecx & TOPOLOGY_ECX_LEVEL_TYPE))
            break;
        /* A CPU that predates a leaf's subleaves ignores ECX, and repeats the first. */
        if ((value.eax | value.ebx | value.ecx | value.edx) && (!subleaf || memcmp(&value, &first, sizeof value) != 0))
            dump->rows[dump->row_count++] = (struct cpuid_row){ leaf, subleaf, value };
    }
}

static void read_leaf_range(struct cpuid_dump *dump, uint32_t first_leaf)
{
    uint32_t last_leaf = read_cpuid_leaf(first_leaf, 0).eax;
    for (uint32_t leaf = first_leaf; leaf <= MIN(last_leaf, first_leaf + RANGE_LEAVES_MAX - 1); leaf++)
        if (leaf != LEAF_SERIAL_NUMBER)
            read_leaf(dump, leaf);
}

void cpuid_dump_read(struct cpuid_dump *dump)
{
    dump->row_count = 0;
    read_leaf_range(dump, 0);
    if (cpu_read_cpuid(1, 0).ecx & LEAF_1_ECX_HYPERVISOR)
        read_leaf(dump, 0x40000000); /* The signature. Later leaves can identify the guest. */
    read_leaf_range(dump, 0x80000000);
    read_leaf_range(dump, 0xc0000000);
}

uint32_t cpuid_dump_compute_type_hash(const struct cpuid_dump *dump)
{
    struct {
        uint32_t hash;
        struct cpuid_row row;
    } state = {};
    for (size_t i = 0; i < dump->row_count; i++) {
        state.row = dump->rows[i];
        if (state.row.leaf == 1)
            state.row.value.ebx &= (uint32_t)~LEAF_1_EBX_APIC_ID;
        if (is_topology_leaf(state.row.leaf))
            state.row.value.edx = 0;
        if (state.row.leaf != LEAF_AMD_IDS)
            state.hash = compute_crc32(&state, sizeof state);
    }
    return state.hash;
}

size_t cpuid_row_format(const struct cpuid_row *row, char string[CPUID_ROW_STRING_SIZE])
{
    (void)snprintf(string, CPUID_ROW_STRING_SIZE, "%x", row->leaf);
    if (row->subleaf)
        string_append_format(string, CPUID_ROW_STRING_SIZE, ".%x", row->subleaf);
    string_append_format(string, CPUID_ROW_STRING_SIZE, ":%x,%x,%x,%x;", row->value.eax, row->value.ebx, row->value.ecx,
                         row->value.edx);
    return strlen(string);
}

static bool parse_hex32(const char **cursor, const char *prefix, uint32_t *result)
{
    uint64_t value;
    if (!string_skip_prefix(cursor, prefix) || !number_scan_digits(cursor, 16, &value))
        return false;
    *result = (uint32_t)value;
    return value <= UINT32_MAX;
}

bool cpuid_row_parse(const char **cursor, struct cpuid_row *row)
{
    row->subleaf = 0;
    return parse_hex32(cursor, "", &row->leaf) && (**cursor != '.' || parse_hex32(cursor, ".", &row->subleaf)) &&
           parse_hex32(cursor, ":", &row->value.eax) && parse_hex32(cursor, ",", &row->value.ebx) &&
           parse_hex32(cursor, ",", &row->value.ecx) && parse_hex32(cursor, ",", &row->value.edx) &&
           string_skip_prefix(cursor, ";");
}
