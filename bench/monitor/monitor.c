#include "bench/monitor/monitor.h"

#include <stdlib.h>

#include "bench/cli/control_options.h"
#include "bench/engine/background_load.h"
#include "bench/results/memory_node.h"
#include "bench/studies/suite.h"

OPTION(interval_option, .name = "interval", .commands = "freq llc", .kind = OPTION_NUMBER, .value_syntax = "MS",
       .min = 1, .max = 60000, .help = "The length of an interval (default 1000)");
OPTION(count_option, .name = "count", .commands = "freq llc", .kind = OPTION_NUMBER, .value_syntax = "N", .min = 1,
       .max = 1000000, .help = "How many intervals (default 1)");
OPTION(load_option, .name = "load", .commands = "freq llc", .kind = OPTION_STRING, .value_syntax = "KERNEL",
       .help = "Keep the cores busy with this built-in kernel (default: leave them idle)");

/* Nothing is logged during a batch, so that output neither wakes the cores nor interrupts the load. */
enum { BATCH_MS = 1000, SLEEP_MICROSECONDS_MAX = 100000 };

struct per_cpu_monitor {
    struct monitor_context *context;
    struct monitor_state state;
    int node;
    struct memory_region buffer; /* Of the load, on the first CPU of each node. */
    struct background_load load;
    struct monitor_snapshot *snapshots;
    size_t snapshot_count;
    bool opened;
};

struct monitor_context {
    const struct monitor_ops *ops;
    struct session *session;
    uint64_t interval_ticks;
    size_t batch_size, cpu_count;
    bool has_load;
    struct per_cpu_monitor *cpus;
    struct cpu_task *tasks;
    struct monitor_interval *intervals;
    struct error *error;
};

bool interval_get_delta(const struct monitor_interval *interval, unsigned index, double *delta)
{
    struct counter_value before = interval->before->values[index], after = interval->after->values[index];
    *delta = (double)((after.value - before.value) & make_low_mask(after.width));
    return before.width && after.width;
}

void interval_begin_record(struct record *record, const char *type, const struct core *core,
                           const struct monitor_interval *interval)
{
    init_record(record, type);
    if (core)
        record_add_count(record, "cpu", core->index);
    else
        record_add_string(record, "cpu", "all");
    record_add_count(record, "interval", interval->number);
    record_add_real(record, "ms", interval->seconds * 1000);
}

static void open_monitor_on_cpu(void *argument)
{
    struct per_cpu_monitor *cpu = argument;
    cpu->opened = cpu->context->ops->open(&cpu->state, cpu->context->error);
}

static void close_monitor_on_cpu(void *argument)
{
    struct per_cpu_monitor *cpu = argument;
    cpu->context->ops->close(&cpu->state);
}

static void take_snapshot(void *argument)
{
    struct per_cpu_monitor *cpu = argument;
    struct monitor_snapshot *snapshot = &cpu->snapshots[cpu->snapshot_count++];
    *snapshot = (struct monitor_snapshot){ .tsc = cpu_read_tsc() };
    if (cpu->opened)
        cpu->context->ops->read(&cpu->state, snapshot);
}

static void monitor_under_load(void *argument)
{
    struct per_cpu_monitor *cpu = argument;
    for (take_snapshot(cpu); cpu->snapshot_count <= cpu->context->batch_size; take_snapshot(cpu)) {
        uint64_t end = cpu->snapshots[cpu->snapshot_count - 1].tsc + cpu->context->interval_ticks;
        while (cpu_read_tsc() < end)
            if (!background_load_run_once(&cpu->load))
                return;
    }
}

static bool take_loaded_batch(struct monitor_context *context)
{
    size_t group_size = context->cpu_count > 1 && platform_can_run_in_parallel() ? context->cpu_count : 1;
    for (size_t i = 0; i < context->cpu_count; i++)
        context->tasks[i] = (struct cpu_task){ .cpu = context->cpus[i].state.core->index,
                                               .work = monitor_under_load,
                                               .argument = &context->cpus[i] };
    for (size_t i = 0; i < context->cpu_count; i += group_size)
        if (!platform_run_on_cpus(&context->tasks[i], group_size, context->error))
            return false;
    for (size_t i = 0; i < context->cpu_count; i++)
        if (!background_load_check(&context->cpus[i].load, context->error))
            return false;
    return true;
}

static bool take_idle_batch(struct monitor_context *context)
{
    for (size_t boundary = 0;; boundary++) {
        uint64_t end = cpu_read_tsc() + context->interval_ticks;
        for (struct per_cpu_monitor *cpu = context->cpus; cpu < context->cpus + context->cpu_count; cpu++)
            if (cpu->opened && !platform_run_on_cpu(cpu->state.core->index, take_snapshot, cpu, context->error))
                return false;
        if (boundary == context->batch_size)
            return true;
        for (uint64_t now; (now = cpu_read_tsc()) < end;) {
            if (platform_is_cancelled())
                return error_set(context->error, "stopped before the end of the interval");
            platform_sleep(
                MIN((end - now) * 1000 / session_us_to_ticks(context->session, 1000) + 1, SLEEP_MICROSECONDS_MAX));
        }
    }
}

static bool report_batch(struct monitor_context *context, uint64_t completed)
{
    for (size_t i = 0; i < context->batch_size; i++) {
        size_t count = 0;
        for (const struct per_cpu_monitor *cpu = context->cpus; cpu < context->cpus + context->cpu_count; cpu++) {
            const struct monitor_snapshot *snapshots = &cpu->snapshots[i];
            if (cpu->opened)
                context->intervals[count++] =
                    (struct monitor_interval){ &cpu->state, snapshots, snapshots + 1, completed + i + 1,
                                               (double)(snapshots[1].tsc - snapshots[0].tsc) /
                                                   (double)context->session->tsc_hz };
        }
        if (!context->ops->report(context->session, context->intervals, count, context->error))
            return false;
    }
    return true;
}

static bool monitor_intervals(struct monitor_context *context, uint64_t interval_count)
{
    for (uint64_t completed = 0; completed < interval_count && !platform_is_cancelled();
         completed += context->batch_size) {
        context->batch_size = MIN(context->batch_size, interval_count - completed);
        for (size_t i = 0; i < context->cpu_count; i++)
            context->cpus[i].snapshot_count = 0;
        if (!(context->has_load ? take_loaded_batch(context) : take_idle_batch(context)) ||
            !report_batch(context, completed))
            return false;
    }
    return true;
}

static bool open_load(struct monitor_context *context, struct per_cpu_monitor *cpu, const char *name)
{
    const struct core *core = cpu->state.core;
    struct kernel kernel;
    select_local_memory_node(context->session, core);
    cpu->node = platform_get_selected_node();
    struct per_cpu_monitor *owner = context->cpus; /* The cores of a node share one buffer. */
    while (owner->node != cpu->node)
        owner++;
    return suite_find_load_kernel(core, name, &kernel, context->error) &&
           background_load_open(&cpu->load, core->index, &kernel, &owner->buffer,
                                session_us_to_ticks(context->session, 1), context->error);
}

static bool open_cpu_monitor(struct monitor_context *context, struct per_cpu_monitor *cpu, const char *load)
{
    struct monitor_state *state = &cpu->state;
    bool is_load_only = false;
    for (const struct per_cpu_monitor *earlier = context->cpus; context->ops->shares_counters && earlier < cpu;
         earlier++)
        is_load_only |= context->ops->shares_counters(earlier->state.core, state->core);
    cpu->snapshots = malloc((context->batch_size + 1) * sizeof *cpu->snapshots);
    if (!cpu->snapshots)
        return error_set(context->error, "out of memory");
    return (!load || open_load(context, cpu, load)) &&
           (is_load_only ||
            (platform_run_on_cpu(state->core->index, open_monitor_on_cpu, cpu, context->error) && cpu->opened));
}

static void close_cpu_monitors(struct monitor_context *context)
{
    struct error ignored_error;
    while (context->cpu_count) {
        struct per_cpu_monitor *cpu = &context->cpus[--context->cpu_count];
        if (cpu->opened)
            (void)!platform_run_on_cpu(cpu->state.core->index, close_monitor_on_cpu, cpu, &ignored_error);
        background_load_close(&cpu->load);
        platform_unmap_region(&cpu->buffer);
        free(cpu->snapshots);
    }
    free(context->cpus);
    free(context->tasks);
    free(context->intervals);
}

bool monitor_validate_options(const struct invocation *invocation, struct error *error)
{
    const char *load = option_get_string(invocation, &load_option);
    return (!load || suite_validate_pattern(load, error)) && control_validate_options(invocation, error);
}

bool monitor_run(const struct monitor_ops *ops, const void *settings, struct session *session,
                 const struct invocation *invocation, const struct cpu_list *list, struct error *error)
{
    if (!session->tsc_hz)
        return error_set(error, "cannot time an interval: no timer is available to calibrate the TSC");
    uint64_t interval_ms = option_get_number(invocation, &interval_option, 1000),
             interval_count = option_get_number(invocation, &count_option, 1);
    const char *load = option_get_string(invocation, &load_option);
    struct monitor_context context = {
        .ops = ops,
        .session = session,
        .interval_ticks = session_us_to_ticks(session, interval_ms * 1000),
        .batch_size = MIN(MAX(BATCH_MS / interval_ms, 1), interval_count),
        .has_load = load,
        .cpus = calloc(list->count, sizeof *context.cpus),
        .tasks = calloc(list->count, sizeof *context.tasks),
        .intervals = calloc(list->count, sizeof *context.intervals),
        .error = error,
    };
    bool success = (context.cpus && context.tasks && context.intervals) || error_set(error, "out of memory");
    while (success && context.cpu_count < list->count) {
        struct per_cpu_monitor *cpu = &context.cpus[context.cpu_count];
        cpu->context = &context;
        cpu->state.core = list->cores[context.cpu_count++];
        cpu->state.settings = settings;
        success = open_cpu_monitor(&context, cpu, load);
    }
    if (success && load && list->count > 1 && !platform_can_run_in_parallel())
        log_note(&session->log, "this firmware runs one core at a time, so the cores are loaded in turn");
    success = success && monitor_intervals(&context, interval_count);
    close_cpu_monitors(&context);
    return success;
}
