/* Converts an event's JSON object to its encoding. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text/string_utils.h"
#include "pmu/events/evtsel.h"
#include "pmu/events/l3_events.h"
#include "tools/eventgen/eventgen.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_."

enum { PEBS_REQUIRED = 2, LIST_MAX = 16 };

static const struct evtsel_field direct_fields[] = {
    { "CounterMask", EVTSEL_CMASK, 0 },   { "Invert", EVTSEL_INV, 0 },   { "EdgeDetect", EVTSEL_EDGE, 0 },
    { "AnyThread", EVTSEL_ANY, 0 },       { "Equal", EVTSEL_EQ, 0 },     { "EnAllSlices", L3_EN_ALL_SLICES, 0 },
    { "EnAllCores", L3_EN_ALL_CORES, 0 }, { "SliceId", L3_SLICE_ID, 0 }, { "ThreadMask", L3_THREAD_MASK, 0 },
};

static const char other_keys[] = "EventName EventCode UMask Counter MSRIndex MSRValue PEBS Errata Unit "
                                 "SampleAfterValue Deprecated Data_LA";

static const char *get_json_string(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

[[noreturn]] static void reject_json_key(const json_t *object, const char *key)
{
    errx(1, "%s: cannot use %s \"%s\"", get_json_string(object, "EventName"), key, get_json_string(object, key));
}

/* Parses a list such as "1" or "0xB7, 0xBB". For a missing key, returns 0 and sets numbers[0] to 0. */
static unsigned parse_json_numbers(const json_t *object, const char *key, uint64_t numbers[LIST_MAX])
{
    unsigned count = 0;
    numbers[0] = 0;
    for (const char *cursor = get_json_string(object, key); *cursor; cursor += strspn(cursor, ", ")) {
        char *end;
        if (count == LIST_MAX)
            reject_json_key(object, key);
        numbers[count++] = strtoull(cursor, &end, string_has_prefix(cursor, "0x") ? 16 : 10);
        if (end == cursor)
            reject_json_key(object, key);
        cursor = end;
    }
    return count;
}

static uint64_t parse_json_number(const json_t *object, const char *key)
{
    uint64_t numbers[LIST_MAX];
    parse_json_numbers(object, key, numbers);
    return numbers[0];
}

static void check_keys(const json_t *object)
{
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        bool known = string_find_token(other_keys, key) >= 0 || string_matches_glob("*Descript*", key) ||
                     string_has_prefix(key, "RetirementLatency");
        for (size_t i = 0; i < ARRAY_LENGTH(direct_fields); i++)
            known |= strcmp(key, direct_fields[i].name) == 0;
        if (!known)
            reject_json_key(object, key);
    }
}

static void set_field_from_json(const json_t *object, const char *key, const struct evtsel_field *field,
                                uint64_t *config)
{
    if (!evtsel_set_field(field, parse_json_number(object, key), config))
        reject_json_key(object, key);
}

/* The oldest files number fixed counters from 1 and omit the unit mask, so the index is derived from the name. */
static unsigned get_fixed_counter_index(const json_t *object)
{
    const char *name = get_json_string(object, "EventName");
    uint64_t umask = parse_json_number(object, "UMask");
    if (umask > LIST_MAX)
        reject_json_key(object, "UMask");
    if (umask)
        return (unsigned)umask - 1;
    if (string_has_prefix(name, "INST_RETIRED."))
        return 0;
    if (!string_has_prefix(name, "CPU_CLK_UNHALTED."))
        reject_json_key(object, "Counter");
    return string_has_prefix(name, "CPU_CLK_UNHALTED.REF") ? 2 : 1;
}

static void read_counters(const json_t *object, struct event_encoding *encoding)
{
    /* Instructions and core cycles are architectural events too, so any general counter can count them. */
    static const enum architectural_event equivalents[] = { ARCH_INSTRUCTIONS, ARCH_CORE_CYCLES };
    if (string_has_prefix(get_json_string(object, "Counter"), "Fixed counter")) {
        unsigned index = get_fixed_counter_index(object);
        bool has_equivalent = index < ARRAY_LENGTH(equivalents);
        encoding->fixed_mask = (uint16_t)BIT(index);
        encoding->general_mask = has_equivalent ? UINT16_MAX : 0;
        encoding->config &= EVTSEL_ANY;
        encoding->config |= has_equivalent ? architectural_configs[equivalents[index]] : FIXED_COUNTER_CONFIG(index);
        return;
    }
    uint64_t counters[LIST_MAX];
    unsigned count = parse_json_numbers(object, "Counter", counters);
    encoding->general_mask = count ? 0 : UINT16_MAX;
    for (unsigned i = 0; i < count; i++) {
        if (counters[i] >= LIST_MAX)
            reject_json_key(object, "Counter");
        encoding->general_mask |= (uint16_t)BIT(counters[i]);
    }
}

/* Big cores list an event code for each offcore register. Atoms and OMRs use the unit mask, of which Linux's files
 * keep only the first, even for an event that is confined to the second register. */
static void read_extra_reg(const json_t *object, struct event_encoding *encoding)
{
    uint64_t msrs[LIST_MAX];
    uint64_t codes[LIST_MAX];
    unsigned count = parse_json_numbers(object, "MSRIndex", msrs);
    if (!msrs[0])
        return;
    bool known = msrs[0] == MSR_OFFCORE_RSP_0 || msrs[0] == MSR_OFFCORE_RSP_1 || msrs[0] == MSR_OMR_0 ||
                 msrs[0] == MSR_PEBS_LD_LAT || msrs[0] == MSR_PEBS_FRONTEND;
    if (!known || msrs[count - 1] != msrs[0] + count - 1)
        reject_json_key(object, "MSRIndex");
    uint64_t step =
        parse_json_numbers(object, "EventCode", codes) > 1 ? codes[1] - codes[0] : make_bit_field(EVTSEL_UMASK, 1);
    if (msrs[0] == MSR_OFFCORE_RSP_1 && parse_json_number(object, "UMask") == 1)
        encoding->config += step;
    encoding->extra_reg = (struct extra_reg){ (uint16_t)msrs[0], (uint16_t)count, count > 1 ? (uint16_t)step : 0 };
    encoding->extra_value = parse_json_number(object, "MSRValue");
}

struct eventgen_event read_json_event(const json_t *object, const char *directory, bool is_amd)
{
    struct eventgen_event event = { .name = get_json_string(object, "EventName"),
                                    .errata = get_json_string(object, "Errata") };
    struct event_encoding *encoding = &event.encoding;
    check_keys(object);
    if (!*event.name || event.name[strspn(event.name, NAME_CHARACTERS)] || strlen(event.name) >= EVENT_NAME_SIZE)
        reject_json_key(object, "EventName");
    if (event.errata[strspn(event.errata, NAME_CHARACTERS ", ")])
        reject_json_key(object, "Errata");

    set_field_from_json(object, "EventCode", &evtsel_get_fields(is_amd)[EVTSEL_FIELD_EVENT], &encoding->config);
    set_field_from_json(object, "UMask", &evtsel_get_fields(is_amd)[EVTSEL_FIELD_UMASK], &encoding->config);
    for (size_t i = 0; i < ARRAY_LENGTH(direct_fields); i++)
        if (json_object_get(object, direct_fields[i].name))
            set_field_from_json(object, direct_fields[i].name, &direct_fields[i], &encoding->config);
    read_counters(object, encoding);
    read_extra_reg(object, encoding);
    if (parse_json_number(object, "PEBS") == PEBS_REQUIRED)
        encoding->flags |= EVENT_PEBS_ONLY;
    if (strcmp(get_json_string(object, "Unit"), "L3PMC") == 0)
        encoding->flags |= EVENT_AMD_L3;
    encoding->general_mask_no_smt = encoding->general_mask;
    apply_event_overrides(&event, directory);
    return event;
}
