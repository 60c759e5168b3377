/* A built-in kernel, as the macros of kernel.inc lay it out. */
#pragma once

#include "bench/engine/kernel.h"
#include "bench/session/log.h"
#include "lib/formats/registry.h"

/* The metadata by which the suite lists, selects and skips a kernel or a study. */
struct suite_entry_info {
    const char *group, *name;
    const char *summary;
    const char *required_features; /* For has_cpu_features. */
};

/* Logs a skip record for the kernel or study `name`. */
void log_skipped_kernel(struct log *log, const char *name, const char *reason);

enum builtin_flag { BUILTIN_STATEFUL = 1, BUILTIN_RING_0 = 2 };

struct builtin_kernel {
    struct suite_entry_info info;
    struct machine_code body;
    const struct machine_code *setup;
    uint64_t instructions, branches, operations;
    uint64_t flags;
    uint64_t buffer_size;
    const struct kernel_symbol *symbols;
    size_t symbol_count;
};

REGISTRY_DECLARE(kernels, struct builtin_kernel);

struct kernel builtin_create_kernel(const struct builtin_kernel *builtin);
