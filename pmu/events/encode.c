#include "pmu/events/encode.h"

#include "pmu/events/arch_events.h"
#include "pmu/events/constraints.h"
#include "pmu/events/evtsel.h"
#include "pmu/events/table.h"

/* The extra_reg of each event select, for a CPU whose table does not list it. */
static const struct {
    uint16_t select, msr;
} default_extra_regs[] = {
    { 0x01b7, MSR_OFFCORE_RSP_0 }, { 0x01bb, MSR_OFFCORE_RSP_1 }, { 0x02b7, MSR_OFFCORE_RSP_1 },
    { 0x012a, MSR_OFFCORE_RSP_0 }, { 0x012b, MSR_OFFCORE_RSP_1 }, { 0x01cd, MSR_PEBS_LD_LAT },
};

const char *extra_reg_get_term_name(unsigned msr)
{
    if (msr == MSR_PEBS_LD_LAT)
        return "ldlat";
    return msr == MSR_PEBS_FRONTEND ? "frontend" : "offcore_rsp";
}

void encode_table_event(const struct evlist *evlist, const struct event_encoding *encoding, struct hw_event *event)
{
    bool without_smt = evlist->pmu->caps.enumerated & GENERAL_COUNTERS & ~(uint64_t)FIRST_FOUR_COUNTERS;
    *event = (struct hw_event){
        .rings = RINGS_ALL,
        .config = encoding->config,
        .counter_mask = (without_smt ? encoding->general_mask_no_smt : encoding->general_mask) |
                        make_bit_field(FIXED_COUNTERS, encoding->fixed_mask),
        .extra_reg = encoding->extra_reg,
        .extra_value = encoding->extra_value,
        .flags = encoding->flags,
        .errata = event_table_get_errata(encoding->errata),
    };
    apply_event_constraints(evlist->cpu, evlist->pmu, event);
}

/* The table entries that match a raw event. */
struct event_table_match {
    const struct event_encoding *exact;       /* Same config, and same extra_value if the raw event has one. */
    const struct event_encoding *same_evtsel; /* Same event code and unit mask. */
    unsigned extra_reg_index;                 /* Index among the extra_reg MSRs of same_evtsel. */
    struct event_encoding evtsel_constraint, code_constraint; /* Intersections of the matches' counter masks. */
};

/* Intersects the counter masks; keeps `constraint` if the result would be empty. */
static void intersect_counter_masks(struct event_encoding *constraint, const struct event_encoding *other)
{
    if (!constraint->general_mask) {
        constraint->general_mask = other->general_mask;
        constraint->general_mask_no_smt = other->general_mask_no_smt;
    } else if (constraint->general_mask & other->general_mask) {
        constraint->general_mask &= other->general_mask;
        constraint->general_mask_no_smt &= other->general_mask_no_smt;
    }
}

static bool is_better_match(const struct event_encoding *encoding, const struct event_encoding *best)
{
    return !best || (best->flags & ~encoding->flags & (EVENT_PEBS_ONLY | EVENT_NEEDS_EXTRA_VALUE));
}

static struct event_table_match find_table_match(const struct evlist *evlist, const struct raw_event *raw)
{
    const struct evtsel_field *fields = evtsel_get_fields(cpu_is_amd_or_hygon(evlist->cpu));
    uint64_t code_bits = evtsel_get_field_mask(&fields[EVTSEL_FIELD_EVENT]);
    uint64_t select = code_bits | evtsel_get_field_mask(&fields[EVTSEL_FIELD_UMASK]);
    struct event_table_match match = {};
    for (size_t i = 0; i < event_table_get_size(evlist->table); i++) {
        const struct event_encoding *row = event_table_get_event(evlist->table, i).encoding;
        if (row->fixed_mask || (row->flags & EVENT_AMD_L3))
            continue;
        if (!((row->config ^ raw->config) & code_bits))
            intersect_counter_masks(&match.code_constraint, row);
        for (unsigned reg_index = 0; reg_index < MAX(row->extra_reg.msr_count, 1U); reg_index++) {
            if ((extra_reg_get_config(row->extra_reg, row->config, reg_index) ^ raw->config) & select)
                continue;
            intersect_counter_masks(&match.evtsel_constraint, row);
            if (is_better_match(row, match.same_evtsel)) {
                match.same_evtsel = row;
                match.extra_reg_index = reg_index;
            }
        }
        if (row->config == raw->config && raw->has_extra_value == (row->extra_reg.msr != 0) &&
            row->extra_value == raw->extra_value && is_better_match(row, match.exact))
            match.exact = row;
    }
    return match;
}

static struct extra_reg select_extra_reg(const struct event_table_match *match, const struct raw_event *raw)
{
    if (match->same_evtsel) {
        /* An Atom's two offcore registers accept different values, so its unit mask fixes the register. */
        struct extra_reg extra_reg = match->same_evtsel->extra_reg;
        bool allows_any_reg = !match->extra_reg_index && !(extra_reg.config_step & EVTSEL_UMASK);
        return allows_any_reg ? extra_reg
                              : (struct extra_reg){ (uint16_t)(extra_reg.msr + match->extra_reg_index), 1, 0 };
    }
    for (size_t i = 0; raw->has_extra_value && i < ARRAY_LENGTH(default_extra_regs); i++)
        if (default_extra_regs[i].select == (uint16_t)raw->config)
            return (struct extra_reg){ default_extra_regs[i].msr, 1, 0 };
    return (struct extra_reg){ raw->extra_msr, raw->extra_msr != 0, 0 };
}

static struct event_encoding infer_encoding(const struct evlist *evlist, const struct raw_event *raw)
{
    struct event_table_match match = find_table_match(evlist, raw);
    if (match.exact)
        return *match.exact;
    struct event_encoding encoding = match.same_evtsel ? match.evtsel_constraint : match.code_constraint;
    /* On Intel, only the first four counters support every event. */
    if (!encoding.general_mask) {
        bool is_restricted = evlist->table && evlist->cpu->vendor == VENDOR_INTEL;
        encoding.general_mask = encoding.general_mask_no_smt = is_restricted ? FIRST_FOUR_COUNTERS : UINT16_MAX;
    }
    encoding.config = raw->config;
    encoding.extra_reg = select_extra_reg(&match, raw);
    encoding.extra_value = raw->extra_value;
    encoding.flags = extra_reg_get_flags(encoding.extra_reg.msr);
    if (match.same_evtsel) {
        encoding.flags |= match.same_evtsel->flags & (EVENT_EXCLUSIVE | EVENT_PEBS_ONLY);
        encoding.errata = match.same_evtsel->errata;
    }
    if (encoding.extra_reg.msr && !raw->has_extra_value)
        encoding.flags |= EVENT_NEEDS_EXTRA_VALUE;
    return encoding;
}

/* The fixed counters have no edge, invert or counter mask. */
static bool encode_fixed_event(const struct evlist *evlist, uint64_t config, struct hw_event *event,
                               struct error *error)
{
    uint64_t umask = get_bit_field(EVTSEL_UMASK, config);
    if (!umask || umask > count_set_bits(FIXED_COUNTERS) || (config & ~(EVTSEL_UMASK | EVTSEL_ANY)))
        return error_set(error, "event 0 with unit mask N selects fixed counter N-1, and accepts no other field");
    encode_table_event(evlist, &(struct event_encoding){ .config = config, .fixed_mask = (uint16_t)BIT(umask - 1) },
                       event);
    return true;
}

bool encode_raw_event(const struct evlist *evlist, const struct raw_event *raw, struct hw_event *event,
                      struct error *error)
{
    bool is_intel = evlist->cpu->vendor == VENDOR_INTEL;
    if (!is_intel && raw->has_extra_value)
        return error_set(error, "only Intel's events take the value of an extra MSR");
    if (is_intel && !(raw->config & EVTSEL_EVENT) && !raw->has_extra_value)
        return encode_fixed_event(evlist, raw->config, event, error);

    struct event_encoding encoding = infer_encoding(evlist, raw);
    if (raw->has_extra_value && !encoding.extra_reg.msr)
        return error_set(error, "this event takes no value for an extra MSR");
    if (raw->extra_msr && raw->extra_msr != encoding.extra_reg.msr)
        return error_set(error, "this event reads MSR %#x, not %#x", encoding.extra_reg.msr, raw->extra_msr);
    if (is_intel && (raw->config & ~EVTSEL_ANY) == EVENT_INSTRUCTIONS)
        encoding.fixed_mask = BIT(FIXED_INSTRUCTIONS - FIRST_FIXED_COUNTER);
    if (is_intel && (raw->config & ~EVTSEL_ANY) == INTEL_EVENT_CORE_CYCLES)
        encoding.fixed_mask = BIT(FIXED_CORE_CYCLES - FIRST_FIXED_COUNTER);
    encode_table_event(evlist, &encoding, event);
    return true;
}

struct raw_event event_get_raw_config(const struct hw_event *event)
{
    bool has_value = event->extra_reg.msr && !(event->flags & EVENT_NEEDS_EXTRA_VALUE);
    return (struct raw_event){ event->config, has_value, event->extra_value, 0 };
}

bool pin_event_to_counter(struct hw_event *event, uint64_t counter, struct error *error)
{
    if (counter >= COUNTER_INDEX_COUNT || !(event->counter_mask & BIT(counter)))
        return error_set(error, "counter %llu cannot count this event", (unsigned long long)counter);
    event->counter_mask = BIT(counter);
    return true;
}
