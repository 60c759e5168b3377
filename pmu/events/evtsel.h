/* The fields of an event select, by the names that perf gives them. */
#pragma once

#include "pmu/cpu/pmu_registers.h"

/* On Intel, event 0 with unit mask n selects fixed counter n - 1. */
#define FIXED_COUNTER_CONFIG(index) make_bit_field(EVTSEL_UMASK, (index) + 1)

/* The architectural events of PMU version 1, indexed by enum architectural_event. */
static constexpr uint64_t architectural_configs[] = { 0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5 };

struct evtsel_field {
    const char *name;
    uint64_t low_mask, high_mask; /* A field may continue in a second bit range. */
};

/* The field list starts with the event code and the unit mask, and ends with a nullptr name. */
enum { EVTSEL_FIELD_EVENT, EVTSEL_FIELD_UMASK };
const struct evtsel_field *evtsel_get_fields(bool is_amd);
const struct evtsel_field *evtsel_find_field(bool is_amd, const char *name); /* nullptr if unknown. */

uint64_t evtsel_get_field(const struct evtsel_field *field, uint64_t config);

/* Fails if the value is too wide. */
[[nodiscard]] bool evtsel_set_field(const struct evtsel_field *field, uint64_t value, uint64_t *config);

static inline uint64_t evtsel_get_field_mask(const struct evtsel_field *field)
{
    return field->low_mask | field->high_mask;
}
