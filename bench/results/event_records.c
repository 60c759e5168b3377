#include "bench/results/event_records.h"

#include <stdio.h>
#include <string.h>

#include "bench/platform/platform.h"
#include "lib/text/string_utils.h"
#include "pmu/drivers/counter_msrs.h"
#include "pmu/events/evtsel.h"
#include "pmu/events/lookup.h"
#include "pmu/events/parse_events.h"
#include "pmu/events/validate.h"

/* In perf's syntax, so that it can be pasted between "cpu/" and "/". */
static void add_select_fields(struct record *record, const struct cpu_identity *cpu, uint64_t config)
{
    char string[EVENT_SPEC_SIZE] = "";
    const struct evtsel_field *first = evtsel_get_fields(cpu_is_amd_or_hygon(cpu));
    for (const struct evtsel_field *field = first; field->name; field++) {
        unsigned value = (unsigned)evtsel_get_field(field, config);
        if (field <= first + EVTSEL_FIELD_UMASK)
            string_append_format(string, sizeof string, "%s%s=0x%02x", *string ? "," : "", field->name, value);
        else if (value)
            string_append_format(string, sizeof string, ",%s=%u", field->name, value);
    }
    record_add_string(record, "fields", string);
}

static void add_extra_reg(struct record *record, uint32_t msr, uint64_t value)
{
    if (msr) {
        record_add_hex(record, "msr", msr);
        record_add_hex(record, "msr_value", value);
    }
}

static void add_msr_event(struct record *record, const struct msr_event *msr_event)
{
    record_add_hex(record, "reads", msr_event->msr);
    add_extra_reg(record, msr_event->control_msr, msr_event->control);
}

static void add_hw_event(struct record *record, const struct evlist *evlist, const struct hw_event *event)
{
    char counter_names[COUNTER_SET_STRING_SIZE];
    uint64_t present = event->counter_mask & evlist->pmu->caps.enumerated;
    record_add_hex(record, "config", event->config);
    record_add_string(record, "counters", format_counter_set(present ? present : event->counter_mask, counter_names));
    add_extra_reg(record, event->extra_reg.msr, event->extra_value);
    add_select_fields(record, evlist->cpu, event->config);
    if (event->counter_mask & GENERAL_COUNTERS)
        record_add_hex(
            record, "select",
            counter_encode_control(&(struct counter_config){ .config = event->config, .rings = event->rings }));
    if (event->merged)
        record_add_boolean(record, "merged", true);
    if (event->flags & EVENT_EXCLUSIVE)
        record_add_boolean(record, "alone", true);
    if (event->flags & EVENT_PEBS_ONLY)
        record_add_boolean(record, "pebs_only", true);
    record_add_string(record, "errata", event->errata);
}

void list_parsed_metric(const struct evlist *evlist, const char *name, const struct parsed_metric *parsed,
                        struct event_sink sink)
{
    for (size_t i = 0; i < parsed->event_count; i++) {
        const struct hw_event *event = &parsed->events[i];
        struct record record;
        struct error cause;
        init_record(&record, "event");
        record_add_string(&record, "name", name);
        if (event->source == SOURCE_COUNTER)
            add_hw_event(&record, evlist, event);
        else if (event->source == SOURCE_MSR)
            add_msr_event(&record, &event->msr_event);
        if (parsed->event_count > 1)
            record_add_real(&record, "numerator", parsed->formula.numerator[i]);
        if (parsed->formula.is_ratio)
            record_add_real(&record, "denominator", parsed->formula.denominator[i]);
        record_add_string(&record, "unit", parsed->unit);
        /* Without any usable counter, a single note covers every event. */
        if (evlist->pmu->state.usable && !validate_event(evlist, event, &cause))
            record_add_string(&record, "problem", cause.message);
        sink.write(sink.context, &record);
    }
}

bool list_matching_events(const struct evlist *evlist, const char *pattern, struct event_sink sink, struct error *error)
{
    char glob[EVENT_SPEC_SIZE];
    pattern = pattern ? pattern : "*";
    (void)snprintf(glob, sizeof glob, pattern[strcspn(pattern, "*?")] ? "%s" : "*%s*", pattern);
    bool listed = false;
    struct error first_cause = {};
    const char *name;
    for (size_t i = 0; (name = get_event_name(evlist, i)) && !platform_is_cancelled(); i++) {
        struct parsed_metric parsed;
        struct error cause = {};
        if (!string_matches_glob(glob, name))
            continue;
        if (lookup_event_or_metric(evlist, name, &parsed, &cause) == LOOKUP_FOUND) {
            list_parsed_metric(evlist, name, &parsed, sink);
            listed = true;
        } else if (!*first_cause.message) {
            first_cause = cause;
        }
    }
    if (!listed && *first_cause.message)
        return error_set(error, "no event of this CPU matches %.80s: %.400s", pattern, first_cause.message);
    return listed || error_set(error, "no event of this CPU matches %s", pattern);
}

static void write_to_log(void *log, const struct record *record)
{
    log_write(log, record);
}

bool list_events(struct session *session, const char *pattern, struct error *error)
{
    const struct core *core = session_get_core(session, platform_get_boot_cpu(), error);
    if (!core)
        return false;
    struct evlist evlist = create_evlist(&core->cpu, &core->pmu, RINGS_ALL);
    const char *notes[] = { get_missing_table_message(&evlist), pmu_get_unavailable_reason(&core->cpu, &core->pmu) };
    for (size_t i = 0; i < ARRAY_LENGTH(notes); i++)
        if (notes[i])
            log_note(&session->log, "%s", notes[i]);
    return list_matching_events(&evlist, pattern, (struct event_sink){ write_to_log, &session->log }, error);
}

static void add_counter_config(struct record *record, const struct counter_config *config)
{
    char name[COUNTER_NAME_SIZE];
    record_add_string(record, "counter", format_counter_name(config->counter, name));
    record_add_hex(record, "config", config->config);
    add_extra_reg(record, config->extra_msr, config->extra_value);
    if (!counter_is_fixed(config->counter))
        record_add_hex(record, "select", counter_encode_control(config));
    if (config->merged)
        record_add_boolean(record, "merged", true);
}

static bool add_counter_assignment(struct record *record, const struct pass *pass, size_t event_index)
{
    for (size_t i = 0; i < pass->counter_count; i++)
        if (pass->counters[i].event_index == event_index)
            return add_counter_config(record, &pass->counters[i]), true;
    for (size_t i = 0; i < pass->msr_event_count; i++)
        if (pass->msr_events[i].event_index == event_index)
            return add_msr_event(record, &pass->msr_events[i]), true;
    return false;
}

void list_schedule(struct session *session, const struct evlist *evlist, const struct event_schedule *schedule)
{
    const struct metric *end = evlist->metrics + evlist->metric_count;
    for (const struct metric *metric = evlist->metrics; metric < end; metric++) {
        for (size_t i = 0; i < metric->event_count; i++) {
            struct record record;
            init_record(&record, "event");
            record_add_string(&record, "name", metric->name);
            size_t pass = 0;
            while (pass < schedule->pass_count &&
                   !add_counter_assignment(&record, &schedule->passes[pass], metric->event_indices[i]))
                pass++;
            if (pass == schedule->pass_count)
                continue;
            record_add_count(&record, "pass", pass + 1);
            log_write(&session->log, &record);
        }
    }
}
