/* Operations that several units share. Only drivers include this. */
#pragma once

#include "pmu/drivers/pmu_ops.h"

/* For core units. `reset_counters` may be nullptr; it runs after the global control has disabled the counters. */
void start_core_counters(struct active_pass *active, void (*reset_counters)(struct active_pass *));
void stop_core_counters(struct active_pass *active);
bool read_core_counter(const struct active_pass *active, size_t index, struct counter_value *value);
enum counter_status check_core_counters(struct active_pass *active);
uint64_t get_usable_counters(const struct pmu *pmu);

/* Sets the usable, reserved and starved masks by counting the event `config` with `unit` on each counter. */
void probe_core_counters(const struct pmu_ops *unit, struct pmu *pmu, uint64_t config);

/* Counts `config` on all of `counter_mask`, together with the events of `pass`. Returns the counters that advance. */
uint64_t find_advancing_counters(const struct pmu_ops *unit, const struct pmu *pmu, struct pass pass, uint64_t config,
                                 uint64_t counter_mask);

/* For units that are read by MSR. Starting makes the user's MSR writes, and fails if the event cannot be read. */
bool start_msr_event(const struct msr_event *event, struct msr_journal *journal);
bool read_msr_event(const struct active_pass *active, size_t index, struct counter_value *value);
