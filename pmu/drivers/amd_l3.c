/* The L3 PMU of AMD and Hygon: six counters in each CCX, accessible only from the cores of that CCX. */
#include "pmu/drivers/shared_ops.h"
#include "pmu/events/l3_events.h"

#define L3_SLICE_ID_3 BITS(49, 48)
enum { L3_COUNTER_COUNT = 6 };

static void probe_l3(const struct cpu_identity *cpu, struct pmu *pmu)
{
    uint64_t value;
    pmu->state.has_l3 =
        cpu_enumerates_l3_pmu(cpu) && read_msr_safe(CH_L3_PMC_CFG0, &value) && read_msr_safe(CH_L3_PMC0, &value);
}

static uint64_t get_l3_constraints(const struct pmu *pmu)
{
    return pmu->state.has_l3 ? make_low_mask(L3_COUNTER_COUNT) : 0;
}

static bool accepts_l3_event(const struct pmu *, const struct msr_event *event)
{
    return event->control_msr >= CH_L3_PMC_CFG0 && event->control_msr < CH_L3_PMC_CFG0 + 2 * L3_COUNTER_COUNT;
}

static bool add_l3_llc_events(const struct cpu_identity *cpu, const struct pmu *pmu, struct pass *pass,
                              struct llc_labels *labels, struct error *error)
{
    static const struct l3_generation {
        uint64_t configs[LLC_EVENT_COUNT];
        struct llc_labels labels;
    } generations[] = {
        { { 0xff04, 0x0104, 0x0090, 0x3f9a }, { "ccx", "core cycles", 16 } }, /* Zen 1 and 2 */
        { { 0xff04, 0x0104, 0x0090, 0xff9a }, { "ccx", "core cycles", 16 } }, /* Zen 3 */
        /* From Zen 4. Linux's Zen 4 event file says core clocks; its Zen 5 file and other tools say units of 10 ns. */
        { { 0xff04, 0x0104, 0x3fac | L3_SLICE_ID_3, 0x3fad | L3_SLICE_ID_3 }, { "ccx", "ns", 10 } },
    };
    if (!pmu->state.has_l3)
        return error_set(error, "%s", get_l3_unavailable_reason(cpu));
    const struct l3_generation *generation = &generations[cpu->family < CPU_FAMILY_ZEN3 ? 0 : cpu_is_zen3(cpu) ? 1 : 2];
    for (unsigned event = 0; event < LLC_EVENT_COUNT; event++)
        pass->msr_events[pass->msr_event_count++] = encode_l3_event(cpu, generation->configs[event], event);
    *labels = generation->labels;
    return true;
}

const struct pmu_ops amd_l3_ops = {
    .name = "amd_l3",
    .scope = PMU_SCOPE_L3_DOMAIN,
    .probe = probe_l3,
    .get_constraints = get_l3_constraints,
    .start_event = start_msr_event,
    .read = read_msr_event,
    .accepts_event = accepts_l3_event,
    .add_llc_events = add_l3_llc_events,
};
