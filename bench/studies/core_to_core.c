/* The round-trip latency of a cache line between two cores. */
#include "bench/studies/study.h"
#include "lib/math/statistics.h"

enum { LINE_COUNT = 8, BATCHES_PER_LINE = 2, ROUND_TRIPS = 100, EMULATED_ROUND_TRIPS = 2, EMULATED_PAIRS = 3 };

/* The L3 slice of a line depends on its address, so the batches use several lines. */
struct ping_pong {
    volatile uint64_t *lines;
    uint64_t round_trip_count;
    struct cpu_task tasks[2];
    double ticks[LINE_COUNT * BATCHES_PER_LINE];
    size_t batch_count;
};

enum { LINE_STRIDE = (4 * KIB + 128) / sizeof(uint64_t), POLLS_PER_STOP_CHECK = 4096 };

/* Fails if the other core has stopped. */
static bool wait_for_value(const volatile uint64_t *line, uint64_t value, const struct cpu_task *other)
{
    for (;;) {
        bool stopped = other->done;
        for (unsigned poll = 0; poll < POLLS_PER_STOP_CHECK; poll++)
            if (*line == value)
                return true;
        if (stopped)
            return false;
    }
}

static void run_initiator(void *argument)
{
    struct ping_pong *exchange = argument;
    for (size_t batch = 0; batch < ARRAY_LENGTH(exchange->ticks); batch++) {
        volatile uint64_t *line = exchange->lines + batch / BATCHES_PER_LINE * LINE_STRIDE;
        uint64_t first = 2 * batch * exchange->round_trip_count, last = first + 2 * exchange->round_trip_count,
                 start = cpu_read_tsc();
        for (uint64_t sequence = first; sequence < last; sequence += 2) {
            *line = sequence + 1;
            if (!wait_for_value(line, sequence + 2, &exchange->tasks[1]))
                return;
        }
        exchange->ticks[batch] = (double)(cpu_read_tsc() - start) / (double)exchange->round_trip_count;
    }
    exchange->batch_count = ARRAY_LENGTH(exchange->ticks);
}

static void run_responder(void *argument)
{
    struct ping_pong *exchange = argument;
    for (size_t batch = 0; batch < ARRAY_LENGTH(exchange->ticks); batch++) {
        volatile uint64_t *line = exchange->lines + batch / BATCHES_PER_LINE * LINE_STRIDE;
        uint64_t first = 2 * batch * exchange->round_trip_count, last = first + 2 * exchange->round_trip_count;
        for (uint64_t sequence = first; sequence < last; sequence += 2) {
            if (!wait_for_value(line, sequence + 1, &exchange->tasks[0]))
                return;
            *line = sequence + 2;
        }
    }
}

static bool measure_round_trip(struct sweep_context *context, unsigned from, unsigned to, double *nanoseconds)
{
    struct session *session = context->run->session;
    struct ping_pong exchange = {
        .lines = memset(context->buffer.bytes, 0, context->buffer.size),
        .round_trip_count = sweep_is_emulated(context) ? EMULATED_ROUND_TRIPS : ROUND_TRIPS,
        .tasks = { { .cpu = from, .work = run_initiator, .argument = &exchange },
                   { .cpu = to, .work = run_responder, .argument = &exchange } },
    };
    struct error error = { "a core stopped" };
    if (!platform_run_on_cpus(exchange.tasks, ARRAY_LENGTH(exchange.tasks), &error) || !exchange.batch_count) {
        log_error(&session->log, context->study_name, "%s", error.message);
        return false;
    }
    *nanoseconds =
        compute_order_statistics(exchange.ticks, exchange.batch_count).median * 1e9 / (double)session->tsc_hz;
    struct record record;
    init_record(&record, "pair");
    record_add_string(&record, "study", context->study_name);
    record_add_count(&record, "from", from);
    record_add_count(&record, "to", to);
    record_add_real(&record, "value", *nanoseconds);
    record_add_string(&record, "unit", "ns");
    log_write(&session->log, &record);
    return true;
}

/* A record takes 10 ms on a serial line, so a large machine is subsampled unless the study is selected by name. The
 * stride is odd, so that it does not select the same thread of every core. */
static unsigned choose_stride(const struct sweep_context *context)
{
    enum { DEFAULT_CPU_COUNT_MAX = 32 };
    return context->is_selected_by_name ? 1 : ((platform_get_cpu_count() - 1) / DEFAULT_CPU_COUNT_MAX + 1) | 1;
}

STUDY("cores", core_to_core, "the round trip of a cache line between each two cores")
{
    struct session *session = context->run->session;
    unsigned count = platform_get_cpu_count(), stride = choose_stride(context), pairs = 0;
    struct error error;
    double fastest = 0, slowest = 0;
    if (count > 1 && (!platform_can_run_in_parallel() || !session->tsc_hz)) {
        log_skipped_kernel(&session->log, context->study_name,
                           "needs a timer, and firmware that runs two cores at a time");
        return;
    }
    if (!platform_map_region(&context->buffer, LINE_COUNT * LINE_STRIDE * sizeof(uint64_t), SMALL_PAGE, &error)) {
        log_skipped_kernel(&session->log, context->study_name, error.message);
        return;
    }
    for (unsigned from = 0; from < count; from += stride) {
        for (unsigned to = from + stride; to < count && !(sweep_is_emulated(context) && pairs == EMULATED_PAIRS);
             to += stride) {
            double nanoseconds;
            if (!platform_is_cpu_allowed(from) || !platform_is_cpu_allowed(to))
                continue;
            if (platform_is_cancelled() || !measure_round_trip(context, from, to, &nanoseconds))
                return;
            fastest = pairs++ ? MIN(fastest, nanoseconds) : nanoseconds;
            slowest = MAX(slowest, nanoseconds);
        }
    }
    if (!pairs) {
        log_skipped_kernel(&session->log, context->study_name, "needs two cores");
        return;
    }
    study_log_nanoseconds(context, "fastest_round_trip", fastest);
    study_log_nanoseconds(context, "slowest_round_trip", slowest);
}
