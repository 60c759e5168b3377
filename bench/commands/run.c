#include <stdlib.h>

#include "bench/cli/control_options.h"
#include "bench/cli/event_options.h"
#include "bench/engine/background_load.h"
#include "bench/engine/mode.h"
#include "bench/loader/kernel_file_runner.h"
#include "bench/results/event_records.h"
#include "bench/results/expect.h"
#include "bench/results/memory_node.h"
#include "bench/results/rep_strings.h"
#include "bench/results/run_options.h"
#include "bench/studies/suite.h"
#include "lib/text/string_utils.h"

static const char secure_boot_message[] = "Secure Boot is on, so only a plan embedded before signing may";

struct pattern_scan {
    const struct invocation *invocation;
    bool has_kernel;
    const struct command_option *ignored_option; /* A given option that has no effect on a matching study. */
};

static void scan_match(void *context, const char *name, bool is_study)
{
    struct pattern_scan *scan = context;
    scan->has_kernel |= !is_study;
    if (is_study && !scan->ignored_option)
        scan->ignored_option =
            option_find_given(scan->invocation, string_equals_nocase(name, "core_to_core")
                                                    ? COUNTING_OPTIONS SAMPLING_OPTIONS "timeout ring"
                                                    : COUNTING_OPTIONS "timeout");
}

static struct pattern_scan scan_pattern(const struct invocation *invocation, const char *pattern)
{
    struct pattern_scan scan = { .invocation = invocation };
    if (invocation->argument_count)
        suite_visit_matches(pattern, scan_match, &scan);
    return scan;
}

static bool validate_run(const struct invocation *invocation, struct error *error)
{
    if (!run_options_validate(invocation, error))
        return false;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        const char *pattern = invocation->operands[i];
        if (!suite_validate_pattern(pattern, error))
            return false;
        struct pattern_scan scan = scan_pattern(invocation, pattern);
        if (scan.ignored_option && !scan.has_kernel)
            return error_set(error, "--%s does not apply to '%.80s': a study chooses its own events and windows",
                             scan.ignored_option->name, pattern);
    }
    const char *sibling = option_get_string(invocation, &sibling_option);
    return !sibling || suite_validate_pattern(sibling, error);
}

static bool add_expected_events(struct run_context *run, struct error *error)
{
    struct evlist *evlist = &run->evlist;
    struct expectation expectation;
    for (const char *list = run->expectations; list && *list;) {
        if (!expect_parse_next(&list, &expectation, error))
            return false;
        const char *name = evlist_get_result_name(evlist, expectation.event);
        size_t i = 0;
        while (i < evlist->metric_count && !string_equals_nocase(evlist->metrics[i].name, name))
            i++;
        if (i == evlist->metric_count && !evlist_parse_events(evlist, expectation.event, error))
            return false;
    }
    return true;
}

static bool has_simulated_pmu(const struct core *core)
{
    return !core->capabilities.has_real_timing && core->pmu.state.usable;
}

/* The TSC cannot be limited to a range, and for `quick` on the simulator it would only time the emulator. */
static bool counts_time_by_default(const struct run_context *run, const struct invocation *invocation)
{
    bool is_quick = invocation->operand_count == 1 && string_equals_nocase(invocation->operands[0], "quick");
    return !select_measurement_mode(&run->config, false)->tsc_error && !(is_quick && has_simulated_pmu(run->core));
}

static bool build_evlist(struct run_context *run, const struct invocation *invocation, struct error *error)
{
    struct evlist *evlist = &run->evlist;
    bool in_user_mode = run->config.ring || select_measurement_mode(&run->config, false)->counter_rings == RINGS_USER ||
                        !run->core->capabilities.has_ring0;
    *evlist = create_evlist(&run->core->cpu, &run->core->pmu, in_user_mode ? RINGS_USER : RINGS_KERNEL);
    evlist->estimates_cycles = !run->core->capabilities.has_ring0;
    if (!event_options_build_evlist(invocation, evlist, counts_time_by_default(run, invocation), error) ||
        !add_expected_events(run, error))
        return false;
    for (size_t i = 0; i < evlist->event_count; i++)
        if (evlist->events[i].msr_event.writes && run->session->restricted)
            return error_set(error, "%s write MSRs", secure_boot_message);
    if (!evlist->metric_count)
        return error_set(error, "nothing can be counted: --range needs a PMU");
    bool portable = option_is_given(invocation, &portable_option);
    if (portable && !has_simulated_pmu(run->core))
        return error_set(error, "--portable needs the simulator");
    return rep_strings_schedule_events(run, portable, error);
}

/* Returns whether any metric can be counted. */
static bool log_evlist_diagnostics(struct run_context *run, const char *kernel)
{
    struct log *log = &run->session->log;
    const struct evlist *evlist = &run->evlist;
    bool has_valid_metric = false;
    if (evlist->note)
        log_note(log, "%s", evlist->note);
    for (const struct metric *metric = evlist->metrics; metric < evlist->metrics + evlist->metric_count; metric++) {
        has_valid_metric |= !metric->error_message;
        if (metric->error_message)
            log_event_error(log, kernel, metric->name, metric->error_message);
    }
    if (run->config.verbose)
        list_schedule(run->session, evlist, &run->schedule);
    return has_valid_metric;
}

static bool run_user_code(struct run_context *run, const struct invocation *invocation, struct kernel kernel,
                          struct error *error)
{
    const char *name = option_get_string(invocation, &file_option);
    struct file_contents file = {};
    if (name && !platform_read_file(name, KERNEL_FILE_SIZE_MAX, &file, error))
        return false;
    bool ok = !name || run_options_validate_file(invocation, &file, error);
    if (ok && name && is_kernel_file(file.bytes, file.size)) {
        run_kernel_file(run, &file, &kernel, option_is_given(invocation, &ring_option));
    } else if (ok) {
        kernel.body = name ? (struct machine_code){ file.bytes, file.size } : kernel.body;
        kernel.name = kernel.name ? kernel.name : name ? name : "code";
        run_kernel(run, &kernel);
    }
    free(file.bytes);
    return ok;
}

static bool open_sibling_load(struct run_context *run, const char *name, struct background_load *load,
                              struct memory_region *buffer, struct error *error)
{
    unsigned cpu;
    struct kernel kernel;
    if (!core_find_sibling(run->core->index, &cpu))
        return error_set(error, "--sibling: CPU %u has no other thread: the CPU lacks SMT, or it is turned off",
                         run->core->index);
    run->sibling_load = load;
    return suite_find_load_kernel(run->core, name, &kernel, error) &&
           background_load_open(load, cpu, &kernel, buffer, session_us_to_ticks(run->session, 1), error);
}

static void run_pattern(struct run_context *run, const struct invocation *invocation, const char *pattern)
{
    const struct command_option *ignored = scan_pattern(invocation, pattern).ignored_option;
    if (ignored)
        log_note(&run->session->log,
                 "--%s applies to the kernels of '%.80s': its studies choose their own events and windows",
                 ignored->name, pattern);
    suite_run_matches(run, pattern);
}

OPTION(node_option, .name = "node", .commands = "run", .kind = OPTION_NUMBER, .value_syntax = "N",
       .max = NODE_COUNT_MAX - 1, .help = "The NUMA node of the code's memory (default: that of the core)");

static bool select_node(struct run_context *run, const struct invocation *invocation, struct error *error)
{
    if (option_is_given(invocation, &node_option))
        return select_memory_node(run->session, (int)option_get_number(invocation, &node_option, 0), error);
    select_local_memory_node(run->session, run->core);
    return true;
}

static bool run_kernels_on_cpu(struct session *session, const struct invocation *invocation, struct core *core,
                               const struct kernel *user_kernel, struct error *error)
{
    struct run_context run = { .session = session,
                               .core = core,
                               .config = run_options_get_config(invocation),
                               .expectations = option_get_string(invocation, &expect_option) };
    struct background_load load = {};
    struct memory_region load_buffer = {};
    const char *sibling = option_get_string(invocation, &sibling_option);
    const char *name = invocation->operand_count == 1 ? invocation->operands[0] : user_kernel->name;
    uint64_t check_count = expect_count_checks(&session->log);
    bool ok = select_node(&run, invocation, error) && build_evlist(&run, invocation, error) &&
              (!sibling || open_sibling_load(&run, sibling, &load, &load_buffer, error));
    if (ok && log_evlist_diagnostics(&run, name)) {
        for (size_t i = 0; i < invocation->operand_count; i++)
            run_pattern(&run, invocation, invocation->operands[i]);
        ok = invocation->operand_count || run_user_code(&run, invocation, *user_kernel, error);
    }
    expect_fail_unevaluated(&session->log, check_count, name ? name : "code", core->index, run.expectations);
    background_load_close(&load);
    platform_unmap_region(&load_buffer);
    free_event_schedule(&run.schedule);
    free_evlist(&run.evlist);
    return ok;
}

static bool run_kernels_on_cpus(struct session *session, const struct invocation *invocation,
                                const struct cpu_list *list, struct error *error)
{
    struct kernel user_kernel;
    bool ok = run_options_build_kernel(invocation, &user_kernel, error);
    for (size_t i = 0; ok && i < list->count && !platform_is_cancelled(); i++)
        ok = run_kernels_on_cpu(session, invocation, list->cores[i], &user_kernel, error);
    run_options_free_kernel(&user_kernel);
    return ok;
}

static bool execute_run(struct session *session, const struct invocation *invocation, struct error *error)
{
    if (session->restricted && !invocation->operand_count)
        return error_set(error, "%s run user code", secure_boot_message);
    if (!session->cores[platform_get_boot_cpu()]->capabilities.has_ring0 &&
        !option_get_number(invocation, &ring_option, 1))
        return error_set(error, "a Linux process cannot run code in ring 0: leave out --ring, or boot the image");
    return run_with_controls(session, invocation, run_kernels_on_cpus, error);
}

COMMAND(run_command, .name = "run", .operands = "[KERNEL...]", .operand_count_max = SIZE_MAX,
        .summary = "Measure built-in kernels, or your own code",
        .example = "run imul_latency --events cycles,instructions,branch-misses\n"
                   "run --code 4d0fafed --name mine --init 41bd03000000 --ring 3 --timeout 100\n"
                   "run saxpy_pair --events flops --range saxpy\n"
                   "run quick",
        .validate = validate_run, .run = execute_run);
