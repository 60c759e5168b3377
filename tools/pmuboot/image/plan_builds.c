#include "tools/pmuboot/image/plan_builds.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tools/pmuboot/compile/compile.h"
#include "tools/pmuboot/image/payload.h"
#include "tools/pmuboot/image/plan_lines.h"
#include "tools/pmuboot/os/memory.h"

enum { BUILD_THREADS_MAX = 64 };

struct plan_build_queue {
    struct plan_build_list *builds;
    const char *directory;
    atomic_size_t next_index, bytes_built;
};

static void collect_build(void *context, const struct plan_line *line)
{
    struct plan_build_list *builds = context;
    if (!line->invocation || !is_compilation_required(line->invocation))
        return;
    builds->items = grow_array(builds->items, builds->count, sizeof *builds->items);
    builds->items[builds->count++] =
        (struct plan_build){ .line_number = line->number,
                             .command = string_printf("%.*s", (int)line->length, line->text) };
}

struct plan_build_job {
    struct plan_build_queue *queue;
    struct plan_build *build;
};

static void compile_plan_line(void *context, const struct plan_line *line)
{
    const struct plan_build_job *job = context;

    struct error error;
    if (job->queue->bytes_built > PAYLOAD_SIZE_MAX)
        job->build->error_message = xstrdup("the plan's files are too large: the limit is 256 MiB in all");
    else if (compile_kernel(line->invocation, job->queue->directory, &job->build->kernel, &error))
        job->queue->bytes_built += job->build->kernel.size;
    else
        job->build->error_message = xstrdup(error.message);
}

static void *run_build_worker(void *context)
{
    struct plan_build_queue *queue = context;
    for (size_t i; (i = queue->next_index++) < queue->builds->count;) {
        struct plan_build_job job = { queue, &queue->builds->items[i] };
        struct error error;
        if (!plan_for_each_line(job.build->command, strlen(job.build->command), compile_plan_line, &job, &error))
            job.build->error_message = xstrdup(error.message);
    }
    return nullptr;
}

bool plan_builds_compile(struct plan_build_list *builds, const struct file_contents *plan, const char *directory,
                         struct error *error)
{
    *builds = (struct plan_build_list){};
    if (!plan_for_each_line(plan->bytes, plan->size, collect_build, builds, error))
        return false;
    cpu_set_t allowed_cpus;
    size_t cpu_count =
        sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) == 0 ? (size_t)CPU_COUNT(&allowed_cpus) : 1;
    size_t thread_limit = MIN(MIN(cpu_count, builds->count), BUILD_THREADS_MAX), thread_count = 0;
    struct plan_build_queue queue = { .builds = builds, .directory = directory };
    pthread_t threads[BUILD_THREADS_MAX];
    while (thread_count + 1 < thread_limit &&
           pthread_create(&threads[thread_count], nullptr, run_build_worker, &queue) == 0)
        thread_count++;
    run_build_worker(&queue);
    while (thread_count)
        pthread_join(threads[--thread_count], nullptr);
    return true;
}

static int compare_build_line(const void *line, const void *build)
{
    return (int)*(const unsigned *)line - (int)((const struct plan_build *)build)->line_number;
}

const struct plan_build *plan_builds_find(const struct plan_build_list *builds, unsigned line)
{
    return builds->count ? bsearch(&line, builds->items, builds->count, sizeof *builds->items, compare_build_line)
                         : nullptr;
}

void plan_builds_free(struct plan_build_list *builds)
{
    for (size_t i = 0; i < builds->count; i++) {
        free(builds->items[i].command);
        free(builds->items[i].kernel.bytes);
        free(builds->items[i].error_message);
    }
    free(builds->items);
}
