/* The `noise` command: measures gaps in execution while interrupts are disabled. */
#include "bench/cli/control_options.h"
#include "bench/engine/window_run.h"

OPTION(duration_option, .name = "duration", .commands = "noise", .kind = OPTION_NUMBER, .value_syntax = "MS", .min = 1,
       .max = 86400000, .help = "How long to monitor each CPU (default 1000)");
OPTION(threshold_option, .name = "threshold", .commands = "noise", .kind = OPTION_NUMBER, .value_syntax = "NS",
       .min = 100, .max = 1000000000, .help = "The shortest gap that counts, in nanoseconds (default 2000)");

enum { SLICE_MICROSECONDS = 1000000, PROGRESS_MICROSECONDS = 5000000 };

struct gap_stats {
    const struct core *core;
    uint64_t threshold_ticks, slice_ticks;
    uint64_t elapsed_ticks, gap_count, lost_ticks, gap_ticks_max, smi_gap_count, smi_ticks_max, nmi_count;
    bool detects_smis;
};

static void measure_gaps(void *argument)
{
    struct gap_stats *stats = argument;
    struct counting_context counting;
    counting_start_pass(&counting, nullptr, &stats->core->pmu, &(struct pass){}, 0);
    stats->detects_smis = counting.smi_source != SMI_SOURCE_NONE;
    uint64_t initial_nmi_count = platform_get_nmi_count(), smi_count = counting_read_smi_count(&counting);
    uint64_t start = cpu_read_tsc(), previous = start;
    while (previous - start < stats->slice_ticks) {
        uint64_t now = cpu_read_tsc(), gap = now - previous;
        previous = now;
        if (gap < stats->threshold_ticks)
            continue;
        stats->gap_count++;
        stats->lost_ticks += gap;
        stats->gap_ticks_max = MAX(stats->gap_ticks_max, gap);
        uint64_t new_smi_count = counting_read_smi_count(&counting);
        if (new_smi_count != smi_count) {
            stats->smi_gap_count++;
            stats->smi_ticks_max = MAX(stats->smi_ticks_max, gap);
        }
        smi_count = new_smi_count;
        previous = cpu_read_tsc(); /* Excludes the SMI count read, which is itself a gap under a hypervisor. */
    }
    stats->elapsed_ticks += previous - start;
    stats->nmi_count += platform_get_nmi_count() - initial_nmi_count;
    counting_stop_pass(&counting);
}

static void log_noise(struct session *session, const struct gap_stats *stats)
{
    double us_per_tick = 1e6 / (double)session->tsc_hz;
    struct record record;
    init_record(&record, "noise");
    record_add_count(&record, "cpu", stats->core->index);
    record_add_real(&record, "ms", (double)stats->elapsed_ticks * us_per_tick / 1000);
    record_add_count(&record, "gaps", stats->gap_count);
    record_add_real(&record, "lost_percent", 100 * (double)stats->lost_ticks / (double)stats->elapsed_ticks);
    if (stats->gap_count) {
        record_add_real(&record, "mean_us", (double)stats->lost_ticks / (double)stats->gap_count * us_per_tick);
        record_add_real(&record, "longest_us", (double)stats->gap_ticks_max * us_per_tick);
    }
    if (stats->detects_smis)
        record_add_count(&record, "smis", stats->smi_gap_count);
    if (stats->smi_gap_count)
        record_add_real(&record, "longest_smi_us", (double)stats->smi_ticks_max * us_per_tick);
    if (stats->core->capabilities.has_ring0)
        record_add_count(&record, "nmis", stats->nmi_count);
    record_add_string(
        &record, "message",
        stats->detects_smis ? nullptr : "no SMI counter is available, so SMIs cannot be distinguished from other gaps");
    log_write(&session->log, &record);
}

static bool measure_noise_on_cpus(struct session *session, const struct invocation *invocation,
                                  const struct cpu_list *list, struct error *error)
{
    if (!session->tsc_hz)
        return error_set(error, "cannot time a gap: no timer is available to calibrate the TSC");
    uint64_t duration_ticks =
        session_us_to_ticks(session, option_get_number(invocation, &duration_option, 1000) * 1000);
    for (size_t i = 0; i < list->count && !platform_is_cancelled(); i++) {
        struct gap_stats stats = {
            .core = list->cores[i],
            .threshold_ticks =
                session_us_to_ticks(session, option_get_number(invocation, &threshold_option, 2000)) / 1000
        };
        do {
            if (cpu_read_tsc() - session->log.last_write_tsc > session_us_to_ticks(session, PROGRESS_MICROSECONDS))
                log_progress(&session->log, 100 * stats.elapsed_ticks / duration_ticks, 100, "noise");
            stats.slice_ticks =
                MIN(duration_ticks - stats.elapsed_ticks, session_us_to_ticks(session, SLICE_MICROSECONDS));
            if (!platform_run_on_cpu(stats.core->index, measure_gaps, &stats, error))
                return false;
        } while (stats.elapsed_ticks < duration_ticks && !platform_is_cancelled());
        log_noise(session, &stats);
    }
    return true;
}

static bool execute_noise(struct session *session, const struct invocation *invocation, struct error *error)
{
    return run_with_controls(session, invocation, measure_noise_on_cpus, error);
}

COMMAND(noise_command, .name = "noise", .summary = "Measure SMIs and other gaps while interrupts are disabled",
        .example = "noise --duration 200", .validate = control_validate_options, .run = execute_noise);
