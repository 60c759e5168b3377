#include "boot/console/console.h"

#include <stdio.h>
#include <string.h>

#include "bench/platform/platform.h"
#include "boot/console/keyboard.h"
#include "boot/console/screen.h"
#include "boot/console/serial.h"
#include "boot/console/serial_terminal.h"
#include "boot/console/view.h"
#include "boot/storage/files.h"
#include "boot/storage/log_file.h"
#include "boot/uefi/timer.h"
#include "lib/log/version.h"

/* Flushing a USB drive or scrolling the screen takes milliseconds. Every record is flushed until that would exceed 1 /
 * TIME_FRACTION_DIVISOR of the elapsed time; then records are batched. Times are in TSC ticks. */
struct rate_limiter {
    void (*flush)(void);
    int64_t budget;
    uint64_t last_tsc;
};

enum { TIME_FRACTION_DIVISOR = 16, BUDGET_MAX = 1 << 28, KEY_POLL_TICKS = 1 << 22 };

static struct rate_limiter file_limiter = { .flush = flush_log_file },
                           screen_limiter = { .flush = screen_flush_buffer };
static struct log *session_log;
static bool log_error_reported, between_plans, cancelled;
static uint64_t work_ticks, work_start_tsc; /* The time of the current command, without its output. */

static void run_rate_limited(struct rate_limiter *limiter, bool force)
{
    uint64_t start = cpu_read_tsc();
    limiter->budget = MIN(limiter->budget + (int64_t)((start - limiter->last_tsc) / TIME_FRACTION_DIVISOR), BUDGET_MAX);
    limiter->last_tsc = start;
    if (!force && limiter->budget <= 0)
        return;
    limiter->flush();
    limiter->last_tsc = cpu_read_tsc();
    if (!force)
        limiter->budget -= (int64_t)(limiter->last_tsc - start);
}

/* `as_record` is false where a record would follow the log's `end` or precede its first record. */
static void report_problem(bool as_record, const char *problem, const char *detail)
{
    if (as_record) {
        log_note(session_log, "%s: %s", problem, detail);
        return;
    }
    char line[2 * DISPLAY_SCREEN_WIDTH];
    (void)snprintf(line, sizeof line, "%s: %s\n", problem, detail);
    console_print_string(line);
}

static void report_log_file_error(bool as_record)
{
    if (log_error_reported || !log_file_get_error())
        return;
    log_error_reported = true;
    report_problem(as_record, "the log is not being saved", log_file_get_error());
}

bool console_report_echo(void)
{
    bool has_echo = keyboard_consume_echo_event();
    if (has_echo)
        report_problem(!between_plans, "a serial port echoes, so its input is ignored", "use 'stty -echo' on the host");
    return has_echo;
}

static void flush_outputs(bool force_file, bool force_screen)
{
    run_rate_limited(&file_limiter, force_file);
    run_rate_limited(&screen_limiter, force_screen);
    report_log_file_error(!between_plans);
    (void)console_report_echo();
}

void console_print_stage(const char *stage)
{
    char line[DISPLAY_SCREEN_WIDTH + 1];
    (void)snprintf(line, sizeof line, "pmuboot: %s", stage);
    log_file_write_line(line, strlen(line));
    console_print_string(line);
    console_print_string("\n");
    serial_drain_output();
    flush_log_file();
}

static void find_devices(void)
{
    screen_find_consoles(serial_get_device());
    keyboard_find_sources();
    views_update_devices();
}

bool platform_select_serial_port(const struct serial_config *config, struct error *error)
{
    if (serial_is_selected(config))
        return true;
    console_print_string("");
    bool is_selected = serial_select_port(config, error);
    find_devices();
    return is_selected;
}

void open_console(const struct serial_config *config, struct log *log)
{
    static const char banner[] = BANNER_PREFIX PMUBOOT_VERSION "\n";
    session_log = log;
    screen_leave_graphics_mode();
    find_devices();
    open_log_file();
    console_print_stage("version " PMUBOOT_VERSION);
    console_print_stage("probing the serial ports");
    /* The plan's `serial` command reports the error once the log is open. */
    if (!platform_select_serial_port(config, &(struct error){}))
        (void)platform_select_serial_port(&(struct serial_config){ .kind = SERIAL_AUTO }, &(struct error){});
    keyboard_discard_input();
    if (!serial_get_device()->firmware_reads)
        serial_terminal_write_string(banner);
    /* In the shell, restoring the mode would erase the results. */
    if (!firmware_is_started_by_shell() && screen_select_largest_mode()) {
        screen_write_string(banner);
        views_update_devices();
    }
    /* An image with an embedded plan usually boots without a writable volume, so the error is not logged as a note. */
    if (has_embedded_files())
        report_log_file_error(false);
}

void close_console(void)
{
    close_log_file();
    console_print_string("");
    views_free_lines();
    serial_drain_output();
    serial_close_port();
    screen_restore_mode();
}

void console_print_string(const char *string)
{
    views_flush_rows();
    serial_terminal_write_string(string);
    screen_write_string(string);
    screen_flush_buffer();
}

void console_begin_command(void)
{
    cancelled = false;
    work_ticks = 0;
    work_start_tsc = cpu_read_tsc();
    views_begin_paging();
}

void platform_write_record(const struct record *record, const char *line, size_t length)
{
    enum { STREAMING_MICROSECONDS = 1000000 }; /* A slower command shows its lines as they come. */
    work_ticks += cpu_read_tsc() - work_start_tsc;
    if (work_ticks > convert_us_to_ticks(STREAMING_MICROSECONDS))
        views_stream_lines();
    if (session_log->record_id.sequence == 1)
        keyboard_set_boot_id(session_log->record_id.boot_id);
    log_file_write_line(line, length);
    views_show_record(record); /* First, so that a capture that stops at `end` has the summary. */
    serial_terminal_write_record(line, length);

    /* The code that follows a `start` record may hang the machine. */
    between_plans = record_has_type(record, "end");
    bool force = between_plans || record_has_type(record, "start");
    if (between_plans)
        console_print_string("");
    flush_outputs(force, between_plans || serial_get_device()->is_con_out);
    if (force)
        serial_drain_output();
    work_start_tsc = cpu_read_tsc();
}

void platform_print_string(const char *string)
{
    views_print_lines(string);
}

void platform_add_machine_fields(struct record *machine)
{
    firmware_add_record_fields(machine);
    serial_add_record_fields(machine);
    if (log_file_get_name())
        record_add_string(machine, "log", log_file_get_name());
    else
        record_add_formatted(machine, "log", "none: %s", log_file_get_error());
}

bool platform_is_cancelled(void)
{
    static uint64_t last_poll_tsc;
    if (!cancelled && cpu_read_tsc() - last_poll_tsc >= KEY_POLL_TICKS) {
        flush_outputs(false, false);
        cancelled = keyboard_consume_cancel_key();
        last_poll_tsc = cpu_read_tsc();
    }
    return cancelled;
}
