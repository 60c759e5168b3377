#include "tools/sim/cpuid_dump.h"

#include "tools/sim/support.h"

#include <errno.h>
#include <string.h>

enum { DUMP_CPUS_MAX = 4096, DUMP_ROWS_MAX = 1024, DUMP_SIZE_MAX = 32 << 20, LINE_SIZE = 256 };

void sim_dump_add_cpu(struct sim_dump *dump, uint32_t number)
{
    dump->cpus = sim_realloc(dump->cpus, (dump->cpu_count + 1) * sizeof *dump->cpus);
    dump->cpus[dump->cpu_count++] = (struct sim_dump_cpu){ .number = number };
}

void sim_dump_add_row(struct sim_dump *dump, struct sim_dump_row row)
{
    struct sim_dump_cpu *cpu = &dump->cpus[dump->cpu_count - 1];
    cpu->rows = sim_realloc(cpu->rows, (cpu->row_count + 1) * sizeof row);
    cpu->rows[cpu->row_count++] = row;
}

void sim_dump_free(struct sim_dump *dump)
{
    for (size_t i = 0; i < dump->cpu_count; i++)
        free(dump->cpus[i].rows);
    free(dump->cpus);
    *dump = (struct sim_dump){};
}

struct sim_leaf sim_dump_get_leaf(const struct sim_dump_cpu *cpu, uint32_t leaf, uint32_t subleaf)
{
    for (size_t i = 0; i < cpu->row_count; i++)
        if (cpu->rows[i].leaf == leaf && cpu->rows[i].subleaf == subleaf)
            return cpu->rows[i].value;
    return (struct sim_leaf){};
}

/* Reads a line's printable ASCII in lower case and without whitespace, which also removes BOMs and UTF-16 NULs. */
static bool read_line(FILE *file, char line[LINE_SIZE], size_t *byte_count, size_t *line_number)
{
    size_t length = 0;
    int byte;
    while ((byte = getc_unlocked(file)) != EOF && ++*byte_count <= DUMP_SIZE_MAX && byte != '\n' && byte != '\r')
        if (byte > ' ' && byte <= '~' && length < LINE_SIZE - 1)
            line[length++] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
    line[length] = 0;
    *line_number += byte == '\n';
    return *byte_count <= DUMP_SIZE_MAX && (byte != EOF || length);
}

// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the fields' widths rule out overflow.
/* Returns an error message, or nullptr. Lines that are neither a CPU header nor a leaf are ignored. */
static const char *parse_line(struct sim_dump *dump, const char *line)
{
    int end = 0;
    unsigned number = 0;
    if (strcmp(line, "cpu:") == 0 || (sscanf(line, "cpu%9u:%n", &number, &end) == 1 && end && !line[end])) {
        if (dump->cpu_count == DUMP_CPUS_MAX)
            return "more than 4096 CPUs";
        sim_dump_add_cpu(dump, number);
        return nullptr;
    }
    if (strncmp(line, "0x", 2) != 0)
        return nullptr;
    struct sim_dump_row row;
    struct sim_leaf *value = &row.value;
    int edx_start = 0;
    if (sscanf(line, "0x%8x0x%8x:eax=0x%8xebx=0x%8xecx=0x%8xedx=0x%n%8x%n", &row.leaf, &row.subleaf, &value->eax,
               &value->ebx, &value->ecx, &edx_start, &value->edx, &end) != 6 ||
        end - edx_start != 8)
        return "not a whole line of `cpuid -r`";
    if (!dump->cpu_count)
        sim_dump_add_cpu(dump, 0);
    if (dump->cpus[dump->cpu_count - 1].row_count == DUMP_ROWS_MAX)
        return "more than 1024 leaves for one CPU";
    sim_dump_add_row(dump, row);
    return nullptr;
}
// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

bool sim_dump_read(struct sim_dump *dump, FILE *file, const char *name, char *message)
{
    char line[LINE_SIZE];
    size_t byte_count = 0;
    for (size_t line_number = 1, next = 1; read_line(file, line, &byte_count, &next); line_number = next) {
        const char *error_message = parse_line(dump, line);
        if (error_message)
            return sim_set_error(message, "%s, line %zu: %s", name, line_number, error_message);
    }
    if (ferror(file))
        return sim_set_error(message, "%s: %s", name, strerror(errno));
    if (byte_count > DUMP_SIZE_MAX)
        return sim_set_error(message, "%s: larger than 32 MiB", name);
    if (!dump->cpu_count)
        return sim_set_error(message, "%s: no CPUID leaves in it; make it with `cpuid -r`", name);
    for (const struct sim_dump_cpu *cpu = dump->cpus; cpu < dump->cpus + dump->cpu_count; cpu++) {
        if (!sim_dump_get_leaf(cpu, 0, 0).eax || !sim_dump_get_leaf(cpu, 1, 0).eax)
            return sim_set_error(message, "%s: CPU %u lacks leaf 0 or 1", name, cpu->number);
        if (sim_dump_get_leaf(cpu, 0x80000000, 0).eax < 0x80000001 ||
            !(sim_dump_get_leaf(cpu, 0x80000001, 0).edx & FLAG(29)))
            return sim_set_error(message, "%s: CPU %u has no 64-bit mode, or the dump ends before leaf 0x80000001",
                                 name, cpu->number);
    }
    return true;
}
