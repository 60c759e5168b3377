#include <string.h>

#include "bench/results/memory_node.h"
#include "bench/studies/study.h"
#include "lib/log/packed_points.h"

static void add_point_value(struct record *record, const struct sweep_context *context, const struct curve_point *point,
                            const char *rate_unit)
{
    bool ticks = strcmp(context->clock_event, "tsc") == 0;
    if (rate_unit) {
        record_add_real(record, "value", 1 / point->time);
        record_add_formatted(record, "unit", "%s/%s", rate_unit, ticks ? "tick" : "cycle");
        if (!sweep_is_emulated(context))
            record_add_real(record, "per_ns", 1 / point->nanoseconds);
    } else {
        record_add_real(record, "value", point->time);
        record_add_string(record, "unit", ticks ? "ticks" : "cycles");
        if (context->run->session->tsc_hz && !sweep_is_emulated(context))
            record_add_real(record, "ns", point->nanoseconds);
    }
    record_add_string(record, "event", context->clock_event);
}

static void add_provenance_fields(struct record *record, const struct sweep_context *context)
{
    record_add_count(record, "cpu", context->run->core->index);
    record_add_string(record, "core_type", cpu_get_core_type_name(&context->run->core->cpu));
    add_memory_node_field(record, context->run->core);
}

static void build_point_record(struct record *record, const struct sweep_context *context, const struct sweep *sweep,
                               const struct curve_point *point)
{
    init_record(record, "point");
    record_add_string(record, "study", context->study_name);
    record_add_string(record, "series", sweep->series);
    record_add_count(record, "x", point->x);
    record_add_string(record, "x_unit", sweep->x_unit);
    add_point_value(record, context, point, sweep->rate_unit);
    add_provenance_fields(record, context);
    if (point->is_disturbed)
        record_add_boolean(record, "disturbed", true);
}

void study_log_curve(const struct sweep_context *context, const struct sweep *sweep, const struct curve *curve)
{
    struct log *log = &context->run->session->log;
    struct point_packer packer = {};
    struct record point, points;
    for (size_t i = 0; i < curve->count; i++) {
        build_point_record(&point, context, sweep, &curve->points[i]);
        if (!log->is_default_plan) {
            log_write(log, &point);
            continue;
        }
        point_packer_add(&packer, &point);
        if (packer.count == PACKED_POINTS_MAX || i + 1 == curve->count) {
            point_packer_finish(&packer, &point, &points);
            log_write(log, &points);
        }
    }
}

/* Returns whether the record gets a value. Otherwise adds the reason as "message". */
static bool begin_conclusion_record(struct record *record, const struct sweep_context *context, const char *name,
                                    bool found, bool is_disturbed)
{
    init_record(record, "conclusion");
    record_add_string(record, "study", context->study_name);
    record_add_string(record, "name", name);
    add_provenance_fields(record, context);
    if (context->run->session->log.plan_line)
        record_add_count(record, "line", context->run->session->log.plan_line);
    if (sweep_is_emulated(context))
        record_add_string(record, "message", "withheld under emulation");
    else if (!found)
        record_add_string(record, "message", "no clear step");
    else if (is_disturbed)
        record_add_string(record, "message", "withheld: a busy sibling thread or another process disturbed the points");
    return found && !is_disturbed && !sweep_is_emulated(context);
}

void study_log_capacity(const struct sweep_context *context, const char *name, const struct curve_point *last,
                        const char *unit, uint64_t cpuid_value)
{
    struct record record;
    if (begin_conclusion_record(&record, context, name, last, last && last[1].is_disturbed)) {
        record_add_count(&record, "value", last->x);
        record_add_count(&record, "exceeded_at", last[1].x);
    }
    record_add_string(&record, "unit", unit);
    if (cpuid_value)
        record_add_count(&record, "cpuid", cpuid_value);
    log_write(&context->run->session->log, &record);
}

void study_log_value(const struct sweep_context *context, const char *name, const struct curve_point *point,
                     const char *rate_unit, const char *message)
{
    struct record record;
    if (begin_conclusion_record(&record, context, name, point, point && point->is_disturbed)) {
        add_point_value(&record, context, point, rate_unit);
        record_add_string(&record, "message", message);
    }
    log_write(&context->run->session->log, &record);
}

void study_log_nanoseconds(const struct sweep_context *context, const char *name, double nanoseconds)
{
    struct record record;
    if (begin_conclusion_record(&record, context, name, true, false))
        record_add_real(&record, "value", nanoseconds);
    record_add_string(&record, "unit", "ns");
    log_write(&context->run->session->log, &record);
}
