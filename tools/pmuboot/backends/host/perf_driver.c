/* The core unit on Linux. A pass is one pinned perf group, so it is never multiplexed. Linux assigns the hardware
 * counters: a pass's counter number selects only fixed or general, and the mmap page gives the RDPMC index. */
#include <errno.h>

#include "bench/platform/platform.h"
#include "pmu/cpu/pmu_registers.h"
#include "pmu/drivers/shared_ops.h"
#include "pmu/events/arch_events.h"
#include "tools/pmuboot/backends/host/perf_event.h"

#define INTEL_EVENT_BRANCHES 0x00c4 /* No fixed counter can take it. */
#define AMD_EVENT_BRANCHES   0x00c2

/* The events that Linux puts on each fixed counter. */
static const uint16_t fixed_counter_configs[] = {
    EVENT_INSTRUCTIONS, INTEL_EVENT_CORE_CYCLES, 0x0300, 0x0400, 0x0073, 0x019c, 0x02c2
};

struct perf_mmap_state {
    uint32_t index; /* For RDPMC, plus 1; 0 while the event is on no counter. */
    int64_t offset; /* Changes when Linux rewrites the counter. */
    bool multiplexed;
};

/* The events of the active pass; only one pass is active at a time. */
static struct {
    struct host_perf_event event;
    struct perf_mmap_state mmap_state;
    bool is_open;
} perf_events[PASS_COUNTERS_MAX];

static int last_open_errno;        /* Of the last failed perf_event_open. */
static bool rdpmc_disabled;        /* From the mmap page of the last opened event. */
static uint64_t dead_counter_mask; /* Hardware counters that did not advance in a probe. */

static struct perf_mmap_state read_mmap_state(const struct host_perf_event *event)
{
    const volatile struct perf_event_mmap_page *page = event->mmap_page;
    for (;;) {
        uint32_t sequence = page->lock;
        struct perf_mmap_state state = { page->index, page->offset, page->time_enabled != page->time_running };
        if (page->lock == sequence)
            return state;
    }
}

static int open_hw_event(struct host_perf_event *event, const struct counter_config *counter_config,
                         const struct host_perf_event *leader)
{
    uint64_t config = counter_config->config;
    if (!(counter_config->rings & RINGS_USER) || counter_config->interrupt)
        return EPERM;
    if (counter_is_fixed(counter_config->counter)) {
        unsigned fixed = counter_config->counter - FIRST_FIXED_COUNTER;
        if (fixed >= ARRAY_LENGTH(fixed_counter_configs))
            return ENOENT;
        config = fixed_counter_configs[fixed] | (config & EVTSEL_ANY);
    }
    struct perf_event_attr attributes = {
        .config = config,
        .config1 = counter_config->extra_msr ? counter_config->extra_value : 0,
        .disabled = !leader,
        .pinned = !leader,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    return perf_event_open(event, attributes, leader);
}

static bool is_dead_counter(uint32_t rdpmc_index)
{
    return rdpmc_index < FIRST_FIXED_COUNTER && (dead_counter_mask & BIT(rdpmc_index));
}

static void perf_start_events(struct active_pass *active)
{
    const struct host_perf_event *leader = nullptr;
    for (size_t i = 0; i < active->pass->counter_count; i++) {
        int open_errno = open_hw_event(&perf_events[i].event, &active->pass->counters[i], leader);
        perf_events[i].is_open = !open_errno;
        active->counters[i].rejected = true;
        if (open_errno)
            last_open_errno = open_errno;
        else if (!leader)
            leader = &perf_events[i].event;
    }
    if (leader)
        perf_event_enable_group(leader);
    for (size_t i = 0; i < active->pass->counter_count; i++) {
        if (!perf_events[i].is_open)
            continue;
        struct perf_mmap_state state = perf_events[i].mmap_state = read_mmap_state(&perf_events[i].event);
        rdpmc_disabled = !perf_events[i].event.mmap_page->cap_user_rdpmc;
        if (state.index && !state.multiplexed && !rdpmc_disabled && !is_dead_counter(state.index - 1))
            active->counters[i] = (struct active_counter){ .rdpmc_index = state.index - 1,
                                                           .width = perf_events[i].event.mmap_page->pmc_width };
    }
}

static enum counter_status perf_check_events(struct active_pass *active)
{
    enum counter_status status = COUNTERS_OK;
    for (size_t i = 0; i < active->pass->counter_count; i++) {
        if (active->counters[i].rejected)
            continue;
        struct perf_mmap_state state = read_mmap_state(&perf_events[i].event);
        if (state.index != perf_events[i].mmap_state.index || state.multiplexed)
            return COUNTERS_REPROGRAMMED;
        if (state.offset != perf_events[i].mmap_state.offset)
            status = COUNTERS_OVERFLOWED;
        perf_events[i].mmap_state = state;
    }
    return status;
}

static void perf_stop_events(struct active_pass *active)
{
    for (size_t i = active->pass->counter_count; i-- > 0;)
        if (perf_events[i].is_open)
            perf_event_close(&perf_events[i].event);
}

static bool is_counter_running(uint32_t rdpmc_index)
{
    uint64_t first_value, value;
    if (cpu_read_pmc(rdpmc_index, &first_value) != CPU_OK)
        return false;
    for (unsigned attempt = 0; attempt < 100; attempt++) /* Reference cycles advance in large steps. */
        if (cpu_read_pmc(rdpmc_index, &value) == CPU_OK && value != first_value)
            return true;
    return false;
}

/* Opens `counter_mask` as one group and returns the counters that advance. `*scheduled` gets those that Linux
 * scheduled. */
static uint64_t probe_counter_group(const struct pmu *pmu, uint64_t counter_mask, uint64_t *scheduled)
{
    struct pass pass = {};
    FOR_EACH_BIT (counter, counter_mask) {
        if (pass.counter_count < PASS_COUNTERS_MAX)
            pass.counters[pass.counter_count++] = (struct counter_config){
                .counter = counter,
                .config = pmu->caps.kind == PMU_INTEL ? INTEL_EVENT_BRANCHES : AMD_EVENT_BRANCHES,
                .rings = RINGS_USER,
            };
    }
    struct active_pass active = { .pmu = pmu, .pass = &pass };
    uint64_t counting_mask = 0;
    *scheduled = 0;
    perf_start_events(&active);
    for (size_t i = 0; i < pass.counter_count; i++) {
        uint32_t index = active.counters[i].rdpmc_index;
        if (active.counters[i].rejected)
            continue;
        *scheduled |= BIT(pass.counters[i].counter);
        if (is_counter_running(index))
            counting_mask |= BIT(pass.counters[i].counter);
        else if (index < FIRST_FIXED_COUNTER && perf_check_events(&active) == COUNTERS_OK)
            dead_counter_mask |= BIT(index);
    }
    perf_stop_events(&active);
    return counting_mask;
}

static const char *get_perf_unavailable_reason(const struct pmu *pmu)
{
    if (last_open_errno == EACCES || last_open_errno == EPERM)
        return "perf_event_open is forbidden: set kernel.perf_event_paranoid to 2 or less, and in a container allow "
               "the call";
    if (last_open_errno == ENOSYS)
        return "this kernel has no perf_event_open";
    if (last_open_errno || pmu->caps.kind == PMU_ABSENT)
        return "Linux has no core PMU: in a virtual machine, have the host pass it through";
    if (rdpmc_disabled)
        return "RDPMC is forbidden: write 1 to /sys/bus/event_source/devices/cpu*/rdpmc";
    return "Linux offers counters, but they do not count or other programs hold them all";
}

/* Other users, such as the NMI watchdog, can hold counters, so the group shrinks until it is scheduled. */
static void perf_probe_pmu(const struct cpu_identity *, struct pmu *pmu)
{
    last_open_errno = 0;
    uint64_t requested = pmu->state.usable, scheduled;
    while (pmu->state.usable = probe_counter_group(pmu, requested, &scheduled), !scheduled && requested) {
        uint64_t candidates = requested & GENERAL_COUNTERS ? requested & GENERAL_COUNTERS : requested;
        requested &= ~BIT(63 - __builtin_clzll(candidates));
    }
    /* Linux assigns the lowest free counter, so counters above a dead one are unreachable. */
    uint64_t dead_mask = scheduled & ~pmu->state.usable & GENERAL_COUNTERS;
    if (dead_mask)
        pmu->state.usable &= FIXED_COUNTERS | make_low_mask(find_first_bit(dead_mask));
    if (!scheduled) /* Overrides CPUID. */
        pmu->caps.enumerated = 0;
    pmu->state.reserved = pmu->caps.enumerated & ~scheduled;
    pmu->caps.has_global_ctrl = false;
    pmu->state.error_message = pmu->state.usable ? nullptr : get_perf_unavailable_reason(pmu);
}

static const struct pmu_ops perf_ops = {
    .name = "perf",
    .scope = PMU_SCOPE_THREAD,
    .probe = perf_probe_pmu,
    .get_constraints = get_usable_counters,
    .start = perf_start_events,
    .stop = perf_stop_events,
    .read = read_core_counter,
    .check = perf_check_events,
};

void platform_probe_pmu(const struct cpu_identity *cpu, struct pmu *pmu)
{
    pmu_probe_units(&perf_ops, cpu, pmu);
}
