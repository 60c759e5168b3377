/* Metric definitions. A sum is a list of terms separated by " + " or " - ". A term is an optional weight "N*" and an
 * event: a generic name, a table name, or a hexadecimal config. "A|B" selects the first event that the core has. */
#pragma once

#include "lib/math/base.h"

struct metric_variant {
    const char *tables;  /* Space-separated table names, or nullptr for any. */
    const char *feature; /* A required feature of pmu/cpu/features.h, or nullptr. */
    const char *numerator, *denominator;
};

enum { METRIC_VARIANTS_MAX = 4 };

/* The first variant whose events all exist on the core is used. */
struct metric_definition {
    const char *name, *aliases, *unit;
    struct metric_variant variants[METRIC_VARIANTS_MAX];
};

enum topdown_class {
    TOPDOWN_RETIRING,
    TOPDOWN_BAD_SPECULATION,
    TOPDOWN_FRONTEND_BOUND,
    TOPDOWN_BACKEND_BOUND,
    TOPDOWN_SMT_CONTENTION,
    TOPDOWN_CLASS_COUNT
};

/* Marks the class that is computed as the total slots minus all other classes. */
#define TOPDOWN_REMAINDER "rest"

struct topdown_method {
    const char *tables, *slots;
    const char *classes[TOPDOWN_CLASS_COUNT];
};

extern const struct metric_definition metric_definitions[];
extern const size_t metric_definition_count;

extern const char *const topdown_names[TOPDOWN_CLASS_COUNT];
extern const struct topdown_method topdown_methods[];
extern const size_t topdown_method_count;
