#include "tools/pmuboot/cli/launch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/cli/plan.h"
#include "tools/pmuboot/backends/host/supervisor.h"
#include "tools/pmuboot/backends/qemu/kvm.h"
#include "tools/pmuboot/cli/backend.h"
#include "tools/pmuboot/cli/log_file.h"
#include "tools/pmuboot/cli/log_forwarder.h"
#include "tools/pmuboot/cli/simulator_filter.h"
#include "tools/pmuboot/image/pack.h"
#include "tools/pmuboot/os/files.h"
#include "tools/pmuboot/os/print_error.h"
#include "tools/pmuboot/os/process.h"

struct launch_context {
    const struct payload *payload;
    const struct invocation *options;
    struct plan_error_list plan_errors;
    struct report *report;
    bool stdout_is_terminal; /* If so, errors in the report are not repeated on standard error. */
    FILE *log;
    struct log_forwarder forwarder;
    struct error error;
};

static int print_launch_error(int status, const struct error *error)
{
    print_error("%s", error->message);
    return status;
}

static void reset_log_forwarder(struct launch_context *launch)
{
    launch->forwarder =
        (struct log_forwarder){ .report = launch->report, .log = launch->log, .plan_errors = &launch->plan_errors };
}

/* This function and the run_on_* functions return STATUS_OK if the plan completed, regardless of its results. */
static int boot_guest(struct launch_context *launch, enum backend backend, const struct payload *payload)
{
    enum guest_exit_reason exit_reason = backend_boot_guest(backend, launch->options, payload, log_forwarder_feed_bytes,
                                                            &launch->forwarder, &launch->error);
    if (exit_reason == GUEST_EXIT_REQUESTED && !launch->forwarder.log_ended)
        launch->error = launch->forwarder.error;
    return launch->forwarder.log_ended                ? STATUS_OK
           : exit_reason == GUEST_EXIT_INVALID_CONFIG ? STATUS_USAGE
                                                      : STATUS_INCOMPLETE;
}

static int run_on_kvm(struct launch_context *launch)
{
    struct error cause;
    if (kvm_may_have_pmu("", &cause))
        error_format_message(&cause,
                             "no setting of the host explains why the guest has no counters: see whether `perf stat "
                             "true` counts on the host, and whether its NMI watchdog or another program holds them");
    launch->forwarder.note_without_pmu = cause.message;
    launch->forwarder.note = kvm_get_watchdog_note("");
    return kvm_is_accessible("", &launch->error) ? boot_guest(launch, BACKEND_KVM, launch->payload) : STATUS_INCOMPLETE;
}

static int run_on_simulator_fallback(struct launch_context *launch)
{
    char *note = string_printf("KVM is unavailable: %s. Using the simulator, only for events that it counts exactly",
                               launch->error.message);
    struct payload filtered = {};
    reset_log_forwarder(launch);
    launch->forwarder.note = note;
    int status = STATUS_INCOMPLETE;
    if (simulator_filter_plan(launch->payload, &filtered, &launch->plan_errors, &launch->error)) {
        struct payload with_files = payload_replace_plan(launch->payload, &filtered);
        status = boot_guest(launch, BACKEND_SIM, &with_files);
    }
    payload_free(&filtered);
    free(note);
    return status;
}

/* One boot both tests whether the KVM guest has a working PMU and runs the plan. */
static int run_on_auto_backend(struct launch_context *launch)
{
    if (kvm_is_accessible("", &launch->error) && kvm_may_have_pmu("", &launch->error)) {
        launch->forwarder.requires_pmu = true;
        launch->forwarder.note = kvm_get_watchdog_note("");
        int status = boot_guest(launch, BACKEND_KVM, launch->payload);
        if (launch->forwarder.log_started || status == STATUS_USAGE)
            return status;
    }
    return run_on_simulator_fallback(launch);
}

static void forward_host_output(void *forwarder, const char *bytes, size_t size)
{
    log_forwarder_feed_bytes(forwarder, bytes, size);
}

static int run_on_host(struct launch_context *launch)
{
    const struct payload *payload = launch->payload;

    const char *directory = nullptr;
    if (payload->file_count && !((directory = create_temp_directory(&launch->error)) &&
                                 payload_write_files(payload, directory, &launch->error)))
        return STATUS_INCOMPLETE;
    error_format_message(&launch->error, "the measuring process ended before its plan did");
    return host_run_plan(payload->plan, payload->plan_size, directory, forward_host_output, &launch->forwarder);
}

static int run_on_backend(struct launch_context *launch)
{
    enum backend backend = backend_get_selected(launch->options);
    reset_log_forwarder(launch);
    if (backend == BACKEND_AUTO)
        return run_on_auto_backend(launch);
    if (backend == BACKEND_KVM)
        return run_on_kvm(launch);
    if (backend == BACKEND_HOST)
        return run_on_host(launch);
    return boot_guest(launch, backend, launch->payload);
}

/* Closes the report. */
static int run_and_report_plan(struct launch_context *launch)
{
    process_defer_interrupt();
    int status = run_on_backend(launch);
    const char *signal_name = process_get_deferred_interrupt();
    if (signal_name)
        error_format_message(&launch->error, "stopped by %s", signal_name);
    if (status == STATUS_INCOMPLETE)
        log_forwarder_add_error(&launch->forwarder, launch->error.message);
    if (status == STATUS_USAGE || (status == STATUS_INCOMPLETE && !launch->stdout_is_terminal))
        print_launch_error(status, &launch->error);
    int report_status = report_close(launch->report);
    if (!close_log_file(launch->options, launch->log, &launch->error))
        status = print_launch_error(STATUS_INCOMPLETE, &launch->error);
    (void)fflush(stdout);
    process_raise_interrupt();
    return MAX(status, report_status);
}

int launch_command(const struct invocation *options)
{
    struct payload payload = {};
    struct launch_context launch = { .payload = &payload,
                                     .options = options,
                                     .stdout_is_terminal = isatty(STDOUT_FILENO) };
    const char *plan = option_get_string(options, &plan_option);
    bool ready = backend_validate_options(options, &launch.error);
    if (ready && plan)
        ready = pack_plan(&payload, plan, option_get_string(options, &log_option), &launch.plan_errors, &launch.error);
    else if (ready && options->command == command_find("plan"))
        payload_add_line(&payload, plan_default, strlen(plan_default));
    else if (ready)
        ready = pack_command(&payload, options, &launch.error);

    enum report_format format = (enum report_format)option_get_number(options, &format_option, REPORT_TABLE);
    ready = ready && open_log_file(options, &launch.log, &launch.error);
    launch.report = ready ? report_open(format, stdout) : nullptr;
    int status = ready ? run_and_report_plan(&launch) : print_launch_error(STATUS_USAGE, &launch.error);
    plan_errors_free(&launch.plan_errors);
    payload_free(&payload);
    return status;
}

static ssize_t discard_output(void *, [[maybe_unused]] const char *bytes, size_t size)
{
    return (ssize_t)size;
}

int launch_payload(const struct payload *payload, const struct invocation *options,
                   void (*callback)(void *context, const struct record *record), void *context)
{
    struct launch_context launch = { .payload = payload, .options = options };
    if (!backend_validate_options(options, &launch.error) || !open_log_file(options, &launch.log, &launch.error))
        return print_launch_error(STATUS_USAGE, &launch.error);
    FILE *null_stream = fopencookie(nullptr, "w", (cookie_io_functions_t){ .write = discard_output });
    launch.report = report_open(REPORT_JSON, null_stream);
    report_set_record_callback(launch.report, callback, context);
    int status = run_and_report_plan(&launch);
    (void)fclose(null_stream);
    plan_errors_free(&launch.plan_errors);
    return status;
}

/* Defining `run` makes the command accept the options that are common to all commands that boot. */
static bool reject_nested_plan(struct session *, const struct invocation *, struct error *error)
{
    return error_set(error, "a plan cannot run another");
}

COMMAND(plan_command, .name = "plan", .summary = "Run a whole plan in one boot; the word `plan` may be left out",
        .example = "--plan lab.plan --log lab.log\n"
                   "--on sim",
        .run = reject_nested_plan, .run_on_linux = launch_command);
