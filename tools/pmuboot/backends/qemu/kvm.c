#include "tools/pmuboot/backends/qemu/kvm.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/pmuboot/os/files.h"

#define PERF_SYSFS_DIRECTORY "/sys/bus/event_source/devices"

/* Sets errno on failure. */
static bool can_access(const char *root, const char *name, int mode)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s%s", root, name);
    return access(path, mode) == 0;
}

bool kvm_is_accessible(const char *root, struct error *error)
{
    int error_number = can_access(root, "/dev/kvm", R_OK | W_OK) ? 0 : errno;
    if (error_number == ENOENT)
        return error_set(error, "there is no /dev/kvm: turn on virtualization in the firmware and load kvm_intel or "
                                "kvm_amd, or give this container the device");
    return !error_number || error_set(error, "no access to /dev/kvm (%s): join the group that owns it, usually kvm",
                                      strerror(error_number));
}

/* Whether the first character of the file `name` is one of `values`. False if this kernel has no such file. */
static bool has_setting_value(const char *root, const char *name, const char *values)
{
    char *path = string_printf("%s%s", root, name);
    struct file_contents value;
    struct error ignored;
    bool matches = file_read(path, SYSFS_FILE_SIZE, &value, &ignored) && value.size && strchr(values, value.bytes[0]);
    free(value.bytes);
    free(path);
    return matches;
}

bool kvm_may_have_pmu(const char *root, struct error *error)
{
    /* In these two cases KVM clears enable_pmu by itself, so they come first. */
    if (can_access(root, PERF_SYSFS_DIRECTORY "/cpu_core", F_OK) &&
        can_access(root, PERF_SYSFS_DIRECTORY "/cpu_atom", F_OK))
        return error_set(error, "this is a hybrid host, with two core types, on which KVM gives guests no "
                                "PMU: turn the efficiency cores off in the firmware, or boot from a USB drive");
    if (can_access(root, PERF_SYSFS_DIRECTORY, F_OK) && !can_access(root, PERF_SYSFS_DIRECTORY "/cpu", F_OK) &&
        !can_access(root, PERF_SYSFS_DIRECTORY "/cpu_core", F_OK))
        return error_set(error,
                         "the host has no PMU to pass through (no " PERF_SYSFS_DIRECTORY "/cpu): if it is a virtual "
                         "machine itself, turn on its virtual PMU");
    return !has_setting_value(root, "/sys/module/kvm/parameters/enable_pmu", "N0") ||
           error_set(error, "the host's kvm module has enable_pmu=0: load it again with enable_pmu=1");
}

const char *kvm_get_watchdog_note(const char *root)
{
    if (!has_setting_value(root, "/proc/sys/kernel/nmi_watchdog", "1"))
        return nullptr;
    return "the host's NMI watchdog is on and usually holds one counter, so long event lists take more passes; "
           "`sysctl kernel.nmi_watchdog=0` frees it";
}
