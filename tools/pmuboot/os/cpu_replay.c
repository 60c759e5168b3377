#include "tools/pmuboot/os/cpu_replay.h"

#include <cpuid.h>
#include <stdio.h>
#include <string.h>
#include <x86intrin.h>

#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "pmu/cpu/exception.h"

enum { LEAVES_MAX = 1024, MSRS_MAX = 1024, LINE_SIZE = 256 };

struct replay_cpuid_leaf {
    uint32_t number, subleaf;
    struct cpuid value;
};

struct replay_msr_entry {
    uint32_t address;
    uint64_t value;
};

static struct {
    size_t leaf_count, msr_count;
    struct replay_cpuid_leaf leaves[LEAVES_MAX];
    struct replay_msr_entry msrs[MSRS_MAX];
} replay_dump;

void replay_clear_dump(void)
{
    replay_dump.leaf_count = replay_dump.msr_count = 0;
}

/* Skips whitespace, and then `token` if it comes next. */
static bool consume_token(const char **cursor, const char *token)
{
    *cursor += strspn(*cursor, " \t");
    if (!string_has_prefix(*cursor, token))
        return false;
    *cursor += strlen(token);
    return true;
}

static bool consume_hex32(const char **cursor, const char *label, uint32_t *result)
{
    uint64_t value;
    if (!consume_token(cursor, label) || !consume_token(cursor, "0x"))
        return false;
    const char *digits = *cursor;
    /* A register value with fewer than eight digits means that the file is truncated. */
    if (!number_scan_digits(cursor, 16, &value) || value > UINT32_MAX || (*label && *cursor - digits != 8))
        return false;
    *result = (uint32_t)value;
    return true;
}

static const char *copy_line(char line[LINE_SIZE], const struct line_reader *reader)
{
    (void)snprintf(line, LINE_SIZE, "%.*s", (int)MIN(reader->length, LINE_SIZE), reader->text);
    return line;
}

/* `cpuid -1` omits the CPU number. */
static bool parse_cpu_header(const char *cursor, uint64_t *number)
{
    *number = 0;
    if (!consume_token(&cursor, "CPU") || !consume_token(&cursor, ""))
        return false;
    return (*cursor == ':' || number_scan_digits(&cursor, 10, number)) && consume_token(&cursor, ":");
}

static bool parse_registers(const char *cursor, struct replay_cpuid_leaf *leaf)
{
    return consume_hex32(&cursor, "", &leaf->subleaf) && consume_token(&cursor, ":") &&
           consume_hex32(&cursor, "eax=", &leaf->value.eax) && consume_hex32(&cursor, "ebx=", &leaf->value.ebx) &&
           consume_hex32(&cursor, "ecx=", &leaf->value.ecx) && consume_hex32(&cursor, "edx=", &leaf->value.edx);
}

static const struct replay_cpuid_leaf *find_leaf(uint32_t number, uint32_t subleaf)
{
    for (size_t i = 0; i < replay_dump.leaf_count; i++)
        if (replay_dump.leaves[i].number == number && replay_dump.leaves[i].subleaf == subleaf)
            return &replay_dump.leaves[i];
    return nullptr;
}

static bool parse_cpu_block(struct line_reader reader, int cpu, struct error *error)
{
    char cpu_numbers[80] = "";
    bool is_selected = cpu == REPLAY_FIRST_CPU;
    while (line_reader_read_line(&reader)) {
        char line[LINE_SIZE];
        const char *cursor = copy_line(line, &reader);
        uint64_t number;
        struct replay_cpuid_leaf leaf;
        if (parse_cpu_header(cursor, &number)) {
            if (replay_dump.leaf_count)
                break;
            is_selected = cpu == REPLAY_FIRST_CPU || number == (uint64_t)cpu;
            if (strlen(cpu_numbers) < sizeof cpu_numbers - 10)
                string_append_format(cpu_numbers, sizeof cpu_numbers, "%s%u", *cpu_numbers ? ", " : "",
                                     (unsigned)number);
        } else if (is_selected && consume_hex32(&cursor, "", &leaf.number)) {
            if (!parse_registers(cursor, &leaf))
                return error_set(error, "line %u is not a complete line of `cpuid -r`", reader.line_number);
            if (replay_dump.leaf_count == LEAVES_MAX)
                return error_set(error, "line %u: a CPU can have %d leaves at most", reader.line_number, LEAVES_MAX);
            replay_dump.leaves[replay_dump.leaf_count++] = leaf;
        }
    }
    if (!is_selected && *cpu_numbers)
        return error_set(error, "it has no CPU %d; it has %s", cpu, cpu_numbers);
    if (!find_leaf(0, 0) || !find_leaf(1, 0))
        return error_set(error, "it lacks CPUID leaves 0 and 1; give the output of `cpuid -r`, in ASCII or UTF-8");
    return true;
}

bool replay_load_cpuid(const char *contents, size_t size, int cpu, struct error *error)
{
    replay_clear_dump();
    if (parse_cpu_block(create_line_reader(contents, size), cpu, error))
        return true;
    replay_clear_dump();
    return false;
}

bool replay_load_msrs(const char *contents, size_t size, struct error *error)
{
    for (struct line_reader reader = create_line_reader(contents, size); line_reader_read_line(&reader);) {
        char line[LINE_SIZE];
        const char *cursor = copy_line(line, &reader);
        struct replay_msr_entry msr;
        if (!consume_hex32(&cursor, "", &msr.address) || consume_token(&cursor, "fault"))
            continue;
        if (!consume_token(&cursor, "0x") || !number_scan_digits(&cursor, 16, &msr.value))
            return error_set(error, "line %u is neither `ADDRESS VALUE` nor `ADDRESS fault`", reader.line_number);
        if (replay_dump.msr_count == MSRS_MAX)
            return error_set(error, "line %u: a dump can have %d MSRs at most", reader.line_number, MSRS_MAX);
        replay_dump.msrs[replay_dump.msr_count++] = msr;
    }
    return true;
}

struct cpuid cpu_read_cpuid(uint32_t leaf, uint32_t subleaf)
{
    struct cpuid value = {};
    const struct replay_cpuid_leaf *found = find_leaf(leaf, subleaf);
    if (!replay_dump.leaf_count)
        __cpuid_count(leaf, subleaf, value.eax, value.ebx, value.ecx, value.edx);
    return found ? found->value : value;
}

/* If an address occurs on several lines, the last one applies. */
static struct replay_msr_entry *find_msr(uint32_t address)
{
    for (size_t i = replay_dump.msr_count; i--;)
        if (replay_dump.msrs[i].address == address)
            return &replay_dump.msrs[i];
    return nullptr;
}

int cpu_read_msr(uint32_t address, uint64_t *value)
{
    const struct replay_msr_entry *msr = find_msr(address);
    if (!msr)
        return VECTOR_GENERAL_PROTECTION;
    *value = msr->value;
    return CPU_OK;
}

int cpu_write_msr(uint32_t address, uint64_t value)
{
    struct replay_msr_entry *msr = find_msr(address);
    if (!msr)
        return VECTOR_GENERAL_PROTECTION;
    msr->value = value;
    return CPU_OK;
}

uint64_t cpu_read_tsc(void)
{
    _mm_lfence();
    uint64_t tsc = __rdtsc();
    _mm_lfence();
    return tsc;
}
