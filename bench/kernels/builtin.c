#include "bench/kernels/builtin.h"

void log_skipped_kernel(struct log *log, const char *name, const char *reason)
{
    struct record record;
    init_record(&record, "skip");
    record_add_string(&record, "kernel", name);
    record_add_string(&record, "message", reason);
    log_write(log, &record);
}

struct kernel builtin_create_kernel(const struct builtin_kernel *builtin)
{
    return (struct kernel){
        .name = builtin->info.name,
        .body = builtin->body,
        .setup = *builtin->setup,
        .flags = KERNEL_COUNTS_KNOWN | (builtin->flags & BUILTIN_STATEFUL ? KERNEL_STATEFUL : 0) |
                 (strcmp(builtin->info.group, "system") == 0 ? KERNEL_MAY_TRAP : 0),
        .instructions = builtin->instructions,
        .branches = builtin->branches,
        .operations = builtin->operations,
        .buffer_size = builtin->buffer_size,
        .symbols = builtin->symbols,
        .symbol_count = builtin->symbol_count,
    };
}
