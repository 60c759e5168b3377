#include <stdlib.h>

#include "bench/cli/command.h"
#include "bench/session/cpu_list.h"
#include "pmu/cpu/cpuid_dump.h"

struct cpuid_context {
    struct log *log;
    uint64_t part_count;
    struct cpuid_dump dump;
    size_t type_count;
    struct cpu_type {
        uint32_t hash;
        const struct core *first_core;
        uint64_t cpu_count;
    } types[];
};

static void read_dump_on_cpu(void *dump)
{
    cpuid_dump_read(dump);
}

static bool classify_core(struct cpuid_context *context, const struct core *core, struct error *error)
{
    if (!platform_run_on_cpu(core->index, read_dump_on_cpu, &context->dump, error))
        return false;
    uint32_t hash = cpuid_dump_compute_type_hash(&context->dump);
    struct cpu_type *type = context->types;
    while (type < context->types + context->type_count && type->hash != hash)
        type++;
    if (!type->cpu_count++) {
        type->hash = hash;
        type->first_core = core;
        context->type_count++;
    }
    return true;
}

/* `part` and `last` let a reader detect a lost record. */
static void log_dump(struct cpuid_context *context, const struct cpu_type *type, bool is_last_type)
{
    const struct cpuid_dump *dump = &context->dump;
    for (size_t index = 0; index < dump->row_count;) {
        char leaves[RECORD_STRING_MAX];
        for (size_t length = 0; index < dump->row_count && length + CPUID_ROW_STRING_SIZE <= sizeof leaves; index++)
            length += cpuid_row_format(&dump->rows[index], leaves + length);
        struct record record;
        init_record(&record, "cpuid");
        record_add_count(&record, "cpu", type->first_core->index);
        record_add_count(&record, "cpus", type->cpu_count);
        record_add_string(&record, "core_type", cpu_get_core_type_name(&type->first_core->cpu));
        record_add_count(&record, "part", ++context->part_count);
        record_add_boolean(&record, "last", is_last_type && index == dump->row_count);
        record_add_string(&record, "leaves", leaves);
        log_write(context->log, &record);
    }
}

static bool log_core_types(struct log *log, const struct cpu_list *list, struct error *error)
{
    struct cpuid_context *context = calloc(1, sizeof *context + list->count * sizeof *context->types);
    if (!context)
        return error_set(error, "out of memory");
    context->log = log;
    bool success = true;
    for (size_t i = 0; success && i < list->count; i++)
        success = classify_core(context, list->cores[i], error);
    for (size_t i = 0; success && i < context->type_count; i++) {
        success = platform_run_on_cpu(context->types[i].first_core->index, read_dump_on_cpu, &context->dump, error);
        if (success)
            log_dump(context, &context->types[i], i + 1 == context->type_count);
    }
    free(context);
    return success;
}

static bool execute_cpuid(struct session *session, const struct invocation *, struct error *error)
{
    struct cpu_list list;
    bool success = cpu_list_open(&list, session, "all", error) && log_core_types(&session->log, &list, error);
    cpu_list_free(&list);
    return success;
}

COMMAND(cpuid_command, .name = "cpuid", .summary = "Log the CPUID leaves of each core type, for --cpuid",
        .example = "cpuid", .run = execute_cpuid);
