/* Takes the rounds of one pass until their estimates converge, discarding those that had a busy sibling. */
#pragma once

#include "bench/engine/job.h"
#include "bench/engine/sample_set.h"

struct pass_samples {
    const struct pass *pass;
    struct sample_set set;
    uint64_t counted_columns; /* A bit for each column that counted in this pass. */
    bool rejected[COLUMNS_MAX];
    bool detects_smis;       /* An SMI would have been detected. */
    double sibling_slowdown; /* The fraction of the issue width lost to a busy sibling; 0 if enough rounds were idle. */
    double level_shift;      /* The fraction by which discarded rounds were lower, beyond the uncertainty. */
};

/* What the TSC, or the estimate of cycles from it, must reach before sampling stops. */
enum time_criterion { TIME_IGNORED, TIME_STABLE, TIME_CONVERGED };

/* Free samples->set after a failure too. */
[[nodiscard]] bool collect_pass_samples(struct measurement_job *job, const struct pass *pass,
                                        enum time_criterion time_criterion, struct pass_samples *samples);
