/* Initializes the plugin, and instruments each translated block for the current level of detail. */
#include "tools/sim/plugin.h"

#include <errno.h>
#include <string.h>
#include <time.h>

enum { BLOCK_INSTRUCTIONS_MAX = 512 }; /* QEMU's TCG_MAX_INSNS */

struct sim_machine sim_machine;
struct sim_thread sim_threads[SIM_CORES_MAX];

static _Atomic enum sim_detail instrumented_detail; /* of every existing translation */
static struct sim_block *_Atomic blocks;
static FILE *stats_file;
static unsigned vcpu_count;

/* Reads the TSC and CLOCK_MONOTONIC together; of 16 attempts, returns the one with the shortest duration. */
static uint64_t read_ticks_and_time(double *seconds)
{
    uint64_t min_duration = UINT64_MAX, ticks = 0;
    for (int attempt = 0; attempt < 16; attempt++) {
        struct timespec now;
        uint64_t before = sim_qemu_read_ticks();
        clock_gettime(CLOCK_MONOTONIC, &now);
        uint64_t duration = sim_qemu_read_ticks() - before;
        if (duration < min_duration) {
            min_duration = duration;
            ticks = before;
            *seconds = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
        }
    }
    return ticks;
}

static double measure_tsc_hz(void)
{
    double start = 0, end = 0;
    uint64_t first = read_ticks_and_time(&start);
    nanosleep(&(struct timespec){ .tv_nsec = 2000000 }, nullptr);
    uint64_t ticks = read_ticks_and_time(&end) - first;
    return (double)ticks / (end - start);
}

/* At the first translation, when the boot CPU is at reset and the others wait. */
static void attach_vcpus(void)
{
    sim_machine.read_ticks = sim_qemu_read_ticks;
    sim_machine.tsc_hz = measure_tsc_hz();
    for (unsigned i = 0; i < vcpu_count; i++) {
        struct sim_thread *thread = &sim_threads[i];
        sim_qemu_attach(&thread->vcpu, i);
        thread->core =
            sim_machine_add_core(&sim_machine, i, sim_cpuid_get_package(sim_qemu_execute_cpuid, &thread->vcpu));
    }
}

static void register_intercept(struct qemu_plugin_insn *instruction, size_t index, uint16_t offset, size_t length,
                               enum sim_action action)
{
    union sim_site site = {
        .index = (uint16_t)index, .offset = offset, .length = (uint8_t)length, .action = (uint8_t)action
    };
    sim_qemu_hook_instruction(instruction, sim_handle_intercept, site.data, true);
}

/* If QEMU does not synchronize registers for a callback, a register is current only if a memory access or the end of
 * the block precedes the next write to it. */
static bool is_flush_address_readable(const struct sim_block *block, unsigned index)
{
    const struct sim_instruction *instructions = block->instructions, *flush = &instructions[index];
    unsigned used = 0, stale = 0;
    used |= flush->line.base < SIM_RIP ? 1U << flush->line.base : 0;
    used |= flush->line.index < SIM_RIP ? 1U << flush->line.index : 0;
    for (unsigned i = 0; i < index; i++)
        stale = (instructions[i].accesses_memory ? 0 : stale) | instructions[i].written_registers;
    for (unsigned i = index + 1; i < block->count && !instructions[i].accesses_memory; i++)
        if (instructions[i].written_registers & stale & used)
            return sim_qemu_syncs_registers();
    return true;
}

static void instrument_instruction(struct qemu_plugin_insn *handle, struct sim_block *block, unsigned index,
                                   enum sim_detail detail)
{
    struct sim_instruction *instruction = &block->instructions[index];
    if (index && index == block->count - 1)
        sim_qemu_hook_instruction(handle, sim_handle_last_instruction, nullptr, false);
    if (index && instruction[-1].action == ACTION_RDMSR && stats_file)
        sim_qemu_hook_instruction(handle, sim_handle_msr_read, nullptr, true);
    if (instruction->action == ACTION_HALT) {
        sim_qemu_hook_instruction(handle, sim_handle_halt, nullptr, false);
    } else if (instruction->action == ACTION_FLUSH_LINE || instruction->action == ACTION_FLUSH_CACHES) {
        bool line = instruction->action == ACTION_FLUSH_LINE && is_flush_address_readable(block, index);
        if (detail == DETAIL_MEMORY)
            sim_qemu_hook_instruction(handle, line ? sim_handle_flush_line : sim_handle_flush_caches, instruction,
                                      line);
    } else if (instruction->action != ACTION_NONE) {
        register_intercept(handle, index, instruction->offset, instruction->length, instruction->action);
    }
    if (instruction->uses_cache && detail == DETAIL_MEMORY)
        sim_qemu_hook_access(handle, sim_handle_access);
    if (instruction->is_rep_string)
        sim_qemu_hook_access(handle, sim_handle_rep_access);
}

static void instrument_block(struct qemu_plugin_tb *translation, size_t length, enum sim_detail detail)
{
    const struct sim_options *options = &sim_machine.options;
    uint32_t hflags = sim_threads[sim_qemu_get_current_vcpu()].vcpu.state->hflags;
    unsigned bits = hflags & HFLAGS_CS64 ? 64 : hflags & HFLAGS_CS32 ? 32 : 16, count = 0;
    struct sim_instruction instructions[BLOCK_INSTRUCTIONS_MAX];
    struct qemu_plugin_insn *handles[BLOCK_INSTRUCTIONS_MAX];
    /* The last instruction can be truncated: QEMU then moves it to the next block, or faults on it. */
    for (; count < length && count < BLOCK_INSTRUCTIONS_MAX; count++) {
        struct sim_instruction *instruction = &instructions[count];
        uint8_t bytes[16];
        size_t size;
        handles[count] = sim_qemu_get_instruction(translation, count, bytes, &size);
        if (!sim_decode_instruction(instruction, bytes, size, bits) && instruction->action != ACTION_EVEX && count &&
            count == length - 1)
            break;
        if (size == options->watch_length && memcmp(bytes, options->watch, size) == 0)
            instruction->terms[instruction->term_count++] = (struct sim_term){ SIGNAL_WATCHED, 1 };
    }

    struct sim_block *block = sim_block_create(instructions, count);
    block->next = atomic_exchange(&blocks, block);
    sim_qemu_hook_block(translation, sim_handle_block, block);
    for (unsigned i = 0; i < count; i++)
        instrument_instruction(handles[i], block, i, detail);
}

void sim_handle_translation(struct qemu_plugin_tb *translation)
{
    if (!sim_threads[0].core)
        attach_vcpus();
    size_t length = sim_qemu_get_block_length(translation);
    enum sim_detail detail = sim_machine.detail;
    if (detail != DETAIL_NONE && length) {
        instrument_block(translation, length, detail);
        return;
    }
    for (size_t i = 0; i < length; i++) {
        uint8_t bytes[16];
        size_t size;
        struct qemu_plugin_insn *instruction = sim_qemu_get_instruction(translation, i, bytes, &size);
        enum sim_action action = sim_decode_intercept(bytes, size);
        if (action != ACTION_NONE)
            register_intercept(instruction, i, 0, size, action);
    }
}

/* Frees every block except those that a core has not retired yet. */
void sim_handle_flush(void)
{
    instrumented_detail = sim_machine.detail;
    for (struct sim_block *block = atomic_exchange(&blocks, nullptr), *next; block; block = next) {
        next = block->next;
        const struct sim_thread *thread = sim_threads;
        while (thread->core && thread->core->block != block)
            thread++;
        if (thread->core)
            block->next = atomic_exchange(&blocks, block);
        else
            free(block);
    }
}

void sim_update_instrumentation(struct sim_thread *thread)
{
    if (sim_machine.detail > instrumented_detail)
        sim_qemu_flush_translations(&thread->vcpu);
}

void sim_handle_exit(void)
{
    if (!stats_file)
        return;
    for (struct sim_thread *thread = sim_threads; thread->core; thread++)
        sim_stats_write(&thread->stats, thread->core, stats_file);
    if (fclose(stats_file) != 0)
        sim_print_error("%s: %s", sim_machine.options.stats_path, strerror(errno));
}

bool sim_plugin_install(unsigned vcpus, int count, char **arguments, char *message)
{
    vcpu_count = vcpus;
    /* QEMU frees its own copies. */
    char **copies = sim_realloc(nullptr, (size_t)(count + 1) * sizeof *copies);
    for (int i = 0; i < count; i++)
        copies[i] = sim_check_allocation(strdup(arguments[i]));
    bool opened = sim_machine_open(&sim_machine, count, copies, message);
    free(copies);
    if (!opened)
        return false;
    if (vcpu_count >= SIM_CORES_MAX)
        return sim_set_error(message, "the vCPU count exceeds the simulator's limit of %d", SIM_CORES_MAX - 1);
    for (unsigned cpu = vcpu_count; cpu < SIM_DEFECT_CPUS; cpu++)
        if (sim_machine.options.cpu_defects[cpu])
            return sim_set_error(message, "defect: there is no CPU %u", cpu);
    const char *path = sim_machine.options.stats_path;
    if (path && !(stats_file = fopen(path, "w")))
        return sim_set_error(message, "%s: %s", path, strerror(errno));
    return true;
}
