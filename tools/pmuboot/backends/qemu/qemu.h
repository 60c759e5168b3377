/* One boot of the image in QEMU. */
#pragma once

#include "bench/platform/platform.h"
#include "tools/pmuboot/os/memory.h"

struct qemu_guest_config {
    bool use_kvm, use_simulator;
    struct string_vector simulator_settings; /* KEY=VALUE arguments for the plugin. */
    struct string_vector extra_arguments;    /* Appended to QEMU's command line. */
    unsigned cpu_count, threads_per_core;    /* All logical CPUs, and those of one core: 1 or 2. */
    uint64_t memory_size;
    uint64_t idle_timeout_ms; /* The maximum time without a record, excluding run-queue waits. */
    struct file_contents efi;
};

/* The serial reader's classification of the bytes that it received. */
enum guest_status { GUEST_IDLE, GUEST_ACTIVE, GUEST_FINISHED };
typedef enum guest_status guest_serial_reader(void *context, const char *bytes, size_t size);

enum guest_exit_reason {
    GUEST_EXIT_REQUESTED,      /* The reader returned GUEST_FINISHED. */
    GUEST_EXIT_INVALID_CONFIG, /* QEMU rejected the user's arguments or simulator settings. */
    GUEST_EXIT_FAILED,         /* QEMU failed to start, exited early, or hung. */
};

/* Passes all serial output to `reader`. QEMU has exited when this returns. */
enum guest_exit_reason qemu_boot_guest(const struct qemu_guest_config *guest, guest_serial_reader *reader,
                                       void *context, struct error *error);
