/* The MSRs of AMD's and Hygon's core counters: legacy, extended and PerfMonV2. APM volume 2, chapter 13. */
#include "tools/sim/counters.h"

#define PERF_CNTR_GLOBAL_STATUS     0xC0000300
#define PERF_CNTR_GLOBAL_CTL        0xC0000301
#define PERF_CNTR_GLOBAL_STATUS_CLR 0xC0000302
#define PERF_CNTR_GLOBAL_STATUS_SET 0xC0000303
#define PERF_LEGACY_CTL0            0xC0010000
#define PERF_LEGACY_CTR0            0xC0010004
#define PERF_CTL0                   0xC0010200 /* PERF_CTL and PERF_CTR alternate */

/* Writes to the other bits are ignored without a fault. */
#define SELECT_BITS ((SPAN(35, 0) & ~(FLAG(19) | FLAG(21))) | SELECT_GUEST_ONLY | SELECT_HOST_ONLY)

enum { EVENT_FLOPS = 0x003, EVENT_MERGE = 0xFFF, LEGACY_COUNTERS = 4 };

static unsigned get_event_code(uint64_t select)
{
    return SLICE(select, 35, 32) << 8 | SLICE(select, 7, 0);
}

/* On Zen the FLOP event gives no usable count without Merge on the next counter. */
static void update_merged_pairs(struct sim_counters *counters)
{
    counters->merged = counters->unusable = 0;
    for (unsigned even = 0; (counters->model->uarch & ANY_ZEN) && even < SIM_GENERAL_MAX; even += 2) {
        const struct sim_counter *pair = &counters->counter[even];
        if (get_event_code(pair[1].select) == EVENT_MERGE && (pair[1].select & SELECT_EN))
            counters->merged |= FLAG(even);
        else if (get_event_code(pair[0].select) == EVENT_FLOPS)
            counters->unusable |= FLAG(even);
    }
}

static enum sim_msr_status access_counter_msr(struct sim_counters *counters, struct sim_msr_access *access,
                                              unsigned index, bool is_select)
{
    if (!(counters->present & FLAG(index)))
        return sim_counters_access_absent(counters, access);
    if (!access->write)
        return sim_msr_access_read_only(access, is_select ? counters->counter[index].select
                                                          : sim_counters_read(counters, index));
    if (!is_select) {
        bool truncated = HAS_DEFECT(TRUNCATED_WRITE);
        sim_counters_write(counters, index, truncated ? (uint32_t)access->value : access->value);
        return MSR_DONE;
    }
    uint64_t select = access->value & SELECT_BITS;
    if (!sim_counters_select_event(counters, index, select, get_event_code(select), SLICE(select, 15, 8)))
        return MSR_FAULT;
    update_merged_pairs(counters);
    return MSR_DONE;
}

static enum sim_msr_status access_global(struct sim_counters *counters, struct sim_msr_access *access)
{
    uint32_t address = access->address;
    if (!access->write)
        return sim_msr_access_read_only(access, address == PERF_CNTR_GLOBAL_STATUS ? counters->status
                                                : address == PERF_CNTR_GLOBAL_CTL  ? counters->global_ctrl
                                                                                   : 0);
    uint64_t bits = access->value & counters->model->counter_mask;
    if (address == PERF_CNTR_GLOBAL_CTL)
        counters->global_ctrl = bits;
    else if (address == PERF_CNTR_GLOBAL_STATUS_CLR)
        sim_counters_clear_status(counters, bits);
    else if (address == PERF_CNTR_GLOBAL_STATUS_SET)
        counters->status |= bits;
    return MSR_DONE;
}

enum sim_msr_status sim_amd_access_msr(struct sim_counters *counters, struct sim_msr_access *access)
{
    bool is_amd = counters->model->uarch & ANY_AMD;
    uint32_t index;
    if ((index = access->address - PERF_LEGACY_CTL0) < 2 * LEGACY_COUNTERS)
        return is_amd
                   ? access_counter_msr(counters, access, index % LEGACY_COUNTERS, access->address < PERF_LEGACY_CTR0)
                   : MSR_FAULT;
    if ((index = access->address - PERF_CTL0) < 2 * SIM_GENERAL_MAX)
        return counters->model->has_perfctr_core ? access_counter_msr(counters, access, index / 2, index % 2 == 0)
                                                 : MSR_FAULT;
    if (access->address >= PERF_CNTR_GLOBAL_STATUS && access->address <= PERF_CNTR_GLOBAL_STATUS_SET)
        return is_amd && counters->model->has_global_ctrl ? access_global(counters, access) : MSR_FAULT;
    return MSR_UNKNOWN;
}
