#include "tools/pmuboot/cli/backend.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/pmuboot/backends/qemu/guest_config.h"
#include "tools/pmuboot/image/pack.h"
#include "tools/pmuboot/os/memory.h"
#include "tools/pmuboot/report/cpuid_log.h"

#define BACKEND_OPTION(id, ...) OPTION(id, .commands = "*", .linux_only = true, __VA_ARGS__)

BACKEND_OPTION(backend_option, .name = "on", .kind = OPTION_CHOICE, .value_syntax = "auto|kvm|sim|tcg|host",
               .help = "Where to run: KVM with the host's PMU, QEMU with the simulated PMU, QEMU with none, or this "
                       "process (default auto: KVM, else the simulator for what it counts exactly)");
BACKEND_OPTION(guest_cores_option, .name = "cores", .kind = OPTION_NUMBER, .value_syntax = "N", .min = 1, .max = 255,
               .help = "The guest's logical CPUs (default: 1, or up to the highest number in --cpu)");
BACKEND_OPTION(guest_memory_option, .name = "guest-memory", .kind = OPTION_SIZE, .value_syntax = "SIZE",
               .min = 64 * MIB, .max = 1024 * GIB,
               .help = "The guest's memory (default 512m, plus the size of the plan's files and buffers)");
BACKEND_OPTION(guest_timeout_option, .name = "patience", .kind = OPTION_NUMBER, .value_syntax = "MS", .min = 1,
               .max = UINT32_MAX,
               .help = "The guest's idle timeout between records (default: a minute, plus the plan's own waits)");
BACKEND_OPTION(qemu_argument_option, .name = "qemu-arg", .kind = OPTION_STRING, .value_syntax = "WORD",
               .repeatable = true, .help = "An extra argument for QEMU's command line");
BACKEND_OPTION(
    sim_pmu_option, .name = "pmu", .kind = OPTION_STRING, .value_syntax = "FLAVOUR",
    .help = "The simulated PMU: intel-v1 to intel-v6, amd-legacy, amd-ext, amd-v2 or hygon (default intel-v4)");
BACKEND_OPTION(sim_cpuid_option, .name = "cpuid", .kind = OPTION_FILE, .value_syntax = "FILE",
               .help = "Simulate the CPU of this `cpuid -r` dump, or log of `cpuid`");
BACKEND_OPTION(sim_defect_option, .name = "defect", .kind = OPTION_STRING, .value_syntax = "NAME", .repeatable = true,
               .help = "Inject a fault into the simulated PMU");
BACKEND_OPTION(sim_setting_option, .name = "sim", .kind = OPTION_STRING, .value_syntax = "KEY=VALUE",
               .repeatable = true, .help = "Any other setting of the simulator");

static bool is_simulator_option(const struct command_option *option)
{
    return option == &sim_pmu_option || option == &sim_cpuid_option || option == &sim_defect_option ||
           option == &sim_setting_option;
}

static bool is_guest_option(const struct command_option *option)
{
    return option == &guest_cores_option || option == &guest_memory_option || option == &guest_timeout_option ||
           option == &qemu_argument_option;
}

enum backend backend_get_selected(const struct invocation *options)
{
    return (enum backend)option_get_number(options, &backend_option, BACKEND_AUTO);
}

/* What the simulator reads instead of a --cpuid file that is a log or a pipe. Otherwise its path is empty. */
static struct memory_file cpuid_copy;

static bool prepare_cpuid_file(const char *path, struct error *error)
{
    struct file_contents dump;
    struct stat status;
    bool is_log;
    if (*cpuid_copy.path)
        return true;
    if (!read_cpuid_file(path, 32 * MIB, &dump, &is_log, error))
        return false;
    bool is_ready = (!is_log && stat(path, &status) == 0 && S_ISREG(status.st_mode)) ||
                    memory_file_open(&cpuid_copy, dump.bytes, dump.size, error);
    free(dump.bytes);
    return is_ready;
}

bool backend_validate_options(const struct invocation *options, struct error *error)
{
    for (size_t i = 0; i < options->argument_count; i++) {
        const struct command_option *option = options->arguments[i].option;
        const char *value = options->arguments[i].string;
        if (is_simulator_option(option) && backend_get_selected(options) != BACKEND_SIM)
            return error_set(error, "--%s sets up the simulator, so it needs --on sim", option->name);
        if (is_guest_option(option) && backend_get_selected(options) == BACKEND_HOST)
            return error_set(error, "--%s sets up a guest, and --on host has none", option->name);
        if (option == &sim_setting_option &&
            (!strchr(value, '=') || strcspn(value, ",=") != strcspn(value, "=") || value[0] == '='))
            return error_set(error, "--sim takes KEY=VALUE, not '%.80s'", value);
        if (option == &sim_cpuid_option && !prepare_cpuid_file(value, error))
            return false;
    }
    return true;
}

/* Blanks `serial` commands, which would move the log away from the port that QEMU forwards. */
static void copy_non_serial_line(void *plan, const struct plan_line *line)
{
    bool is_serial = line->invocation && line->invocation->command == command_find("serial");
    payload_add_line(plan, line->text, is_serial ? 0 : line->length);
}

static bool build_guest_efi(const struct payload *payload, struct file_contents *efi, struct error *error)
{
    struct payload filtered = {};
    bool packed = plan_for_each_line(payload->plan, payload->plan_size, copy_non_serial_line, &filtered, error);
    struct payload combined = payload_replace_plan(payload, &filtered);
    packed = packed && pack_efi_application(&combined, efi, error);
    payload_free(&filtered);
    return packed;
}

enum guest_exit_reason backend_boot_guest(enum backend backend, const struct invocation *options,
                                          const struct payload *payload, guest_serial_reader *reader, void *context,
                                          struct error *error)
{
    enum { COPIES_PER_FILE = 4 }; /* Two while the firmware loads the image, one in the image, one in the command. */
    struct guest_requirements requirements = guest_compute_requirements(payload);
    struct qemu_guest_config guest = {
        .use_kvm = backend == BACKEND_KVM,
        .use_simulator = backend == BACKEND_SIM,
        .cpu_count = (unsigned)option_get_number(options, &guest_cores_option, requirements.cpu_count),
        .threads_per_core = requirements.threads_per_core,
        .memory_size = option_get_number(options, &guest_memory_option,
                                         512 * MIB + requirements.memory_size +
                                             COPIES_PER_FILE * (payload->total_file_size / MIB) * MIB),
        .idle_timeout_ms = option_get_number(options, &guest_timeout_option, requirements.idle_timeout_ms),
    };
    for (size_t i = 0; i < options->argument_count; i++) {
        const struct option_argument *argument = &options->arguments[i];
        if (argument->option == &qemu_argument_option)
            string_vector_append(&guest.extra_arguments, "%s", argument->string);
        else if (argument->option == &sim_setting_option)
            string_vector_append(&guest.simulator_settings, "%s", argument->string);
        else if (argument->option == &sim_cpuid_option && *cpuid_copy.path)
            string_vector_append(&guest.simulator_settings, "cpuid=%s", cpuid_copy.path);
        else if (is_simulator_option(argument->option))
            string_vector_append(&guest.simulator_settings, "%s=%s", argument->option->name, argument->string);
    }
    enum guest_exit_reason exit_reason = GUEST_EXIT_FAILED;
    if (build_guest_efi(payload, &guest.efi, error)) {
        exit_reason = qemu_boot_guest(&guest, reader, context, error);
        free(guest.efi.bytes);
    }
    string_vector_free(&guest.simulator_settings);
    string_vector_free(&guest.extra_arguments);
    return exit_reason;
}
