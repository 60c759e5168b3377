#include "tools/sim/counters.h"

enum { EVENTS_PER_CYCLE_MAX = 32, CREEP_CYCLES = 100, MISCOUNT_PERIOD = 1000, NARROW_DEFECT_BITS = 8 };

void sim_counters_reset(struct sim_counters *counters, const struct sim_cpu_model *model,
                        const struct sim_options *options, unsigned cpu)
{
    uint64_t general = model->counter_mask & SPAN(SIM_FIRST_FIXED - 1, 0);
    *counters = (struct sim_counters){
        .model = model, .options = options, .present = model->counter_mask, .global_ctrl = general
    };
    counters->defects = options->defects | (cpu < SIM_DEFECT_CPUS ? options->cpu_defects[cpu] : 0);
    if (HAS_DEFECT(MISSING_COUNTER) && general)
        counters->present &= ~FLAG(63 - __builtin_clzll(general));
}

static unsigned get_cmask(const struct sim_counters *counters, uint64_t select)
{
    return HAS_DEFECT(CMASK_IGNORED) ? 0 : SLICE(select, 31, 24);
}

static bool detects_edges(const struct sim_counters *counters, uint64_t select)
{
    return (select & SELECT_EDGE) && !HAS_DEFECT(EDGE_IGNORED);
}

static bool is_enabled(const struct sim_counters *counters, unsigned index)
{
    uint64_t select = counters->counter[index].select;
    bool globally_disabled = counters->model->has_global_ctrl && !(counters->global_ctrl & FLAG(index));
    return (select & (SELECT_USR | SELECT_OS)) && ((select & SELECT_EN) || HAS_DEFECT(ENABLE_IGNORED)) &&
           (!globally_disabled || HAS_DEFECT(GATE_IGNORED));
}

static bool matches_context(const struct sim_counters *counters, uint64_t select)
{
    if ((counters->context & CONTEXT_SMM) && (counters->debug_control & DEBUGCTL_FREEZE_IN_SMM))
        return false;
    if (!(select & (counters->context & CONTEXT_USER ? SELECT_USR : SELECT_OS)) && !HAS_DEFECT(RING_IGNORED))
        return false;
    uint64_t excluding_flag = counters->context & CONTEXT_GUEST ? SELECT_HOST_ONLY : SELECT_GUEST_ONLY;
    return !(counters->model->uarch & ANY_AMD) || (select & (SELECT_HOST_ONLY | SELECT_GUEST_ONLY)) != excluding_flag;
}

static uint64_t get_operational_counters(const struct sim_counters *counters)
{
    if (HAS_DEFECT(DEAD) || (counters->status & STATUS_FROZEN))
        return 0;
    uint64_t operational = counters->present & ~counters->unusable;
    if (counters->model->counter3_needs_abort && !(counters->tsx_force_abort & 1))
        operational &= ~FLAG(3);
    if (HAS_DEFECT(STUCK))
        operational &= ~FLAG(counters->options->defect_counter);
    if (HAS_DEFECT(STUCK_FIXED))
        operational &= ~(FLAG(SIM_FIRST_FIXED) << counters->options->defect_counter);
    return operational;
}

/*
 * KVM backs each enabled general counter with a host event, and those that do not fit never run. AMD's Merge event
 * takes a host counter too, and the host pairs the FLOP event with a Merge of its own.
 */
static uint64_t find_starved_counters(const struct sim_counters *counters)
{
    uint64_t starved = 0, free_count = counters->options->host_counters;
    for (unsigned index = 0; index < SIM_GENERAL_MAX; index++) {
        bool is_merge = index % 2 && (counters->merged & FLAG(index - 1));
        uint64_t cost = is_merge ? 1 : !is_enabled(counters, index) ? 0 : counters->merged & FLAG(index) ? 2 : 1;
        if (cost > free_count)
            starved |= FLAG(index);
        else
            free_count -= cost;
    }
    return starved;
}

void sim_counters_update(struct sim_counters *counters)
{
    uint64_t was_running = counters->running;
    counters->running = 0;
    counters->starved = find_starved_counters(counters);
    counters->needs_cycle_steps = false;
    counters->any_enabled = HAS_DEFECT(CREEP);
    FOR_EACH_FLAG (index, get_operational_counters(counters) & ~counters->starved) {
        struct sim_counter *counter = &counters->counter[index];
        if (!is_enabled(counters, index))
            continue;
        counters->any_enabled = true;
        if (!matches_context(counters, counter->select))
            continue;
        counters->running |= FLAG(index);
        counters->needs_cycle_steps |= get_cmask(counters, counter->select) || detects_edges(counters, counter->select);
        if (!(was_running & FLAG(index))) {
            counter->awaits_first_count = true;
            counter->condition = false;
        }
    }
}

uint64_t sim_counters_get_width_mask(const struct sim_counters *counters, unsigned index)
{
    return FLAG(index < SIM_FIRST_FIXED ? counters->model->general_width : counters->model->fixed_width) - 1;
}

static uint64_t get_effective_mask(const struct sim_counters *counters, unsigned index)
{
    return sim_counters_get_width_mask(counters, index) >>
           (HAS_DEFECT(NARROW) && index == counters->options->defect_counter ? NARROW_DEFECT_BITS : 0);
}

static void signal_overflow(struct sim_counters *counters, unsigned index)
{
    if (!HAS_DEFECT(NO_STATUS))
        counters->status |= FLAG(index);
    if (HAS_DEFECT(NO_INTERRUPT) || !((counters->counter[index].select & SELECT_INT) || HAS_DEFECT(SPURIOUS_INTERRUPT)))
        return;
    counters->pmi_pending = true;
    if (counters->debug_control & DEBUGCTL_FREEZE_ON_PMI) {
        if (counters->model->version >= 4)
            counters->status |= STATUS_FROZEN;
        else
            counters->global_ctrl = 0;
        sim_counters_update(counters);
    }
}

static void add_to_counter(struct sim_counters *counters, unsigned index, uint64_t amount)
{
    struct sim_counter *counter = &counters->counter[index];
    uint64_t mask = get_effective_mask(counters, index), sum = counter->value + amount;
    counter->value = sum & mask;
    if (sum <= mask)
        return;
    if (counters->merged & FLAG(index)) {
        uint64_t high_bits = (counter[1].value & 0xFFFF) + (sum >> __builtin_popcountll(mask));
        counter[1].value = high_bits & 0xFFFF;
        if (high_bits <= 0xFFFF)
            return;
    }
    signal_overflow(counters, index);
}

/* CMASK converts a cycle's event count to a condition, to which INV and EDGE then apply. */
static uint64_t filter_cycle(const struct sim_counters *counters, struct sim_counter *counter, uint64_t events)
{
    unsigned threshold = get_cmask(counters, counter->select);
    bool edges = detects_edges(counters, counter->select);
    if (!threshold && !edges)
        return events;
    bool condition = !threshold ? events > 0 : counter->select & SELECT_EQ ? events == threshold : events >= threshold;
    if (threshold && (counter->select & SELECT_INV) && !HAS_DEFECT(INVERT_IGNORED))
        condition = !condition;
    bool counts = condition && !(edges && counter->condition);
    counter->condition = condition;
    return counts;
}

/* Accumulates `amount` in `remainder` and returns the number of whole periods completed. */
static uint64_t count_whole_periods(struct sim_counter *counter, uint64_t amount, unsigned period)
{
    uint64_t total = counter->remainder + amount;
    counter->remainder = total % period;
    return total / period;
}

static uint64_t apply_count_defects(const struct sim_counters *counters, struct sim_counter *counter, unsigned index,
                                    uint64_t amount)
{
    if (HAS_DEFECT(OVERCOUNT))
        amount += count_whole_periods(counter, amount, MISCOUNT_PERIOD);
    else if (HAS_DEFECT(UNDERCOUNT))
        amount -= count_whole_periods(counter, amount, MISCOUNT_PERIOD);
    if (HAS_DEFECT(HIGH_2_32) && index == counters->options->defect_counter && counter->awaits_first_count)
        amount += FLAG(32);
    counter->awaits_first_count = false;
    return amount;
}

void sim_counters_advance(struct sim_counters *counters, const uint64_t counts[SIGNAL_COUNT])
{
    uint64_t slots_counter = FLAG(SIM_FIRST_FIXED + 3);
    if ((counters->running & slots_counter) && (counters->global_ctrl & GLOBAL_METRICS)) {
        counters->metrics[0] += counts[SIGNAL_INSTRUCTION];
        for (unsigned i = 1; i < COUNT_OF(counters->metrics); i++)
            counters->metrics[i] += counts[SIGNAL_BAD_SLOT + i - 1];
    }
    FOR_EACH_FLAG (index, counters->running) {
        struct sim_counter *counter = &counters->counter[index];
        uint64_t amount = filter_cycle(counters, counter, sim_sum_signals(counts, counter->signals));
        if (amount)
            add_to_counter(counters, index,
                           apply_count_defects(counters, counter, index, amount * counters->options->scale));
    }
    if (HAS_DEFECT(CREEP)) {
        unsigned index = (unsigned)counters->options->defect_counter;
        add_to_counter(counters, index,
                       count_whole_periods(&counters->counter[index], counts[SIGNAL_CYCLE], CREEP_CYCLES));
    }
}

void sim_counters_count_emulated(struct sim_counters *counters)
{
    FOR_EACH_FLAG (index, counters->starved) {
        const struct sim_counter *counter = &counters->counter[index];
        if (counter->signals == ON(INSTRUCTION) && matches_context(counters, counter->select))
            add_to_counter(counters, index, 1);
    }
}

uint64_t sim_counters_get_pmi_distance(const struct sim_counters *counters)
{
    uint64_t min_remaining = UINT64_MAX;
    FOR_EACH_FLAG (index, counters->running) {
        uint64_t remaining = get_effective_mask(counters, index) - counters->counter[index].value;
        if (remaining < min_remaining &&
            ((counters->counter[index].select & SELECT_INT) || HAS_DEFECT(SPURIOUS_INTERRUPT)))
            min_remaining = remaining;
    }
    return min_remaining / EVENTS_PER_CYCLE_MAX / counters->options->scale;
}

bool sim_counters_select_event(struct sim_counters *counters, unsigned index, uint64_t select, unsigned code,
                               unsigned umask)
{
    uint64_t signals;
    bool is_cleared = !code && !umask && !(select & SELECT_EN);
    if (!sim_event_get_signals(counters->model->uarch, index, code, umask, &signals) && !is_cleared &&
        !counters->options->any_event)
        return false;
    signals &= ~((HAS_DEFECT(TAKEN_ONLY) ? ON(NOT_TAKEN) : 0) | (HAS_DEFECT(NO_MISPREDICTS) ? ON_MISPREDICT : 0) |
                 (HAS_DEFECT(NO_CACHE_MISSES) ? ON(LLC_MISS) : 0) | (HAS_DEFECT(NO_AVX512_FLOPS) ? ON_512_BITS : 0));
    counters->counter[index].select = select;
    counters->counter[index].signals = signals;
    return true;
}

static void store_counter(struct sim_counters *counters, unsigned index, uint64_t value)
{
    counters->counter[index].value = value & get_effective_mask(counters, index);
    counters->counter[index].awaits_first_count = true;
}

void sim_counters_write(struct sim_counters *counters, unsigned index, uint64_t value)
{
    store_counter(counters, index, value);
    if (HAS_DEFECT(WRITE_ALIAS) && (index ^ 1) == counters->options->defect_counter)
        store_counter(counters, index ^ 1, value);
}

uint64_t sim_counters_read(const struct sim_counters *counters, unsigned index)
{
    const struct sim_counter *counter = &counters->counter[index];
    if (counters->merged & FLAG(index))
        return counter[0].value | (counter[1].value & 0xFFFF) << counters->model->general_width;
    return counter->value;
}

void sim_counters_clear_status(struct sim_counters *counters, uint64_t bits)
{
    counters->status &= ~(HAS_DEFECT(STICKY_STATUS) ? bits & ~counters->present : bits);
}

enum sim_msr_status sim_counters_access_absent(const struct sim_counters *counters, struct sim_msr_access *access)
{
    return HAS_DEFECT(ABSENT_READABLE) ? sim_msr_access_read_only(access, 0) : MSR_FAULT;
}

enum sim_msr_status sim_msr_access_masked(struct sim_msr_access *access, uint64_t *storage, uint64_t writable)
{
    if (!access->write)
        access->value = *storage;
    else if ((access->value ^ *storage) & ~writable)
        return MSR_FAULT;
    else
        *storage = access->value;
    return MSR_DONE;
}

enum sim_msr_status sim_msr_access_read_only(struct sim_msr_access *access, uint64_t value)
{
    if (access->write)
        return MSR_FAULT;
    access->value = value;
    return MSR_DONE;
}
