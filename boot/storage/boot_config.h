/* The boot configuration. Plan sources by priority: load options, the embedded plan, \pmuboot.plan, the default. */
#pragma once

#include "bench/cli/serial_config.h"
#include "bench/session/session.h"
#include "boot/uefi/firmware.h"

struct boot_config {
    const char *plan; /* nullptr if reading it failed; see `read_error`. */
    size_t plan_size;
    void *allocation; /* For the caller to free. */
    bool embedded;
    bool return_to_shell; /* The plan came from the UEFI shell's command line, so no prompt follows. */
    struct serial_config serial;
    bool serial_from_options;
    const char *ignored_options_reason; /* nullptr unless the load options are ignored. */
    const char *missing_plan_reason;    /* Set if the default plan runs because the image's volume is unreadable. */
    struct error read_error;
};

/* Prints nothing, because the serial port is known only from `config`. */
void load_boot_config(struct boot_config *config, const EFI_LOADED_IMAGE *loaded);

/* Runs config->plan, then resets the permissions of `session` to those of the prompt. */
void run_boot_plan(struct boot_config *config, struct session *session);
