#include "tools/pmuboot/report/cpuid_log.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/text/number.h"
#include "pmu/cpu/cpuid_dump.h"
#include "tools/pmuboot/report/log_reader.h"

struct cpuid_extraction {
    FILE *stream;
    uint64_t boot_number, cpu;
    uint64_t next_part; /* 0 while no dump is intact. */
    bool has_records, is_complete;
};

static bool print_leaves(FILE *stream, const char *leaves)
{
    for (struct cpuid_row row; *leaves;) {
        if (!cpuid_row_parse(&leaves, &row))
            return false;
        (void)fprintf(stream, "   0x%08x 0x%02x: eax=0x%08x ebx=0x%08x ecx=0x%08x edx=0x%08x\n", row.leaf, row.subleaf,
                      row.value.eax, row.value.ebx, row.value.ecx, row.value.edx);
    }
    return true;
}

static void add_cpuid_record(void *context, const struct boot_origin *origin, const struct record *record)
{
    struct cpuid_extraction *state = context;
    uint64_t part, cpu;
    if (state->is_complete || !record_has_type(record, "cpuid") ||
        !number_parse_u64(record_get_or_default(record, "part", ""), &part) ||
        !number_parse_u64(record_get_or_default(record, "cpu", ""), &cpu))
        return;
    state->has_records = true;
    if (part == 1) {
        (void)fseek(state->stream, 0, SEEK_SET);
        state->boot_number = origin->boot_number;
        state->next_part = 1;
    }
    if (part == 1 || cpu != state->cpu)
        (void)fprintf(state->stream, "CPU %" PRIu64 ":\n", cpu);
    state->cpu = cpu;
    bool is_valid = part && part == state->next_part && origin->boot_number == state->boot_number &&
                    print_leaves(state->stream, record_get_or_default(record, "leaves", ""));
    state->next_part = is_valid ? part + 1 : 0;
    state->is_complete = is_valid && strcmp(record_get_or_default(record, "last", ""), "true") == 0;
}

bool read_cpuid_file(const char *path, size_t limit, struct file_contents *dump, bool *is_log, struct error *error)
{
    if (!file_read(path, limit, dump, error))
        return false;
    char *text;
    size_t size;
    struct cpuid_extraction state = { .stream = check_allocation(open_memstream(&text, &size)) };
    struct log_reader *reader = log_reader_open(add_cpuid_record, &state);
    log_reader_feed_bytes(reader, dump->bytes, dump->size);
    *is_log = log_reader_finish_input(reader, &(struct error){});
    free(reader);
    text = check_allocation(fclose(state.stream) == 0 ? text : nullptr);
    if (!*is_log) {
        free(text);
        return true;
    }
    free(dump->bytes);
    *dump = (struct file_contents){ (uint8_t *)text, size };
    if (state.is_complete)
        return true;
    free(text);
    return error_set(error, "%.200s: %s", path,
                     state.has_records
                         ? "the log has lost a `cpuid` record: run `cpuid` again, or use the log file on the USB drive"
                         : "the log has no `cpuid` records: run the `cpuid` command on that machine");
}
