/* The UEFI entry point: initialization, the session and shutdown. */
#include <stdlib.h>

#include "boot/console/console.h"
#include "boot/console/keyboard.h"
#include "boot/cpu/context.h"
#include "boot/cpu/host_clock.h"
#include "boot/smp/smp.h"
#include "boot/storage/boot_config.h"
#include "boot/storage/files.h"
#include "boot/storage/volume.h"
#include "boot/uefi/x86.h"
#include "boot/watchdog/selection.h"

/* GNU-EFI's startup code calls efi_main or _entry, depending on its version, with the System V convention. */
EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);
[[gnu::alias("efi_main")]] EFI_STATUS _entry(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

static void skip_work(void *)
{
}

/* Each stage is printed before it runs, so the last line locates a hang. */
static bool start_session(struct session *session, struct error *error)
{
    console_print_stage("reading the memory map and the ACPI tables");
    if (!cpu_init_shared_tables(error))
        return false;
    host_clock_detect_device();
    watchdog_find_sources(console_print_stage);
    console_print_stage("enumerating the CPUs");
    if (!smp_find_cpus((struct smp_callbacks){ keyboard_poll_serial, console_print_stage }, error))
        return false;
    console_print_stage("acquiring the boot CPU");
    if (!platform_run_on_cpu(platform_get_boot_cpu(), skip_work, nullptr, error))
        return false;
    console_print_stage("calibrating the TSC and probing the PMU");
    if (!session_open(session, error))
        return false;
    session_set_unavailable_cpus(session, smp_get_unavailable_cpu_count());
    smp_enable_sibling_parking();
    return true;
}

static bool run_session(struct session *session, struct boot_config *config)
{
    struct error error;
    if (!start_session(session, &error)) {
        log_error(&session->log, nullptr, "%s", error.message);
        log_end(&session->log);
        return false;
    }
    run_boot_plan(config, session);
    if (session->next_action == SESSION_CONTINUE && !config->return_to_shell)
        run_prompt(session);
    return true;
}

[[gnu::noinline]] static EFI_STATUS run_application(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    enum { ERROR_DISPLAY_MICROSECONDS = 10000000 };
    firmware = (struct firmware){ .image = image, .system = system, .boot = system->BootServices };
    firmware.boot->SetWatchdogTimer(0, 0, 0, nullptr); /* Disables the boot manager's 5-minute watchdog. */
    if (system->ConOut) /* The plan selects the serial port, so the console opens later. */
        system->ConOut->OutputString(system->ConOut, u"pmuboot: reading the plan\r\n");

    const EFI_LOADED_IMAGE *loaded = firmware_get_protocol(image, (EFI_GUID)EFI_LOADED_IMAGE_PROTOCOL_GUID);
    open_boot_volume(loaded->DeviceHandle);
    load_embedded_archive(loaded);
    struct boot_config config;
    load_boot_config(&config, loaded);
    struct session session = {};
    open_console(&config.serial, &session.log);

    bool succeeded = run_session(&session, &config);
    enum session_action next_action = session.next_action;

    session_close(&session);
    smp_stop_cpus();
    cpu_free_shared_tables();
    if (!succeeded)
        firmware.boot->Stall(ERROR_DISPLAY_MICROSECONDS); /* Closing the console clears the screen. */
    close_console();
    free(config.allocation);
    close_boot_volume();
    if (next_action == SESSION_POWER_OFF || next_action == SESSION_REBOOT)
        system->RuntimeServices->ResetSystem(next_action == SESSION_REBOOT ? EfiResetCold : EfiResetShutdown,
                                             EFI_SUCCESS, 0, nullptr);
    /* After EFI_SUCCESS the boot manager opens its menu instead of trying the next boot entry (UEFI 3.1.1). */
    return succeeded && firmware_is_started_by_shell() ? EFI_SUCCESS : EFI_ABORTED;
}

/* UEFI requires SSE to be enabled, but U-Boot 2023.01 leaves it off. */
[[gnu::target("general-regs-only")]] EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    if (!(READ_REGISTER(cr4) & CR4_OSFXSR)) {
        WRITE_REGISTER(cr0, (READ_REGISTER(cr0) & ~(CR0_EM | CR0_TS)) | CR0_MP);
        WRITE_REGISTER(cr4, READ_REGISTER(cr4) | CR4_OSFXSR | CR4_OSXMMEXCPT);
        __asm__ volatile("fninit");
    }
    return run_application(image, system);
}
