#include "bench/loader/kernel_file_runner.h"

#include <stdlib.h>
#include <string.h>

#include "bench/engine/call_site.h"
#include "bench/engine/emitter.h"
#include "bench/engine/markers.h"
#include "bench/loader/libpfc.h"
#include "bench/results/expect.h"
#include "bench/results/system_state.h"

static struct machine_code get_field_code(const struct kernel_build *build, enum kernel_field field)
{
    return (struct machine_code){ build->fields[field].bytes, build->fields[field].size };
}

static struct call_target get_call_target(const struct loaded_program *program, enum program_entry entry)
{
    return (struct call_target){ program_get_entry_address(program, entry),
                                 program->layout.kind == PROGRAM_ASSEMBLY && program->snapshot.size };
}

/* Emits nothing for a build that is not a program. */
static void emit_entry_call(struct emitter *emitter, const struct loaded_program *program, enum program_entry entry)
{
    if (!program->memory.size)
        return;
    uint8_t bytes[CALL_SITE_SIZE_MAX];
    struct machine_code call = build_call_site(bytes, get_call_target(program, entry), (struct delay_chain){});
    emit_code(emitter, &call);
}

/* In the build for a region, only the region's own markers enable counting. */
static void emit_measured_call(struct emitter *emitter, const struct kernel *kernel,
                               const struct loaded_program *program, enum program_entry entry)
{
    static const uint64_t pause = MARKER_PAUSE, resume = MARKER_RESUME;
    size_t marker_size = kernel->region ? MARKER_SIZE : 0;
    emit_code(emitter, &(struct machine_code){ (const uint8_t *)&pause, marker_size });
    emit_entry_call(emitter, program, entry);
    emit_code(emitter, &(struct machine_code){ (const uint8_t *)&resume, marker_size });
}

/* Appends the file's setup code, then that of the options, and returns all of the emitter's code. */
static struct machine_code emit_setup(struct emitter *emitter, struct machine_code file_code,
                                      struct machine_code option_code)
{
    emit_code(emitter, &file_code);
    emit_code(emitter, &option_code);
    return emitter_get_code(emitter);
}

static void measure_build(struct run_context *run, const struct kernel_build *build,
                          const struct loaded_program *program, struct kernel kernel)
{
    struct emitter setup = { .is_growable = true }, once = setup, late = setup, body = setup, baseline = setup;
    emit_entry_call(&setup, program, ENTRY_SETUP);
    emit_entry_call(&once, program, ENTRY_SETUP_ONCE);
    kernel.setup = emit_setup(&setup, get_field_code(build, FIELD_SETUP), kernel.setup);
    kernel.setup_once = emit_setup(&once, get_field_code(build, FIELD_SETUP_ONCE), kernel.setup_once);
    kernel.late_setup = emit_setup(&late, get_field_code(build, FIELD_LATE_SETUP), kernel.late_setup);
    kernel.teardown = get_field_code(build, FIELD_FINISH);
    if (kernel.program) {
        emit_measured_call(&body, &kernel, program, ENTRY_BODY);
        emit_measured_call(&baseline, &kernel, program, ENTRY_BASELINE);
        kernel.body = emitter_get_code(&body);
        kernel.baseline = emitter_get_code(&baseline);
        kernel.baseline_target = get_call_target(program, ENTRY_BASELINE);
    } else if (build->fields[FIELD_BODY].bytes) {
        kernel.body = get_field_code(build, FIELD_BODY);
    }
    if (setup.out_of_memory || once.out_of_memory || late.out_of_memory || body.out_of_memory || baseline.out_of_memory)
        log_error(&run->session->log, kernel.name, "out of memory");
    else
        run_kernel(run, &kernel);
    uint8_t *const buffers[] = { setup.bytes, once.bytes, late.bytes, body.bytes, baseline.bytes };
    for (size_t i = 0; i < ARRAY_LENGTH(buffers); i++)
        free(buffers[i]);
}

static bool run_program(struct run_context *run, const struct kernel_build *build, struct kernel kernel,
                        bool has_ring_option, struct error *error)
{
    struct loaded_program program;
    bool loaded = program_load(&program, build, kernel.buffer_size, kernel.page_size, error);
    if (loaded) {
        kernel.flags |= KERNEL_STATEFUL;
        kernel.program = &program.memory;
        kernel.regions[0] = &program.memory;
        kernel.regions[1] = &program.stack;
        kernel.regions[2] = &program.heap;
        kernel.program_code_size = program.layout.code_size;
        if (program.layout.kind != PROGRAM_ASSEMBLY)
            kernel.buffer_size = kernel.page_size = 0; /* They configured the heap instead. */
        if (program.layout.kind == PROGRAM_LIBPFC) {
            system_state_protect(&kernel);
            libpfc_run_program(run, &program, &kernel, has_ring_option ? run->config.ring : 3);
            system_state_restore(&run->session->log);
        } else {
            measure_build(run, build, &program, kernel);
        }
        if (program.mailbox && (!kernel.region || program.mailbox->aborted))
            program_log_exit(&program, &run->session->log, kernel.name);
    }
    program_unload(&program);
    return loaded;
}

static bool run_build(struct run_context *run, const struct kernel_build *build, struct kernel kernel,
                      bool has_ring_option, struct error *error)
{
    bool is_program = build->fields[FIELD_LAYOUT].bytes;
    if (kernel.body.bytes && (is_program || build->fields[FIELD_BODY].bytes))
        return error_set(error, "the kernel file contains code, so it cannot be combined with --code");
    struct kernel_symbol *symbols = kernel_build_read_symbols(build, &kernel.symbol_count);
    if (!symbols)
        return error_set(error, "out of memory");
    kernel.symbols = symbols;
    if (build->fields[FIELD_ORIGIN].bytes)
        run->config.align = is_program ? 0 : kernel_build_get_origin(build); /* A program contains its padding. */
    bool ok = true;
    if (is_program)
        ok = run_program(run, build, kernel, has_ring_option, error);
    else
        measure_build(run, build, &(struct loaded_program){}, kernel);
    free(symbols);
    return ok;
}

void run_kernel_file(struct run_context *run, const struct file_contents *file, const struct kernel *user_kernel,
                     bool has_ring_option)
{
    struct log *log = &run->session->log;
    struct kernel_file reader;
    struct error error;
    if (!open_kernel_file(&reader, file->bytes, file->size, &error)) {
        log_error(log, user_kernel->name, "%s", error.message);
        return;
    }
    const char *expectations = run->expectations;
    char *region_expectations = expectations ? malloc(strlen(expectations) + 1) : nullptr;
    if (expectations && !region_expectations) {
        log_error(log, user_kernel->name, "out of memory");
        return;
    }
    run->expectations = region_expectations;
    bool program_failed = false; /* If the whole program fails, its regions are not run. */
    for (struct kernel_build build; !platform_is_cancelled() && kernel_file_read_build(&reader, &build);) {
        struct kernel kernel = *user_kernel;
        kernel.flags |= KERNEL_FROM_USER;
        kernel.region = (const char *)build.fields[FIELD_REGION].bytes;
        run->compiler = (const char *)build.fields[FIELD_COMPILER].bytes;
        run->compiler_flags = (const char *)build.fields[FIELD_COMPILER_FLAGS].bytes;
        if (!kernel.name)
            kernel.name = build.fields[FIELD_NAME].bytes ? (const char *)build.fields[FIELD_NAME].bytes : "code";
        if (expectations)
            expect_filter_by_region(expectations, kernel.region, region_expectations);
        uint64_t result_count = log->result_count, check_count = expect_count_checks(log);
        if (!program_failed && !run_build(run, &build, kernel, has_ring_option, &error))
            log_error(log, kernel.name, "%s", error.message);
        program_failed |= log->result_count == result_count && !kernel.region;
        expect_fail_unevaluated(log, check_count, kernel.name, run->core->index, region_expectations);
    }
    run->expectations = expectations;
    run->compiler = run->compiler_flags = nullptr;
    free(region_expectations);
}
