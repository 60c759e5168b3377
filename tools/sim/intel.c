/* The MSRs of Intel's architectural performance monitoring, versions 1 to 6: SDM volume 3B. */
#include "tools/sim/counters.h"

enum {
    IA32_PMC0 = 0xC1,
    MSR_TSX_FORCE_ABORT = 0x10F,
    IA32_PERFEVTSEL0 = 0x186,
    IA32_DEBUGCTL = 0x1D9,
    IA32_FIXED_CTR0 = 0x309,
    MSR_PERF_METRICS = 0x329,
    IA32_PERF_CAPABILITIES = 0x345,
    IA32_FIXED_CTR_CTRL = 0x38D,
    IA32_PERF_GLOBAL_STATUS = 0x38E,
    IA32_PERF_GLOBAL_CTRL = 0x38F,
    IA32_PERF_GLOBAL_STATUS_RESET = 0x390,
    IA32_PERF_GLOBAL_STATUS_SET = 0x391,
    IA32_PERF_GLOBAL_INUSE = 0x392,
    IA32_A_PMC0 = 0x4C1,
    IA32_PMC_GP0_CTR = 0x1900, /* four addresses for each counter, in the order of the global bits */
};

enum { FIXED_COUNTERS = SIM_COUNTER_COUNT - SIM_FIRST_FIXED };
enum { FIXED_OS = 1, FIXED_USR = 2, FIXED_ANY = 4, FIXED_PMI = 8 }; /* one counter's field of IA32_FIXED_CTR_CTRL */

#define CAPABILITY_SMM_FREEZE FLAG(12)
#define CAPABILITY_FW_WRITE   FLAG(13)

static bool is_present(const struct sim_counters *counters, unsigned index)
{
    return index < SIM_COUNTER_COUNT && (counters->present & FLAG(index));
}

static enum sim_msr_status access_counter(struct sim_counters *counters, struct sim_msr_access *access, unsigned index,
                                          bool full_width)
{
    if (!is_present(counters, index))
        return sim_counters_access_absent(counters, access);
    if (!access->write)
        return sim_msr_access_read_only(access, sim_counters_read(counters, index));
    uint64_t value = access->value;
    if (full_width && (value & ~sim_counters_get_width_mask(counters, index)))
        return MSR_FAULT;
    if (full_width ? HAS_DEFECT(TRUNCATED_WRITE) : HAS_DEFECT(NO_SIGN_EXTENSION))
        value = (uint32_t)value;
    else if (!full_width)
        value = (uint64_t)(int32_t)value;
    sim_counters_write(counters, index, value);
    return MSR_DONE;
}

static enum sim_msr_status access_select(struct sim_counters *counters, struct sim_msr_access *access, unsigned index)
{
    if (index >= SIM_FIRST_FIXED || !is_present(counters, index))
        return sim_counters_access_absent(counters, access);
    if (!access->write)
        return sim_msr_access_read_only(access, counters->counter[index].select);
    uint64_t select = access->value;
    unsigned umask = SLICE(select, 47, 40) << 8 | SLICE(select, 15, 8);
    if (select & ~counters->model->select_bits)
        return MSR_FAULT;
    return sim_counters_select_event(counters, index, select, SLICE(select, 7, 0), umask) ? MSR_DONE : MSR_FAULT;
}

static enum sim_msr_status access_fixed_control(struct sim_counters *counters, struct sim_msr_access *access)
{
    static const uint64_t signals[FIXED_COUNTERS] = {
        ON(INSTRUCTION), ON(CYCLE), ON(REFERENCE_CYCLE), ON_SLOT, ON(BAD_SLOT), ON(FRONTEND_SLOT), ON(INSTRUCTION),
    };
    uint64_t writable = 0, field = FIXED_OS | FIXED_USR | FIXED_PMI | (counters->model->any_thread ? FIXED_ANY : 0);
    for (unsigned i = 0; i < FIXED_COUNTERS; i++)
        writable |= is_present(counters, SIM_FIRST_FIXED + i) ? field << 4 * i : 0;
    enum sim_msr_status status = sim_msr_access_masked(access, &counters->fixed_control, writable);
    for (unsigned i = 0; i < FIXED_COUNTERS; i++) {
        struct sim_counter *counter = &counters->counter[SIM_FIRST_FIXED + i];
        field = counters->fixed_control >> 4 * i;
        counter->signals = signals[i];
        counter->select = SELECT_EN | (field & FIXED_OS ? SELECT_OS : 0) | (field & FIXED_USR ? SELECT_USR : 0) |
                          (field & FIXED_PMI ? SELECT_INT : 0);
    }
    return status;
}

/* Four fractions of 255. From Golden Cove on, all bad speculation is mispredicts and all front-end time is latency. */
static uint64_t read_metrics(const struct sim_counters *counters)
{
    const uint64_t *slots = counters->metrics;
    uint64_t total = slots[0] + slots[1] + slots[2] + slots[3], prefix_sum = 0, assigned = 0, packed = 0;
    for (unsigned i = 0; total && i < COUNT_OF(counters->metrics); i++) {
        prefix_sum += slots[i];
        uint64_t fraction = (255 * prefix_sum + total / 2) / total - assigned;
        packed |= fraction << 8 * i;
        assigned += fraction;
    }
    return counters->model->uarch == ICE_LAKE ? packed : packed | (packed & SPAN(23, 8)) << 32;
}

static enum sim_msr_status access_metrics(struct sim_counters *counters, struct sim_msr_access *access)
{
    if (!counters->model->has_perf_metrics)
        return MSR_FAULT;
    if (!access->write)
        return sim_msr_access_read_only(access, read_metrics(counters));
    uint64_t slots = counters->counter[SIM_FIRST_FIXED + 3].value;
    for (unsigned i = 0; i < COUNT_OF(counters->metrics); i++)
        counters->metrics[i] = slots * SLICE(access->value, 8 * i + 7, 8 * i) / 255;
    return MSR_DONE;
}

static uint64_t get_global_inuse(const struct sim_counters *counters)
{
    uint64_t bits = 0;
    FOR_EACH_FLAG (index, counters->present) {
        uint64_t select = counters->counter[index].select;
        bits |= select & (index < SIM_FIRST_FIXED ? SPAN(7, 0) : SELECT_OS | SELECT_USR) ? FLAG(index) : 0;
        bits |= select & SELECT_INT ? FLAG(63) : 0;
    }
    return bits;
}

static enum sim_msr_status access_global(struct sim_counters *counters, struct sim_msr_access *access)
{
    const struct sim_cpu_model *model = counters->model;
    if (model->version < (access->address >= IA32_PERF_GLOBAL_STATUS_SET ? 4 : 2))
        return MSR_FAULT;
    uint64_t enable_bits = model->counter_mask | (model->has_perf_metrics ? GLOBAL_METRICS : 0);
    uint64_t status_bits = enable_bits | SPAN(63, model->version >= 4   ? 58
                                                  : model->version == 3 ? 61
                                                                        : 62),
             written = 0;
    enum sim_msr_status status;
    switch (access->address) {
    case IA32_FIXED_CTR_CTRL:
        return access_fixed_control(counters, access);
    case IA32_PERF_GLOBAL_STATUS:
        return sim_msr_access_read_only(access, counters->status);
    case IA32_PERF_GLOBAL_CTRL:
        return sim_msr_access_masked(access, &counters->global_ctrl, enable_bits);
    case IA32_PERF_GLOBAL_STATUS_RESET:
        status = sim_msr_access_masked(access, &written, status_bits);
        sim_counters_clear_status(counters, written);
        return status;
    case IA32_PERF_GLOBAL_STATUS_SET:
        status = sim_msr_access_masked(access, &written, status_bits & ~FLAG(63));
        counters->status |= written;
        return status;
    default:
        return sim_msr_access_read_only(access, get_global_inuse(counters));
    }
}

static enum sim_msr_status access_other_msr(struct sim_counters *counters, struct sim_msr_access *access)
{
    const struct sim_cpu_model *model = counters->model;
    switch (access->address) {
    case MSR_PERF_METRICS:
        return access_metrics(counters, access);
    case IA32_PERF_CAPABILITIES:
        return sim_model_get_leaf(model, 1, 0).ecx & FLAG(15) ? sim_msr_access_read_only(access, model->capabilities)
                                                              : MSR_FAULT;
    case MSR_TSX_FORCE_ABORT:
        return sim_model_get_leaf(model, 7, 0).edx & FLAG(13)
                   ? sim_msr_access_masked(access, &counters->tsx_force_abort, SPAN(2, 0))
                   : MSR_FAULT;
    case IA32_DEBUGCTL:
        if (model->uarch & ANY_AMD)
            return MSR_UNKNOWN;
        return sim_msr_access_masked(access, &counters->debug_control,
                                     SPAN(1, 0) | (model->version >= 2 ? SPAN(12, 11) : 0) |
                                         (model->capabilities & CAPABILITY_SMM_FREEZE ? DEBUGCTL_FREEZE_IN_SMM : 0));
    default:
        return MSR_UNKNOWN;
    }
}

enum sim_msr_status sim_intel_access_msr(struct sim_counters *counters, struct sim_msr_access *access)
{
    enum { LEGACY_ADDRESSES = 12 }; /* higher addresses belong to other MSRs */
    const struct sim_cpu_model *model = counters->model;
    uint32_t address = access->address, index;
    if ((index = address - IA32_PMC0) < LEGACY_ADDRESSES)
        return model->version ? access_counter(counters, access, index, false) : MSR_FAULT;
    if ((index = address - IA32_PERFEVTSEL0) < LEGACY_ADDRESSES)
        return model->version ? access_select(counters, access, index) : MSR_FAULT;
    if ((index = address - IA32_A_PMC0) < LEGACY_ADDRESSES)
        return model->capabilities & CAPABILITY_FW_WRITE ? access_counter(counters, access, index, true) : MSR_FAULT;
    if ((index = address - IA32_FIXED_CTR0) < 16)
        return model->version ? access_counter(counters, access, SIM_FIRST_FIXED + index, true) : MSR_FAULT;
    if ((index = address - IA32_PMC_GP0_CTR) < 4 * 64) {
        if (model->version < 6 || index % 4 > 1)
            return MSR_FAULT;
        return index % 4 ? access_select(counters, access, index / 4)
                         : access_counter(counters, access, index / 4, true);
    }
    if (address >= IA32_FIXED_CTR_CTRL && address <= IA32_PERF_GLOBAL_INUSE)
        return access_global(counters, access);
    return access_other_msr(counters, access);
}

bool sim_intel_read_pmc(const struct sim_counters *counters, uint32_t index, uint64_t *value)
{
    enum { TYPE_GENERAL = 0, TYPE_METRICS = 0x2000, TYPE_FIXED = 0x4000 };
    unsigned type = SLICE(index, 31, 16), number = SLICE(index, 15, 0);
    if (type == TYPE_METRICS && number == 0 && counters->model->has_perf_metrics) {
        *value = read_metrics(counters);
        return true;
    }
    if (type == TYPE_FIXED)
        number += SIM_FIRST_FIXED;
    else if (type != TYPE_GENERAL || number >= SIM_FIRST_FIXED)
        return false;
    if (!is_present(counters, number))
        return false;
    *value = sim_counters_read(counters, number);
    return true;
}
