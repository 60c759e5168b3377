/* Core counter programming that intel_core and amd_core share. */
#include "pmu/cpu/pmu_registers.h"
#include "pmu/drivers/counter_msrs.h"
#include "pmu/drivers/shared_ops.h"

/* Disables our counters. The enable bits of reserved counters are unchanged, so firmware's keep running. */
static bool disable_global_ctrl(struct active_pass *active)
{
    const struct pmu *pmu = active->pmu;
    uint32_t control = pmu_get_global_msrs(pmu).control;
    uint64_t old_value;
    if (!read_msr_safe(control, &old_value))
        return false;
    uint64_t disabled = old_value & ~(pmu->caps.enumerated & ~pmu->state.reserved);
    active->global_ctrl = (struct global_ctrl){ .msr = control, .enable_value = disabled, .disable_value = disabled };
    return msr_save_and_write(&active->journal, control, disabled);
}

/* The value is written before the control, so that restoring the journal stops the counter first. */
static bool program_counter(struct active_pass *active, const struct counter_config *config)
{
    const struct pmu *pmu = active->pmu;
    struct msr_journal *journal = &active->journal;
    unsigned counter = config->counter;
    if (!msr_save_and_write(journal, counter_get_value_msr(pmu, counter), 0))
        return false;
    if (config->merged &&
        !(msr_save_and_write(journal, counter_get_value_msr(pmu, counter + 1), 0) &&
          msr_save_and_write(journal, counter_get_control_msr(pmu, counter + 1), AMD_EVENT_MERGE | EVTSEL_EN)))
        return false;
    /* A hypervisor can drop an unknown MSR or bit without a fault, which would select a different event. */
    uint64_t read_back;
    if (config->extra_msr && !(msr_save_and_write(journal, config->extra_msr, config->extra_value) &&
                               read_msr_safe(config->extra_msr, &read_back) && read_back == config->extra_value))
        return false;
    uint32_t control = counter_get_control_msr(pmu, counter);
    uint64_t mask = counter_get_control_mask(counter);
    uint64_t value = counter_encode_control(config);
    return msr_save_and_update_bits(journal, control, mask, value) && read_msr_safe(control, &read_back) &&
           (read_back & mask) == value;
}

/* Clears the overflow bits of our counters and CTR_FRZ, and returns those overflow bits. */
static uint64_t read_and_clear_overflows(const struct active_pass *active)
{
    struct global_msrs global = pmu_get_global_msrs(active->pmu);
    uint64_t status;
    if (!active->global_ctrl.msr || !read_msr_safe(global.status, &status))
        return 0;
    uint64_t overflows = status & active->global_ctrl.enable_value & ~active->global_ctrl.disable_value;
    uint64_t frozen = active->pmu->caps.version >= 4 ? status & GLOBAL_STATUS_CTR_FRZ : 0;
    if (overflows | frozen)
        write_msr_safe(global.status_clear, overflows | frozen);
    return overflows;
}

void start_core_counters(struct active_pass *active, void (*reset_counters)(struct active_pass *))
{
    const struct pmu *pmu = active->pmu;
    const struct pass *pass = active->pass;
    if (!pass->counter_count)
        return;

    bool is_ready = !pmu->caps.has_global_ctrl || disable_global_ctrl(active);
    if (is_ready && pmu->caps.has_global_ctrl && reset_counters)
        reset_counters(active);
    for (size_t i = 0; i < pass->counter_count; i++) {
        const struct counter_config *config = &pass->counters[i];
        active->counters[i] = (struct active_counter){
            .rejected = !is_ready || !program_counter(active, config),
            .rdpmc_index = counter_get_rdpmc_index(config->counter),
            .width = pmu_get_counter_width(pmu, config->counter),
        };
        if (pmu->caps.has_global_ctrl && !active->counters[i].rejected)
            active->global_ctrl.enable_value |= (config->merged ? UINT64_C(3) : 1) << config->counter;
    }
    if (!pmu->caps.has_global_ctrl)
        return;
    read_and_clear_overflows(active);
    if (!is_ready || !write_msr_safe(active->global_ctrl.msr, active->global_ctrl.enable_value)) {
        active->global_ctrl.msr = 0;
        for (size_t i = 0; i < pass->counter_count; i++)
            active->counters[i].rejected = true;
    }
}

static bool is_as_programmed(const struct pmu *pmu, const struct counter_config *config)
{
    uint64_t value;
    if (config->extra_msr && !(read_msr_safe(config->extra_msr, &value) && value == config->extra_value))
        return false;
    return read_msr_safe(counter_get_control_msr(pmu, config->counter), &value) &&
           (value & counter_get_control_mask(config->counter)) == counter_encode_control(config);
}

/* Without a status bit an overflow cannot be detected, so counters are restarted when one reaches half its range. */
static bool is_top_bit_set(const struct active_counter *counter)
{
    uint64_t value;
    return cpu_read_pmc(counter->rdpmc_index, &value) == CPU_OK && (value & BIT(counter->width - 1));
}

enum counter_status check_core_counters(struct active_pass *active)
{
    uint64_t global_ctrl;
    if (active->global_ctrl.msr &&
        !(read_msr_safe(active->global_ctrl.msr, &global_ctrl) && global_ctrl == active->global_ctrl.enable_value))
        return COUNTERS_REPROGRAMMED;
    bool has_status = active->global_ctrl.msr && !active->pmu->selftest.global_status_disabled;
    bool overflowed = has_status && read_and_clear_overflows(active);
    for (size_t i = 0; i < active->pass->counter_count; i++) {
        if (active->counters[i].rejected)
            continue;
        if (!is_as_programmed(active->pmu, &active->pass->counters[i]))
            return COUNTERS_REPROGRAMMED;
        overflowed = overflowed || (!has_status && is_top_bit_set(&active->counters[i]));
    }
    if (!overflowed)
        return COUNTERS_OK;
    for (size_t i = 0; i < active->pass->counter_count; i++)
        if (!active->counters[i].rejected)
            write_msr_safe(counter_get_value_msr(active->pmu, active->pass->counters[i].counter), 0);
    return COUNTERS_OVERFLOWED;
}

void stop_core_counters(struct active_pass *active)
{
    if (active->global_ctrl.msr)
        write_msr_safe(active->global_ctrl.msr, active->global_ctrl.disable_value);
    read_and_clear_overflows(active);
    msr_restore_values(&active->journal);
}

bool read_core_counter(const struct active_pass *active, size_t index, struct counter_value *value)
{
    uint64_t raw_value;
    if (index >= active->pass->counter_count || active->counters[index].rejected ||
        cpu_read_pmc(active->counters[index].rdpmc_index, &raw_value) != CPU_OK)
        return false;
    *value = (struct counter_value){ raw_value, active->counters[index].width };
    return true;
}

uint64_t get_usable_counters(const struct pmu *pmu)
{
    return pmu->state.usable;
}
