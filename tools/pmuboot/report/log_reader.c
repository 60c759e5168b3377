#include "tools/pmuboot/report/log_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/log/display.h"
#include "lib/log/packed_points.h"
#include "lib/log/shared_record.h"
#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/os/process.h"

void boot_origin_set_machine(struct boot_origin *origin, const struct record *machine)
{
    (void)snprintf(origin->cpu, sizeof origin->cpu, "%s", record_get_or_default(machine, "cpu", "unknown"));
    (void)snprintf(origin->pmu, sizeof origin->pmu, "%s", record_get_or_default(machine, "pmu", "unknown"));
    origin->emulated = display_is_emulated(machine);
}

static void emit_gap_record(struct log_reader *reader, const struct record *gap)
{
    reader->gap_count++;
    reader->record_callback(reader->context, &reader->origin, gap);
}

static void report_lost_records(struct log_reader *reader, uint64_t first, uint64_t last)
{
    char subject[64];
    (void)snprintf(subject, sizeof subject, first == last ? "record %llu is" : "records %llu to %llu are",
                   (unsigned long long)first, (unsigned long long)last);
    struct record gap;
    init_record(&gap, "gap");
    record_add_count(&gap, "first", first);
    record_add_count(&gap, "last", last);
    record_add_string(&gap, "pmu", first == 1 ? "unknown" : nullptr);
    record_add_formatted(&gap, "message", "%s %s in boot %s%s", subject,
                         reader->has_damaged ? "damaged or lost" : "lost", reader->origin.boot_id,
                         first == 1 ? ", so the machine is unknown and its counts may be simulated" : "");
    emit_gap_record(reader, &gap);
}

static void finish_boot(struct log_reader *reader)
{
    struct record gap;
    init_record(&gap, "gap");
    if (reader->last_id.sequence && !reader->ended) {
        record_add_count(&gap, "first", reader->last_id.sequence + 1);
        record_add_string(&gap, "kernel", *reader->running_kernel ? reader->running_kernel : nullptr);
        record_add_formatted(
            &gap, "message", "boot %s is incomplete: it stops after record %llu, %s%s%swith no end record%s",
            reader->origin.boot_id, (unsigned long long)reader->last_id.sequence,
            *reader->running_kernel ? "while running " : "", reader->running_kernel,
            *reader->running_kernel ? ", " : "", reader->has_damaged ? "; what follows is damaged or cut off" : "");
    } else if (reader->has_damaged) {
        record_add_formatted(&gap, "message", "a record is damaged or cut off: it seems to be record %llu of boot %06x",
                             (unsigned long long)reader->damaged_id.sequence, reader->damaged_id.boot_id);
    }
    if (gap.field_count)
        emit_gap_record(reader, &gap);
    reader->last_id.sequence = 0;
    reader->has_damaged = false;
}

static void begin_boot(struct log_reader *reader, struct record_id id)
{
    /* A damaged line with the new boot's ID is not a gap in the previous boot. */
    bool new_boot_damaged = reader->has_damaged && reader->damaged_id.boot_id == id.boot_id;
    reader->has_damaged &= !new_boot_damaged && id.sequence == 1;
    finish_boot(reader);
    reader->has_damaged = new_boot_damaged;
    reader->last_id.boot_id = id.boot_id;
    reader->origin = (struct boot_origin){ .log_path = reader->origin.log_path,
                                           .boot_number = reader->origin.boot_number + 1,
                                           .cpu = "unknown",
                                           .pmu = "unknown" };
    (void)snprintf(reader->origin.boot_id, sizeof reader->origin.boot_id, "%06x", id.boot_id);
}

static bool is_in_history(const struct log_reader *reader, struct record_id id)
{
    size_t slot = id.sequence % LOG_READER_HISTORY_SIZE;
    return reader->last_id.sequence && id.boot_id == reader->last_id.boot_id &&
           reader->history[slot].boot_number == reader->origin.boot_number &&
           reader->history[slot].sequence == id.sequence;
}

/* Two boots can have the same ID, especially under emulation, so sequence numbers and checksums are compared too. */
static bool is_new_boot(const struct log_reader *reader, const struct record *record, struct record_id id)
{
    enum { DUPLICATE_LAG_MAX = 2 }; /* Maximum delay, in records, of a duplicate of a boot's first record. */
    if (!reader->last_id.sequence || id.boot_id != reader->last_id.boot_id)
        return true;
    if (id.sequence > reader->last_id.sequence)
        return false;
    if (id.sequence == 1 && (reader->ended || reader->last_id.sequence > DUPLICATE_LAG_MAX))
        return true;
    if (is_in_history(reader, id))
        return reader->history[id.sequence % LOG_READER_HISTORY_SIZE].checksum != record->checksum;
    return reader->last_id.sequence - id.sequence >= LOG_READER_HISTORY_SIZE;
}

/* A record that cannot be expanded is passed on unchanged. */
static void emit_expanded_records(struct log_reader *reader, const struct record *record)
{
    struct record item;
    size_t count = 0;
    if (record_has_type(record, "points")) {
        for (; unpack_point(record, count, &item); count++)
            reader->record_callback(reader->context, &reader->origin, &item);
    } else if (!reader->keeps_shared_records && record_count_cpus(record) > 1) {
        for (struct cpu_list_iterator cpus = { .cursor = record_get_value(record, "cpu_list") };
             cpu_list_read_next(&cpus); count++) {
            record_copy_for_cpu(&item, record, cpus.cpu);
            reader->record_callback(reader->context, &reader->origin, &item);
        }
    }
    if (!count)
        reader->record_callback(reader->context, &reader->origin, record);
}

static void handle_intact_record(struct log_reader *reader, const struct record *record, struct record_id id)
{
    if (is_new_boot(reader, record, id))
        begin_boot(reader, id);
    else if (is_in_history(reader, id))
        return;
    reader->history[id.sequence % LOG_READER_HISTORY_SIZE] =
        (struct log_history_entry){ reader->origin.boot_number, id.sequence, record->checksum };

    if (id.sequence > reader->last_id.sequence + 1)
        report_lost_records(reader, reader->last_id.sequence + 1, id.sequence - 1);
    if (id.sequence > reader->last_id.sequence) {
        reader->last_id = id;
        reader->ended = record_has_type(record, "end");
        reader->has_damaged = false;
        const char *kernel = record_has_type(record, "start") ? record_get_value(record, "kernel") : nullptr;
        *stpncpy(reader->running_kernel, kernel ? kernel : "", kernel ? sizeof reader->running_kernel - 1 : 0) = '\0';
    }
    if (record_has_type(record, "machine"))
        boot_origin_set_machine(&reader->origin, record);
    reader->record_count++;
    emit_expanded_records(reader, record);
}

static void handle_scanned_line(void *context, enum record_line_status status, const struct record *record,
                                struct record_id id)
{
    struct log_reader *reader = context;
    if (status == RECORD_LINE_VALID) {
        handle_intact_record(reader, record, id);
    } else if (status == RECORD_LINE_NEWER_VERSION) {
        reader->newer_format_count++;
    } else if (!is_in_history(reader, id)) {
        reader->damaged_id = id;
        reader->has_damaged = true;
    }
}

struct log_reader *log_reader_open(void (*record_callback)(void *, const struct boot_origin *, const struct record *),
                                   void *context)
{
    struct log_reader *reader = xzalloc(sizeof *reader);
    reader->record_callback = record_callback;
    reader->context = context;
    reader->name = "the log";
    reader->scanner.line_callback = handle_scanned_line;
    reader->scanner.context = reader;
    return reader;
}

void log_reader_feed_bytes(struct log_reader *reader, const void *bytes, size_t size)
{
    log_scanner_feed_bytes(&reader->scanner, bytes, size);
}

bool log_reader_finish_input(struct log_reader *reader, struct error *error)
{
    log_scanner_finish_input(&reader->scanner);
    bool empty = !reader->record_count && !reader->has_damaged;
    bool has_newer_format = reader->newer_format_count;
    finish_boot(reader);
    reader->record_count = reader->newer_format_count = 0;
    if (has_newer_format)
        return error_set(error, "%s has records in a later format than version %d: read it with a newer pmuboot",
                         reader->name, RECORD_FORMAT_VERSION);
    return !empty ||
           error_set(error,
                     "%s has no records. A log is the uncompressed text from the serial port, the stick or "
                     "--log, with lines that begin " RECORD_MARKER "%d:. If a capture is garbled, check its baud rate",
                     reader->name, RECORD_FORMAT_VERSION);
}

/* Reads until end-of-file or until `signal_fd` is readable. `signal_fd` is -1 for a regular file. */
static bool feed_file(struct log_reader *reader, int fd, int signal_fd, FILE *output)
{
    char bytes[SCANNER_BUFFER_SIZE / 2];
    struct pollfd poll_fds[] = { { .fd = fd, .events = POLLIN }, { .fd = signal_fd, .events = POLLIN } };
    for (;;) {
        if (signal_fd >= 0 &&
            (fflush(output) != 0 || (poll(poll_fds, ARRAY_LENGTH(poll_fds), -1) > 0 && poll_fds[1].revents)))
            return true;
        ssize_t size = read(fd, bytes, sizeof bytes);
        if (size > 0)
            log_reader_feed_bytes(reader, bytes, (size_t)size);
        else if (size == 0 || (errno != EINTR && errno != EAGAIN))
            return size == 0;
    }
}

static bool feed_stream(struct log_reader *reader, int fd, FILE *output)
{
    sigset_t stop_signals, old_mask;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup ignores it. */
        sigaddset(&stop_signals, SIGHUP);
    int signal_fd = signalfd(-1, &stop_signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_fd < 0)
        return false;
    sigprocmask(SIG_BLOCK, &stop_signals, &old_mask);
    bool succeeded = feed_file(reader, fd, signal_fd, output);
    int read_errno = errno;
    struct signalfd_siginfo pending;
    if (read(signal_fd, &pending, sizeof pending) > 0)
        process_ignore_repeated_interrupt();
    errno = read_errno;
    sigprocmask(SIG_SETMASK, &old_mask, nullptr);
    close(signal_fd);
    return succeeded;
}

bool log_reader_read_file(struct log_reader *reader, const char *path, FILE *output, struct error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    reader->name = is_stdin ? "standard input" : path;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    struct stat file_stat;
    bool succeeded = fd >= 0 && fstat(fd, &file_stat) == 0 &&
                     (S_ISREG(file_stat.st_mode) ? feed_file(reader, fd, -1, output) : feed_stream(reader, fd, output));
    int read_errno = errno;
    if (fd >= 0 && !is_stdin)
        close(fd);
    bool finished = log_reader_finish_input(reader, error);
    return succeeded ? finished : error_set(error, "cannot read %s: %s", reader->name, strerror(read_errno));
}
