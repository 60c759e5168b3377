#include "boot/storage/boot_config.h"

#include <stdlib.h>
#include <string.h>

#include "bench/cli/plan.h"
#include "boot/storage/files.h"
#include "boot/storage/volume.h"
#include "lib/formats/load_options.h"

/* Load options are not a plan if they only select a serial port, or are the junk text that some firmware passes. */
static bool find_plan_in_options(struct boot_config *config, const EFI_LOADED_IMAGE *loaded)
{
    bool from_shell = firmware_is_started_by_shell();
    char *options;
    enum load_options_kind kind =
        parse_load_options(loaded->LoadOptions, loaded->LoadOptionsSize, from_shell, &options);
    if (kind == LOAD_OPTIONS_BINARY)
        config->ignored_options_reason = "they are not UCS-2 text";
    if (kind != LOAD_OPTIONS_TEXT)
        return false;
    struct serial_plan_scan scan = serial_scan_plan(options, strlen(options), firmware_is_secure_boot());
    if (scan.has_other_commands || (from_shell && !scan.found)) {
        config->plan = config->allocation = options;
        config->plan_size = strlen(options);
        config->return_to_shell = from_shell;
        return true;
    }
    free(options);
    config->serial_from_options = scan.found;
    if (scan.found)
        config->serial = scan.config;
    else
        config->ignored_options_reason = "they contain no valid command";
    return false;
}

static bool find_embedded_plan(struct boot_config *config)
{
    config->plan = (const char *)find_embedded_file(PLAN_FILE_NAME, &config->plan_size);
    config->embedded = config->plan != nullptr;
    return config->embedded;
}

static bool find_plan_on_volume(struct boot_config *config, const char *name)
{
    struct file_contents file;
    EFI_STATUS status = volume_probe_file(name);
    if (status != EFI_SUCCESS) {
        if (status != EFI_NOT_FOUND)
            config->missing_plan_reason = firmware_get_status_string(status);
        return false;
    }
    config->missing_plan_reason = nullptr;
    if (volume_read_file(name, PLAN_SIZE_MAX, &file, &config->read_error)) {
        config->plan = config->allocation = file.bytes;
        config->plan_size = file.size;
    }
    return true;
}

void load_boot_config(struct boot_config *config, const EFI_LOADED_IMAGE *loaded)
{
    *config = (struct boot_config){};
    /* Notepad appends .txt to a file name, and Explorer hides the extension. */
    if (!find_plan_in_options(config, loaded) && !find_embedded_plan(config) &&
        !find_plan_on_volume(config, PLAN_FILE_NAME) && !find_plan_on_volume(config, PLAN_FILE_NAME ".txt")) {
        /* For a file in a loopback device, GRUB passes its own root as the volume. */
        if (volume_lacks_image(loaded))
            config->missing_plan_reason = "the boot volume does not contain this application";
        config->plan = plan_default;
        config->plan_size = strlen(plan_default);
    }
    if (config->plan && !config->serial_from_options) {
        struct serial_plan_scan scan =
            serial_scan_plan(config->plan, config->plan_size, !config->embedded && firmware_is_secure_boot());
        if (scan.found)
            config->serial = scan.config;
    }
}

static void set_plan_permissions(struct session *session, bool embedded)
{
    session->restricted = !embedded && firmware_is_secure_boot();
    set_volume_access(!embedded);
}

void run_boot_plan(struct boot_config *config, struct session *session)
{
    struct error error;
    if (config->ignored_options_reason)
        log_note(&session->log, "the load options are ignored: %s", config->ignored_options_reason);
    if (config->missing_plan_reason)
        log_note(
            &session->log,
            "no plan could be read, so the default plan runs: %s; `pmuboot image --plan FILE -o NAME.efi` embeds one",
            config->missing_plan_reason);
    if (config->serial_from_options && !platform_select_serial_port(&config->serial, &error))
        log_error(&session->log, nullptr, "%s", error.message);
    if (config->embedded && volume_has_file(PLAN_FILE_NAME))
        log_note(&session->log, "\\" PLAN_FILE_NAME " is ignored: this image has an embedded plan");

    set_plan_permissions(session, config->embedded);
    if (config->plan) {
        plan_run(session, config->plan, config->plan_size);
    } else {
        log_error(&session->log, nullptr, "%s", config->read_error.message);
        log_end(&session->log);
    }
    set_plan_permissions(session, false);
}
