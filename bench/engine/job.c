#include "bench/engine/job.h"

#include "bench/engine/fragments.h"
#include "bench/engine/markers.h"

bool job_has_feature(const struct measurement_job *job, const char *name)
{
    return has_cpu_features(&job->core->features, name, (char[FEATURE_NAME_SIZE]){});
}

static bool map_buffer(struct measurement_job *job, struct error *error)
{
    const struct kernel *kernel = job->kernel;
    if (!kernel->page_size)
        return kernel->buffer_size >= LARGE_PAGE
                   ? region_map_preferring_large_pages(&job->buffer, kernel->buffer_size, error)
                   : platform_map_region(&job->buffer, kernel->buffer_size, SMALL_PAGE, error);
    return platform_map_region(&job->buffer, kernel->buffer_size, kernel->page_size, error) &&
           (job->buffer.page_size == kernel->page_size ||
            error_set(error, "cannot map %zu KiB: too few free pages of %zu KiB", job->buffer.size / 1024,
                      (size_t)kernel->page_size / 1024));
}

static void list_flushed_regions(struct measurement_job *job)
{
    const struct memory_region **next = job->plan.flushed_regions;
    for (size_t i = 0; i < SCRATCH_AREA_COUNT; i++)
        *next++ = &job->workspace->scratch[i];
    if (job->buffer.size)
        *next++ = &job->buffer;
    for (size_t i = 0; i < KERNEL_REGIONS_MAX; i++)
        if (job->kernel->regions[i] && job->kernel->regions[i]->size)
            *next++ = job->kernel->regions[i];
}

bool job_open(struct measurement_job *job)
{
    struct error *error = job->error;
    const struct kernel *kernel = job->kernel;
    const struct measurement_config *config = job->config;
    if (kernel->program && (config->unroll > 1 || config->loop > 1))
        return error_set(error, "code with a data section runs once a sample: omit --unroll and --loop");
    if (!job->mode->executes_once && !check_unrolled_size(kernel->body.size, config->unroll, error))
        return false;

    job->plan = (struct window_plan){
        .kind = WINDOW_READ,
        .setup = kernel->setup,
        .late_setup = kernel->late_setup,
        .body = kernel->body,
        .teardown = kernel->teardown,
        .align = config->align,
        .cold = config->cold,
        .vector_reset = job_has_feature(job, "avx") ? &code_xrstor : &code_fxrstor,
    };
    if (kernel->flags & KERNEL_FROM_USER) {
        struct machine_code user_code = kernel_get_code(kernel);
        job->plan.marker_count = markers_count(&kernel->body);
        job->has_markers = job->plan.marker_count || (kernel->program && markers_count(&user_code));
    }
    job->plan.clears_markers = job->has_markers;
    if (job->has_markers && job->mode->uses_range_views)
        return error_set(error, "--range cannot be combined with markers or regions");
    if (job->mode->uses_range_views && !job->core->capabilities.has_ring0)
        return error_set(error, "--range needs ring 0, which a Linux process does not have");
    if (job->has_markers && kernel->program)
        markers_patch_program(kernel);

    if (!workspace_prepare(job->workspace, 0, error) || (kernel->buffer_size && !map_buffer(job, error)) ||
        (job->mode->uses_range_views && !range_open(&job->range, kernel, config->range, error)))
        return false;
    workspace_get_pointers(job->workspace, job->plan.pointers);
    if (job->buffer.size)
        job->plan.pointers[SCRATCH_R14] = job->buffer.address;
    list_flushed_regions(job);
    return true;
}

void job_close(struct measurement_job *job)
{
    range_close(&job->range);
    platform_unmap_region(&job->buffer);
    workspace_reset(job->workspace);
}

uint64_t job_count_executions(const struct measurement_job *job)
{
    return job->extra_copies * MAX(job->plan.loop, 1);
}

/* An upper bound for the windows that hold no kernel code, and for the marker callees. */
#define HELPER_WINDOWS_MAX (64 * KIB)

bool job_run_on_cpu(struct measurement_job *job, size_t long_copies, size_t short_copies, void (*work)(void *),
                    void *argument)
{
    size_t size = window_get_size_max(&job->plan, long_copies) +
                  (job->extrapolates_call ? 3 : 1) * window_get_size_max(&job->plan, MAX(short_copies, 1));
    size += job->kernel->setup_once.size + HELPER_WINDOWS_MAX;
    if (size > INT32_MAX)
        return error_set(job->error, "the marker handlers need %zu MiB of code; the limit is 2 GiB: lower --unroll",
                         size >> 20);
    job->failed = false;
    return workspace_prepare(job->workspace, size, job->error) &&
           (!job->mode->uses_range_views ||
            range_reserve_view(&job->range, &job->workspace->code_space, size, job->error)) &&
           run_with_background_load(job->request->sibling_load, job->core->index, work, argument, job->error) &&
           !job->failed;
}

void job_program_counters(struct measurement_job *job, const struct pass *pass)
{
    counting_start_pass(&job->counting, &job->workspace->code_space, &job->core->pmu, pass, job->mode->counter_rings);
}
