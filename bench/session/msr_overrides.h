/* MSR changes that last for a command or a plan. Each is verified by a read, and saved so that it can be restored. */
#pragma once

#include "bench/session/session.h"
#include "pmu/power/power_controls.h"

/* One MSR's value on one core before and after a change. */
struct msr_change_report {
    uint32_t address;
    uint64_t old_value, new_value;
};

struct msr_change_list {
    size_t count;
    struct msr_change_report reports[CONTROL_MSRS_MAX];
};

/* Runs on the acquired core, and fills up to CONTROL_MSRS_MAX zeroed settings. */
typedef bool msr_settings_builder(const struct core *core, const void *argument, struct msr_setting *settings,
                                  struct error *error);

/* `mark` is the msr_overrides_get_count value that the caller will restore to, after a failure too. */
[[nodiscard]] bool msr_overrides_apply(struct session *session, const struct core *core, size_t mark,
                                       msr_settings_builder *build_settings, const void *argument,
                                       struct msr_change_list *changes, struct error *error);

size_t msr_overrides_get_count(const struct session *session);

/* Restores the MSRs changed since `mark`, in reverse order. A mark of 0 restores all. */
void msr_overrides_restore(struct session *session, size_t mark);
