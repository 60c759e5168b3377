/* The event constraints are those of Linux's arch/x86/events/{amd,intel}/core.c. */
#include "pmu/events/constraints.h"

#include "pmu/events/evtsel.h"

#define EVEN_COUNTERS UINT64_C(0x55555555)

enum { IN_TXCP_COUNTER = 2 };

/* The first matching entry applies. An entry with counter_mask 0 terminates a table. */
struct event_constraint {
    uint16_t first_code, last_code;
    uint8_t counter_mask;
};

static const struct event_constraint core2_constraints[] = {
    { 0x10, 0x10, 0x1 }, { 0x11, 0x13, 0x2 }, { 0x14, 0x14, 0x1 }, { 0x18, 0x18, 0x1 }, { 0x19, 0x19, 0x2 },
    { 0xa1, 0xa1, 0x1 }, { 0xc9, 0xc9, 0x1 }, { 0xcb, 0xcb, 0x1 }, { 0, 0xff, 0xff },   {},
};

/* Where the constraint depends on the unit mask, the table has the stricter one. */
static const struct event_constraint bulldozer_constraints[] = {
    { 0x000, 0x000, 0x08 }, { 0x003, 0x004, 0x08 }, { 0x00b, 0x00b, 0x08 }, { 0x00d, 0x00d, 0x08 },
    { 0x000, 0x01f, 0x38 }, { 0x023, 0x023, 0x07 }, { 0x02d, 0x02d, 0x08 }, { 0x02e, 0x02e, 0x09 },
    { 0x031, 0x031, 0x07 }, { 0x043, 0x043, 0x07 }, { 0x045, 0x046, 0x07 }, { 0x054, 0x055, 0x07 },
    { 0x020, 0x05f, 0x3f }, { 0x08f, 0x08f, 0x01 }, { 0x060, 0x09f, 0x07 }, { 0x0c0, 0x0cf, 0x3f },
    { 0x0d0, 0x0da, 0x07 }, { 0x0db, 0x0df, 0x3f }, { 0x100, 0x11f, 0x38 }, { 0x120, 0x15f, 0x3f },
    { 0x187, 0x188, 0x01 }, { 0x160, 0x19f, 0x07 }, { 0x1c0, 0x1c0, 0x38 }, { 0x1c1, 0x1cf, 0x3f },
    { 0x1d6, 0x1d6, 0x3f }, { 0x1d8, 0x1d8, 0x3f }, { 0x1d0, 0x1df, 0x07 }, {},
};

/* "Certain Performance Counters For Retire Based Events May Overcount", as AMD lists them for erratum 1292. */
static const struct event_constraint overcounting_events[] = {
    { 0x0c0, 0x0c5, 1 },
    { 0x0c8, 0x0ca, 1 },
    { 0x0cc, 0x0cc, 1 },
    { 0x0d1, 0x0d1, 1 },
    { 0x1c7, 0x1c7, 1 },
    { 0x1d0, 0x1d0, 1 },
    {},
};

static uint64_t find_constraint_mask(const struct event_constraint *constraint, uint64_t code)
{
    while (constraint->counter_mask && (code < constraint->first_code || code > constraint->last_code))
        constraint++;
    return constraint->counter_mask;
}

/* The erratum's number in the revision guide of this CPU, or nullptr if it does not affect the event `code`. */
static const char *get_overcount_erratum(const struct cpu_identity *cpu, uint64_t code)
{
    enum { CONDITIONAL_BRANCHES = 0x0d1 };
    if (!find_constraint_mask(overcounting_events, code))
        return nullptr;
    if (cpu->family != CPU_FAMILY_ZEN)
        return cpu->family == CPU_FAMILY_ZEN3 && cpu->model <= 0x0f ? "1292" : nullptr;
    bool is_zen1 = cpu->model < 0x30 || (cpu->model >= 0x50 && cpu->model < 0x60);
    return !is_zen1 ? "1291" : code != CONDITIONAL_BRANCHES ? "990" : nullptr;
}

/* With SMT on, these cores may drop a retired memory event, or add it to the same counter of the sibling if that is
 * enabled. A sibling's counters are off during a run, which is all that Linux's intel_ht_bug arranges. */
static const char *get_smt_erratum(const struct cpu_identity *cpu, const struct pmu *pmu, uint64_t code)
{
    static const struct {
        const char *models, *erratum;
    } errata[] = { { "\x2a\x2d", "BJ122" }, { "\x3a\x3e", "BV98" }, { "\x3c\x3f\x45\x46", "HSD29" } };
    bool smt_is_off = count_set_bits(pmu->caps.enumerated & GENERAL_COUNTERS) == 8;
    for (size_t i = 0; i < ARRAY_LENGTH(errata) && !smt_is_off && code >= 0xd0 && code <= 0xd3; i++)
        if (cpu_is_intel_model(cpu, errata[i].models))
            return errata[i].erratum;
    return nullptr;
}

static void apply_amd_constraints(const struct cpu_identity *cpu, const struct pmu *pmu, struct hw_event *event)
{
    uint64_t code = get_bit_field(EVTSEL_EVENT_HIGH, event->config) << 8 | get_bit_field(EVTSEL_EVENT, event->config);
    if (cpu->family == CPU_FAMILY_BULLDOZER && pmu->caps.kind != PMU_AMD_LEGACY)
        event->counter_mask &= find_constraint_mask(bulldozer_constraints, code);
    if (cpu_is_zen(cpu) && code == AMD_EVENT_FLOPS) {
        event->merged = true;
        event->counter_mask &= EVEN_COUNTERS;
    }
    if (!event->errata)
        event->errata = get_overcount_erratum(cpu, code);
}

static void apply_intel_constraints(const struct cpu_identity *cpu, const struct pmu *pmu, struct hw_event *event)
{
    uint64_t code = get_bit_field(EVTSEL_EVENT, event->config);
    if (event->config & EVTSEL_IN_TXCP)
        event->counter_mask &= BIT(IN_TXCP_COUNTER);
    else if (cpu_is_intel_model(cpu, MODELS_CORE2))
        event->counter_mask &= FIXED_COUNTERS | find_constraint_mask(core2_constraints, code);
    if (!event->errata)
        event->errata = get_smt_erratum(cpu, pmu, code);
}

void apply_event_constraints(const struct cpu_identity *cpu, const struct pmu *pmu, struct hw_event *event)
{
    if (cpu_is_amd_or_hygon(cpu))
        apply_amd_constraints(cpu, pmu, event);
    else
        apply_intel_constraints(cpu, pmu, event);
}

uint64_t get_event_constraint(const struct pmu *pmu, const struct hw_event *event)
{
    uint64_t counters = event->counter_mask & pmu->state.usable;
    if (event->merged)
        counters &= pmu_get_event_cost(pmu, true) <= count_set_bits(pmu->state.usable) ? pmu->state.usable >> 1 : 0;
    return pmu_is_event_disabled(pmu, event->config) ? counters & FIXED_COUNTERS : counters;
}
