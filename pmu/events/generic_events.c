#include "pmu/events/generic_events.h"

#include "lib/text/string_utils.h"
#include "pmu/events/arch_events.h"
#include "pmu/events/encode.h"
#include "pmu/events/evtsel.h"

enum { NOT_ARCHITECTURAL = -1 };
enum amd_generation { BEFORE_ZEN, FROM_ZEN1, FROM_ZEN4, AMD_GENERATION_COUNT };

/* The encodings are perf's. */
static const struct generic_event {
    const char *name, *aliases, *unit;
    int arch_event;
    unsigned fixed_counter; /* Its fixed counter, or 0. */
    uint64_t intel_config;  /* 0 for the architectural event's config. */
    uint64_t amd_configs[AMD_GENERATION_COUNT];
} generic_events[GENERIC_EVENT_COUNT] = {
    [GENERIC_TSC] = { "tsc", "", "ticks", NOT_ARCHITECTURAL, 0, 0, {} },
    { "cycles", "cpu-cycles", "core cycles", ARCH_CORE_CYCLES, FIXED_CORE_CYCLES, 0, { 0x76, 0x76, 0x76 } },
    { "instructions", "", nullptr, ARCH_INSTRUCTIONS, FIXED_INSTRUCTIONS, 0, { 0xc0, 0xc0, 0xc0 } },
    /* The architectural reference-cycles event has a different rate on many cores, so it is no substitute. */
    { "ref-cycles", "", "ref cycles", NOT_ARCHITECTURAL, FIXED_REFERENCE_CYCLES, 0x300, { 0, 0, 0x100000120 } },
    { "branches", "branch-instructions branch-loads", nullptr, ARCH_BRANCHES, 0, 0, { 0xc2, 0xc2, 0xc2 } },
    { "branch-misses", "branch-load-misses", nullptr, ARCH_BRANCH_MISSES, 0, 0, { 0xc3, 0xc3, 0xc3 } },
    { "cache-references", "", nullptr, ARCH_LLC_REFERENCES, 0, 0, { 0x077d, 0xff60, 0xff60 } },
    { "cache-misses", "", nullptr, ARCH_LLC_MISSES, 0, 0, { 0x077e, 0x0964, 0x0964 } },
    { "bus-cycles", "", nullptr, ARCH_REFERENCE_CYCLES, 0, 0, {} },
    { "slots", "topdown-slots", nullptr, ARCH_TOPDOWN_SLOTS, FIXED_SLOTS, 0x01a4, {} },
    [GENERIC_ESTIMATE] = { "cycles-estimated", "", "core cycles", NOT_ARCHITECTURAL, 0, 0, {} },
};

const char *get_generic_event_name(size_t index)
{
    return generic_events[index].name;
}

static enum amd_generation get_amd_generation(const struct evlist *evlist)
{
    if (!cpu_is_zen(evlist->cpu))
        return BEFORE_ZEN;
    return evlist->cpu->family < CPU_FAMILY_ZEN3 || cpu_is_zen3(evlist->cpu) ? FROM_ZEN1 : FROM_ZEN4;
}

static struct event_encoding get_intel_encoding(const struct evlist *evlist, const struct generic_event *generic)
{
    const struct pmu *pmu = evlist->pmu;
    int index = generic->arch_event;
    struct event_encoding encoding = { .config = generic->intel_config };
    if (!encoding.config) {
        encoding.config = architectural_configs[index];
        encoding.errata = evlist->table ? evlist->table->architectural_errata[index] : 0;
    }
    /* Without a PMU, assume that every event exists, so that its encoding can still be listed. */
    bool unknown = pmu->caps.kind == PMU_ABSENT;
    if (index != NOT_ARCHITECTURAL && (unknown || (pmu->caps.architectural_events & BIT(index))))
        encoding.general_mask = UINT16_MAX;
    if (generic->fixed_counter && (unknown || (pmu->caps.enumerated & BIT(generic->fixed_counter))))
        encoding.fixed_mask = (uint16_t)BIT(generic->fixed_counter - FIRST_FIXED_COUNTER);
    return encoding;
}

bool encode_generic_event(const struct evlist *evlist, size_t index, struct parsed_metric *parsed)
{
    const struct generic_event *generic = &generic_events[index];
    struct hw_event *event = init_single_event_metric(parsed, generic->unit);
    if (index == GENERIC_TSC || index == GENERIC_ESTIMATE) {
        event->source = index == GENERIC_TSC ? SOURCE_TSC : SOURCE_ESTIMATE;
        return index == GENERIC_TSC || !evlist->cpu->emulated;
    }
    struct event_encoding encoding;
    if (cpu_is_amd_or_hygon(evlist->cpu)) {
        encoding = (struct event_encoding){ .config = generic->amd_configs[get_amd_generation(evlist)] };
        encoding.general_mask = encoding.config ? UINT16_MAX : 0;
    } else {
        encoding = get_intel_encoding(evlist, generic);
    }
    encoding.general_mask_no_smt = encoding.general_mask;
    encode_table_event(evlist, &encoding, event);
    return event->counter_mask != 0;
}

enum lookup_result lookup_generic_event(const struct evlist *evlist, const char *name, struct parsed_metric *parsed,
                                        struct error *error)
{
    for (size_t i = 0; i < ARRAY_LENGTH(generic_events); i++) {
        if (!string_equals_nocase(name, generic_events[i].name) &&
            string_find_token(generic_events[i].aliases, name) < 0)
            continue;
        if (encode_generic_event(evlist, i, parsed))
            return LOOKUP_FOUND;
        return lookup_fail(error, "this %s has no such event",
                           evlist->cpu->emulated           ? "emulated CPU"
                           : evlist->cpu->under_hypervisor ? "virtual CPU"
                                                           : "CPU");
    }
    return LOOKUP_UNKNOWN;
}
