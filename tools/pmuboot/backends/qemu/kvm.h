/* Checks the host settings that affect a KVM guest. `root` is the prefix of /dev, /proc and /sys; "" for this host. */
#pragma once

#include "lib/text/error.h"

/* Whether this user can start a guest. The error names the remedy. */
[[nodiscard]] bool kvm_is_accessible(const char *root, struct error *error);

/* False if a setting is known to leave guests without counters. The error names it. */
[[nodiscard]] bool kvm_may_have_pmu(const char *root, struct error *error);

/* The text of a note for the log if the host's NMI watchdog is on, and otherwise nullptr. */
const char *kvm_get_watchdog_note(const char *root);
