#include "pmu/events/validate.h"

#include "pmu/events/constraints.h"
#include "pmu/events/encode.h"
#include "pmu/events/evtsel.h"

const char *pmu_get_unavailable_reason(const struct cpu_identity *cpu, const struct pmu *pmu)
{
    if (pmu->state.usable)
        return nullptr;
    if (pmu->state.error_message)
        return pmu->state.error_message;
    if (pmu->selftest.disabled)
        return "every counter failed the self-test";
    if (cpu->emulated)
        return "plain QEMU emulation has no PMU: use --on sim, KVM with -cpu host,pmu=on, or real hardware";
    if (cpu->under_hypervisor)
        return "the hypervisor gives this guest no working counters: turn on its virtual PMU (KVM: -cpu host,pmu=on, "
               "with kvm.enable_pmu=1), or boot on bare metal";
    if (pmu->caps.enumerated && pmu->caps.enumerated == pmu->state.reserved)
        return "firmware is using every counter: turn off its power or performance monitoring in the firmware setup";
    return "no counter of this CPU counts: look for a firmware setting that disables performance monitoring";
}

static void report_unsupported_bits(const struct evlist *evlist, uint64_t unsupported_bits, struct error *error)
{
    const char *subject = evlist->cpu->under_hypervisor ? "this virtual PMU" : "this PMU";
    if (evlist->pmu->selftest.disabled && (unsupported_bits & (EVTSEL_CMASK | EVTSEL_INV | EVTSEL_EDGE)))
        subject = "after its self-test, this PMU";
    const struct evtsel_field *field = evtsel_get_fields(cpu_is_amd_or_hygon(evlist->cpu));
    while (field->name && !(evtsel_get_field_mask(field) & unsupported_bits))
        field++;
    if (!field->name)
        error_format_message(error, "%s has no event-select bit %u", subject, find_first_bit(unsupported_bits));
    else if (unsupported_bits & field->low_mask)
        error_format_message(error, "%s does not support the field %s", subject, field->name);
    else
        error_format_message(error, "the field %s is too wide: %s has %u bits for it", field->name, subject,
                             count_set_bits(field->low_mask));
}

static void report_unavailable_counters(const struct pmu *pmu, const struct hw_event *event, struct error *error)
{
    char buffer[COUNTER_SET_STRING_SIZE];
    uint64_t present = event->counter_mask & pmu->caps.enumerated;
    const char *state = "not counting";
    if (present & pmu->selftest.disabled)
        state = "disabled by the self-test";
    else if (present & pmu->state.starved)
        state = "in use by the hypervisor's host, usually for its NMI watchdog";
    else if (present & pmu->state.reserved)
        state = "in use by firmware or the CPU";

    if (!event->counter_mask)
        error_format_message(error, "no core counter of this CPU can count it");
    else if (!present)
        error_format_message(error, "it needs counter %s, which this PMU lacks",
                             format_counter_set(event->counter_mask, buffer));
    else if (!(present & pmu->state.usable))
        error_format_message(error, "it needs counter %s, which is %s", format_counter_set(present, buffer), state);
    else if (pmu_is_event_disabled(pmu, event->config))
        error_format_message(error, "this event failed the self-test");
    else if (pmu->state.merge_needs_third_counter && count_set_bits(pmu->state.usable) < pmu_get_event_cost(pmu, true))
        error_format_message(error, "it needs 3 counters under a hypervisor, and the host has %u free",
                             count_set_bits(pmu->state.usable));
    else
        error_format_message(error, "it needs an even counter and the next, and no such pair works");
}

static void report_invalid_event(const struct evlist *evlist, const struct hw_event *event, struct error *error)
{
    const struct pmu *pmu = evlist->pmu;
    if (event->flags & EVENT_PEBS_ONLY)
        error_format_message(error, "this event counts only with PEBS sampling, which pmuboot does not do");
    else if (event->flags & EVENT_NEEDS_EXTRA_VALUE)
        error_format_message(
            error, "this event needs a value for its extra MSR: use a name that has one, or cpu/...,%s=VALUE/",
            extra_reg_get_term_name(event->extra_reg.msr));
    else if (!pmu->state.usable)
        error_format_message(error, "%s", pmu_get_unavailable_reason(evlist->cpu, pmu));
    else if (event->rings == RINGS_USER && evlist->active_rings == RINGS_KERNEL)
        error_format_message(error,
                             "it counts user mode only, and the code runs in ring 0: add --ring 3, or drop the u");
    else if (event->rings == RINGS_KERNEL && evlist->active_rings == RINGS_USER)
        error_format_message(error, "it counts ring 0 only, and the code runs in ring 3: use --ring 0, or drop the k");
    else if (event->config & ~pmu->caps.config_bits)
        report_unsupported_bits(evlist, event->config & ~pmu->caps.config_bits, error);
    else
        report_unavailable_counters(pmu, event, error);
}

bool validate_event(const struct evlist *evlist, const struct hw_event *event, struct error *error)
{
    const struct pmu *pmu = evlist->pmu;
    if (event->source != SOURCE_COUNTER)
        return true;
    if (!(event->flags & (EVENT_PEBS_ONLY | EVENT_NEEDS_EXTRA_VALUE)) && (event->rings & evlist->active_rings) &&
        !(event->config & ~pmu->caps.config_bits) && get_event_constraint(pmu, event))
        return true;
    if (error)
        report_invalid_event(evlist, event, error);
    return false;
}

bool validate_parsed_metric(const struct evlist *evlist, const struct parsed_metric *parsed, struct error *error)
{
    for (size_t i = 0; i < parsed->event_count; i++)
        if (!validate_event(evlist, &parsed->events[i], error))
            return false;
    return true;
}
