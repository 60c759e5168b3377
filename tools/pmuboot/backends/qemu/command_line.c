#include "tools/pmuboot/backends/qemu/command_line.h"

#include <stdlib.h>
#include <string.h>

#include "lib/formats/host_clock_protocol.h"
#include "tools/pmuboot/os/files.h"

#define APPEND_OPTION(argv, name, ...) (string_vector_append(argv, name), string_vector_append(argv, __VA_ARGS__))

/* Appends `separator` and `value` to the last argument. QEMU requires commas in `value` to be doubled. */
static void append_property(struct string_vector *argv, const char *separator, const char *value)
{
    char **argument = &argv->items[argv->count - 1];
    *argument = xrealloc(*argument, strlen(*argument) + strlen(separator) + 2 * strlen(value) + 1);
    char *out = stpcpy(strchr(*argument, '\0'), separator);
    for (; *value; value++) {
        *out++ = *value;
        if (*value == ',')
            *out++ = ',';
    }
    *out = '\0';
}

static bool add_simulator_plugin(struct string_vector *argv, const struct string_vector *settings, struct error *error)
{
    char *plugin = find_installed_file("pmuboot-sim.so", error);
    if (!plugin)
        return false;
    APPEND_OPTION(argv, "-plugin", "file=");
    append_property(argv, "", plugin);
    free(plugin);
    for (size_t i = 0; i < settings->count; i++)
        append_property(argv, ",", settings->items[i]);
    return true;
}

bool qemu_build_command_line(struct string_vector *argv, const struct qemu_guest_config *guest, const char *rom_path,
                             const char *efi_path, int clock_socket, struct error *error)
{
    string_vector_append(argv, "%s", get_env_or_default("PMUBOOT_QEMU", "qemu-system-x86_64"));
    string_vector_append_all(argv, (const char *[]){ "-nodefaults", "-no-user-config", "-no-reboot", nullptr });
    APPEND_OPTION(argv, "-name", "pmuboot,debug-threads=on");
    APPEND_OPTION(argv, "-display", "none");
    APPEND_OPTION(argv, "-serial", "stdio");
    /* The firmware would probe each of these devices. QEMU before 7.0 cannot omit the keyboard. */
    APPEND_OPTION(argv, "-machine", "q35,sata=off,smbus=off,smm=off,vmport=off");
    APPEND_OPTION(argv, "-accel", guest->use_kvm ? "kvm" : "tcg");
    APPEND_OPTION(argv, "-cpu", guest->use_kvm ? "host,pmu=on" : "max");
    APPEND_OPTION(argv, "-smp", "%u%s", (unsigned)align_up(guest->cpu_count, guest->threads_per_core),
                  guest->threads_per_core > 1 ? ",threads=2" : "");
    APPEND_OPTION(argv, "-m", "%lluM", (unsigned long long)(align_up(guest->memory_size, MIB) / MIB));
    APPEND_OPTION(argv, "-bios", "%s", rom_path);
    /* OVMF starts a -kernel image before it scans disks or waits at a menu. */
    APPEND_OPTION(argv, "-kernel", "%s", efi_path);
    APPEND_OPTION(argv, "-chardev", "socket,id=host-clock,fd=%d", clock_socket);
    APPEND_OPTION(argv, "-device", "isa-serial,chardev=host-clock,index=3,iobase=%#x", HOST_CLOCK_PORT);
    APPEND_OPTION(argv, "-acpitable", "sig=" HOST_CLOCK_ACPI_SIGNATURE ",data=/dev/null");
    if (guest->use_simulator && !add_simulator_plugin(argv, &guest->simulator_settings, error))
        return false;
    string_vector_append_all(argv, (const char *const *)guest->extra_arguments.items);
    return true;
}
