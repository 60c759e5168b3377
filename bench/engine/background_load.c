#include "bench/engine/background_load.h"

#include "pmu/cpu/exception.h"

/* Built-in kernels access at most one page on either side of each pointer. */
#define LOAD_SCRATCH_SIZE (4 * SMALL_PAGE)

enum { CALL_MICROSECONDS = 100, COPIES_BYTES = 1024 };

bool background_load_open(struct background_load *load, unsigned cpu, const struct kernel *kernel,
                          struct memory_region *buffer, uint64_t ticks_per_microsecond, struct error *error)
{
    bool stateful = kernel->flags & KERNEL_STATEFUL;
    *load = (struct background_load){
        .cpu = cpu,
        .call_ticks = stateful ? 0 : CALL_MICROSECONDS * ticks_per_microsecond,
        .plan = { .kind = WINDOW_READ,
                  .setup = kernel->setup,
                  .body = kernel->body,
                  .copies = stateful ? 1 : MAX(COPIES_BYTES / kernel->body.size, 1),
                  .loop = 1 },
    };
    if ((kernel->buffer_size && !buffer->size &&
         !platform_map_region(buffer, kernel->buffer_size, SMALL_PAGE, error)) ||
        !platform_map_region(&load->scratch, SCRATCH_AREA_COUNT * LOAD_SCRATCH_SIZE, SMALL_PAGE, error))
        return false;
    for (size_t i = 0; i < SCRATCH_AREA_COUNT; i++)
        load->plan.pointers[i] = load->scratch.address + i * LOAD_SCRATCH_SIZE + LOAD_SCRATCH_SIZE / 2;
    if (kernel->buffer_size)
        load->plan.pointers[SCRATCH_R14] = buffer->address;
    return code_space_reserve(&load->code_space, window_get_size_max(&load->plan, load->plan.copies), error);
}

void background_load_close(struct background_load *load)
{
    platform_unmap_region(&load->code_space);
    platform_unmap_region(&load->scratch);
}

/* The loop count grows during the run: calibrating it first would heat the core before monitoring starts. */
bool background_load_run_once(struct background_load *load)
{
    if (!load->window.entry) {
        struct emitter emitter = code_space_create_emitter(&load->code_space);
        load->window = window_emit(&emitter, &load->plan);
    }
    uint64_t start = cpu_read_tsc();
    load->started = true;
    load->last_result = platform_call_code(&(struct call_request){ .entry = load->window.entry });
    if (cpu_read_tsc() - start < load->call_ticks) {
        load->plan.loop *= 2;
        load->window.entry = 0;
    }
    return load->last_result.status == CALL_RETURNED;
}

bool background_load_check(const struct background_load *load, struct error *error)
{
    return load->last_result.status == CALL_RETURNED ||
           error_set(error, "the kernel that loads CPU %u stopped: %s", load->cpu,
                     exception_get_name(load->last_result.vector));
}

struct loaded_task_pair {
    struct background_load *load;
    void (*work)(void *);
    void *argument;
    struct cpu_task tasks[2];
};

static void run_work_under_load(void *argument)
{
    struct loaded_task_pair *pair = argument;
    while (!pair->load->started && !pair->tasks[1].done)
        __builtin_ia32_pause();
    pair->work(pair->argument);
}

static void run_load_until_done(void *argument)
{
    struct loaded_task_pair *pair = argument;
    while (background_load_run_once(pair->load) && !pair->tasks[0].done)
        continue;
}

bool run_with_background_load(struct background_load *load, unsigned cpu, void (*work)(void *), void *argument,
                              struct error *error)
{
    if (!load)
        return platform_run_on_cpu(cpu, work, argument, error);
    struct loaded_task_pair pair = { load,
                                     work,
                                     argument,
                                     { { .cpu = cpu, .work = run_work_under_load, .argument = &pair },
                                       { .cpu = load->cpu, .work = run_load_until_done, .argument = &pair } } };
    load->started = false;
    return platform_run_on_cpus(pair.tasks, ARRAY_LENGTH(pair.tasks), error) && background_load_check(load, error);
}
