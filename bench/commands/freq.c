/* The `freq` command: each core's clock rate, as turbostat defines it. */
#include "bench/cli/control_options.h"
#include "bench/monitor/monitor.h"
#include "pmu/events/arch_events.h"

OPTION(source_option, .name = "source", .commands = "freq", .kind = OPTION_CHOICE, .value_syntax = "auto|perf|msr",
       .help =
           "With --on host: read APERF and MPERF through perf, or from /dev/cpu/N/msr (default: the first that works)");

enum { APERF, MPERF, INSTRUCTIONS, SMIS, FIRST_ENERGY };
enum { SMI_COUNT_WIDTH = 32 };

static bool open_freq_monitor(struct monitor_state *state, struct error *error)
{
    const struct core *core = state->core;
    const struct os_clock_ops *os = platform_get_os_clock_ops();
    enum clock_source source = *(const enum clock_source *)state->settings;
    if (os)
        return os->open(state->handles, core->index, source, error);
    if (source == CLOCK_SOURCE_PERF)
        return error_set(error, "--source perf is for --on host: the image reads the MSRs itself");
    if (!core->pmu.state.clocks.present)
        return error_set(error, "CPU %u has no APERF and MPERF that can be read%s", core->index,
                         core->capabilities.may_silence_events
                             ? ": the hypervisor hides them, so boot on bare metal or use --on host"
                             : "");
    struct pass pass = {};
    uint64_t counter_mask =
        core->pmu.core_ops->get_constraints(&core->pmu) & (GENERAL_COUNTERS | BIT(FIXED_INSTRUCTIONS));
    if (counter_mask && !pmu_is_event_disabled(&core->pmu, EVENT_INSTRUCTIONS))
        pass.counters[pass.counter_count++] = (struct counter_config){ .counter = find_first_bit(counter_mask),
                                                                       .config = EVENT_INSTRUCTIONS,
                                                                       .rings = RINGS_ALL };
    FOR_EACH_BIT (domain, rapl_ops.get_constraints(&core->pmu))
        pass.msr_events[pass.msr_event_count++] =
            (struct msr_event){ core->pmu.state.sensors.energy_msrs[domain], ENERGY_WIDTH, .event_index = domain };
    counting_start_pass(&state->counting, nullptr, &core->pmu, &pass, 0);
    return true;
}

static void read_freq_snapshot(struct monitor_state *state, struct monitor_snapshot *snapshot)
{
    const struct pmu *pmu = &state->core->pmu;
    const struct active_pass *active = &state->counting.active;
    const struct os_clock_ops *os = platform_get_os_clock_ops();
    struct counter_value *values = snapshot->values;
    struct clock_reading clocks;
    if (os ? os->read(state->handles, pmu->state.clocks.multiplier, &clocks)
           : read_core_clocks(&pmu->state.clocks, &clocks)) {
        snapshot->tsc = clocks.tsc;
        values[APERF] = (struct counter_value){ clocks.aperf, 64 };
        values[MPERF] = (struct counter_value){ clocks.mperf, 64 };
    }
    if (os) {
        values[INSTRUCTIONS].width = os->read_instructions(state->handles, &values[INSTRUCTIONS].value) ? 64 : 0;
        return;
    }
    /* Without an instruction counter, counter 0 can be the SMI counter. */
    if (state->counting.counters.count)
        pmu->core_ops->read(active, 0, &values[INSTRUCTIONS]);
    if (state->counting.smi_source != SMI_SOURCE_NONE)
        values[SMIS] = (struct counter_value){ counting_read_smi_count(&state->counting), SMI_COUNT_WIDTH };
    snapshot->has_thermal = read_thermal_status(&pmu->state.sensors, &snapshot->thermal);
    for (size_t i = 0; i < active->pass->msr_event_count; i++)
        rapl_ops.read(active, i, &values[FIRST_ENERGY + active->pass->msr_events[i].event_index]);
}

static void close_freq_monitor(struct monitor_state *state)
{
    if (platform_get_os_clock_ops())
        platform_get_os_clock_ops()->close(state->handles);
    else
        counting_stop_pass(&state->counting);
}

/* Of one CPU, or the sum over several. */
struct cpu_activity {
    double seconds, ticks, cycles, busy_seconds, instructions;
    bool has_instructions;
};

static void add_activity(struct record *record, const struct cpu_activity *activity)
{
    record_add_real(record, "avg_mhz", activity->cycles / activity->seconds / 1e6);
    record_add_real(record, "busy_percent", 100 * activity->busy_seconds / activity->seconds);
    record_add_real(record, "bzy_mhz", activity->cycles / activity->busy_seconds / 1e6);
    record_add_real(record, "tsc_mhz", activity->ticks / activity->seconds / 1e6);
    if (activity->has_instructions)
        record_add_real(record, "ipc", activity->instructions / activity->cycles);
}

static void add_sensors(struct record *record, const struct monitor_interval *interval)
{
    const struct cpu_sensors *sensors = &interval->state->core->pmu.state.sensors;
    const struct thermal_reading *thermal = &interval->after->thermal;
    const char *cores_key = sensors->cores_energy_scope == PMU_SCOPE_CORE ? "core_watts" : "cores_watts";
    double delta;
    if (interval_get_delta(interval, SMIS, &delta))
        record_add_real(record, "smis", delta);
    if (thermal->has_celsius)
        record_add_real(record, "celsius", thermal->celsius);
    if (interval->after->has_thermal)
        record_add_boolean(record, "throttled", thermal->throttled || interval->before->thermal.throttled);
    for (unsigned domain = 0; domain < ENERGY_DOMAIN_COUNT; domain++)
        if (interval_get_delta(interval, FIRST_ENERGY + domain, &delta))
            record_add_real(record, domain == ENERGY_PACKAGE ? "package_watts" : cores_key,
                            delta * sensors->joules_per_unit / interval->seconds);
}

static bool log_freq_intervals(struct session *session, const struct monitor_interval *intervals, size_t count,
                               struct error *error)
{
    struct cpu_activity total = { .has_instructions = true };
    struct record record;
    for (const struct monitor_interval *interval = intervals; interval < intervals + count; interval++) {
        const struct core *core = interval->state->core;
        struct cpu_activity activity = { .seconds = interval->seconds,
                                         .ticks = (double)(interval->after->tsc - interval->before->tsc) };
        double mperf;
        if (!interval_get_delta(interval, APERF, &activity.cycles) || !interval_get_delta(interval, MPERF, &mperf) ||
            interval->after->values[APERF].value <= interval->before->values[APERF].value ||
            interval->after->values[MPERF].value <= interval->before->values[MPERF].value)
            return error_set(error, "APERF and MPERF of CPU %u could not be read or did not increase", core->index);
        activity.busy_seconds =
            mperf / (double)(core->pmu.state.clocks.mperf_hz ? core->pmu.state.clocks.mperf_hz : session->tsc_hz);
        activity.has_instructions = interval_get_delta(interval, INSTRUCTIONS, &activity.instructions);
        interval_begin_record(&record, "freq", core, interval);
        add_activity(&record, &activity);
        add_sensors(&record, interval);
        log_write(&session->log, &record);
        total = (struct cpu_activity){ total.seconds + activity.seconds,
                                       total.ticks + activity.ticks,
                                       total.cycles + activity.cycles,
                                       total.busy_seconds + activity.busy_seconds,
                                       total.instructions + activity.instructions,
                                       total.has_instructions && activity.has_instructions };
    }
    if (count > 1) {
        interval_begin_record(&record, "freq", nullptr, intervals);
        add_activity(&record, &total);
        log_write(&session->log, &record);
    }
    return true;
}

static bool monitor_frequency(struct session *session, const struct invocation *invocation, const struct cpu_list *list,
                              struct error *error)
{
    static const struct monitor_ops ops = {
        .open = open_freq_monitor, .read = read_freq_snapshot, .close = close_freq_monitor, .report = log_freq_intervals
    };
    enum clock_source source = (enum clock_source)option_get_number(invocation, &source_option, CLOCK_SOURCE_AUTO);
    return monitor_run(&ops, &source, session, invocation, list, error);
}

static bool execute_freq(struct session *session, const struct invocation *invocation, struct error *error)
{
    return run_with_controls(session, invocation, monitor_frequency, error);
}

COMMAND(freq_command, .name = "freq", .summary = "Monitor each CPU's frequency, IPC, temperature and power",
        .example = "freq --interval 100 --count 5 --load add_throughput\nfreq --cpu all",
        .validate = monitor_validate_options, .run = execute_freq);
