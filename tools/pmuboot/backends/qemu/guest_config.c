#include "tools/pmuboot/backends/qemu/guest_config.h"

#include <string.h>

#include "bench/cli/control_options.h"
#include "bench/results/run_options.h"
#include "bench/session/cpu_list.h"
#include "tools/pmuboot/image/plan_lines.h"

enum {
    BASE_TIMEOUT_MS = 60 * 1000, /* Covers a boot, or a pass in which each sample nearly times out. */
    SAMPLES_PER_PASS = 8,
    GUEST_CPUS_MAX = 254,
};

/* A larger --memory does not increase the guest's memory; the guest reports the allocation failure. */
#define GUEST_BUFFER_SIZE_MAX (4 * GIB)

static void add_line_requirements(void *context, const struct plan_line *line)
{
    struct guest_requirements *requirements = context;
    uint64_t waits_ms = 0, timeout_ms = 0, samples = SAMPLES_PER_PASS, memory = 0, alignment = 0;
    for (size_t i = 0; line->invocation && i < line->invocation->argument_count; i++) {
        const struct option_argument *argument = &line->invocation->arguments[i];
        const struct command_option *option = argument->option;
        uint64_t number = MIN(argument->number, UINT32_MAX);
        unsigned max_cpu;
        struct error ignored;
        if (option == &cpu_option && cpu_list_validate(argument->string, &max_cpu, &ignored) &&
            max_cpu < GUEST_CPUS_MAX)
            requirements->cpu_count = MAX(requirements->cpu_count, max_cpu + 1);
        else if (option == &sibling_option)
            requirements->threads_per_core = 2;
        else if (strcmp(option->name, "memory") == 0 && argument->number <= GUEST_BUFFER_SIZE_MAX)
            memory = argument->number;
        else if (strcmp(option->name, "pages") == 0 && strcasecmp(argument->string, "1g") == 0)
            alignment = 3 * GIB; /* A 1 GiB page must lie above the MMIO hole below 4 GiB. */
        else if (strcmp(option->name, "timeout") == 0)
            timeout_ms = number;
        else if (strcmp(option->name, "samples") == 0)
            samples += number;
        else if (option->kind == OPTION_NUMBER && strcmp(option->value_syntax, "MS") == 0)
            waits_ms += number;
    }
    if (memory && option_is_given(line->invocation, &file_option))
        memory *= 2; /* A program's heap, and its snapshot. */
    requirements->memory_size =
        MAX(requirements->memory_size, memory + alignment + (alignment || memory > 2 * GIB ? 2 * GIB : 0));
    requirements->idle_timeout_ms =
        MAX(requirements->idle_timeout_ms, BASE_TIMEOUT_MS + waits_ms + timeout_ms * samples);
}

struct guest_requirements guest_compute_requirements(const struct payload *payload)
{
    struct guest_requirements requirements = { .cpu_count = 1,
                                               .threads_per_core = 1,
                                               .idle_timeout_ms = BASE_TIMEOUT_MS };
    struct error ignored; /* The guest reports an invalid plan. */
    (void)!plan_for_each_line(payload->plan, payload->plan_size, add_line_requirements, &requirements, &ignored);
    return requirements;
}
