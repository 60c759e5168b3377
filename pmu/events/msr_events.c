#include "pmu/events/msr_events.h"

#include "lib/text/number.h"
#include "lib/text/string_utils.h"
#include "pmu/events/l3_events.h"

enum { NAME_ENERGY_PACKAGE = ENERGY_PACKAGE, NAME_ENERGY_CORES = ENERGY_CORES, NAME_APERF, NAME_MPERF };
const char *const msr_event_names[MSR_EVENT_NAME_COUNT] = { "energy-pkg", "energy-cores", "aperf", "mperf" };

enum {
    L3_COUNTER_COUNT = 6,
    CLOCK_SAMPLE_MICROSECONDS = 200,
    ENERGY_SAMPLE_MICROSECONDS = 40000, /* The energy MSRs are updated about once a millisecond. */
};

/* Parses "msr_611", "msr_0x611" or "msr_611h", and advances *cursor. */
static bool parse_msr_address(const char **cursor, uint32_t *address)
{
    uint64_t number;
    if (!string_skip_prefix(cursor, "msr_"))
        return false;
    string_skip_prefix(cursor, "0x");
    if (!number_scan_digits(cursor, 16, &number) || number > UINT32_MAX)
        return false;
    string_skip_prefix(cursor, "h");
    *address = (uint32_t)number;
    return true;
}

bool parse_msr_write(const char **cursor, uint32_t *address, uint64_t *value)
{
    if (!parse_msr_address(cursor, address) || !string_skip_prefix(cursor, "="))
        return false;
    return number_scan_c_integer(cursor, value) && (!**cursor || string_skip_prefix(cursor, "."));
}

static enum lookup_result init_msr_metric(struct parsed_metric *parsed, const char *unit, struct msr_event msr_event)
{
    struct hw_event *event = init_single_event_metric(parsed, unit);
    event->source = SOURCE_MSR;
    event->msr_event = msr_event;
    return LOOKUP_FOUND;
}

static enum lookup_result lookup_named_msr_event(const struct pmu *pmu, size_t index, struct parsed_metric *parsed,
                                                 struct error *error)
{
    if (index >= NAME_APERF && pmu->state.clocks.present)
        return init_msr_metric(parsed, index == NAME_APERF ? "core cycles" : "ref cycles",
                               (struct msr_event){ .msr = index == NAME_APERF ? IA32_APERF : IA32_MPERF,
                                                   .width = 64,
                                                   .scale = pmu->state.clocks.multiplier,
                                                   .target_microseconds = CLOCK_SAMPLE_MICROSECONDS });
    if (index < NAME_APERF && pmu->state.sensors.energy_msrs[index])
        return init_msr_metric(parsed, "nJ",
                               (struct msr_event){ .msr = pmu->state.sensors.energy_msrs[index],
                                                   .width = ENERGY_WIDTH,
                                                   .scale = pmu->state.sensors.joules_per_unit * 1e9,
                                                   .target_microseconds = ENERGY_SAMPLE_MICROSECONDS,
                                                   .low_resolution = true });
    return lookup_fail(
        error,
        "its MSR cannot be read here: it requires ring 0, a CPU that implements it, and no hypervisor that hides it");
}

enum lookup_result lookup_msr_event(const struct evlist *evlist, const char *name,
                                    const struct event_encoding *l3_encoding, struct parsed_metric *parsed,
                                    struct error *error)
{
    if (l3_encoding && !evlist->pmu->state.has_l3)
        return lookup_fail(error, "%s", get_l3_unavailable_reason(evlist->cpu));
    if (l3_encoding) {
        init_msr_metric(parsed, nullptr, encode_l3_event(evlist->cpu, l3_encoding->config, 0));
        parsed->events[0].msr_counter_count = L3_COUNTER_COUNT;
        return LOOKUP_FOUND;
    }
    for (size_t i = 0; i < MSR_EVENT_NAME_COUNT; i++)
        if (string_equals_nocase(name, msr_event_names[i]))
            return lookup_named_msr_event(evlist->pmu, i, parsed, error);
    uint32_t address;
    if (!parse_msr_address(&name, &address) || *name)
        return LOOKUP_UNKNOWN;
    return init_msr_metric(parsed, nullptr, (struct msr_event){ .msr = address, .width = 64, .scale = 1 });
}

bool msr_event_add_writes(struct parsed_metric *parsed, const char *writes, struct error *error)
{
    enum { WRITES_MAX = 10 };
    const char *cursor = writes;
    uint32_t address;
    uint64_t value;
    for (unsigned count = 0; *cursor; count++)
        if (count == WRITES_MAX || !parse_msr_write(&cursor, &address, &value))
            return error_set(error, "'%.80s' is not a dot-separated list of at most %d writes such as msr_0x700=0x1",
                             writes, WRITES_MAX);
    if (parsed->events[0].source != SOURCE_MSR)
        return error_set(error, "the writes need an MSR to read after them, such as msr_0x706");
    parsed->events[0].msr_event.writes = writes;
    return true;
}
