/* Turns executed blocks into signals. One instruction retires in a cycle, after its stall if it has one. */
#include "tools/sim/machine.h"

#include <string.h>

enum { RECOVERY_CYCLES = 10, REFILL_CYCLES = 5 };

static void derive_signals(struct sim_core *core)
{
    uint64_t *counts = core->counts, width = core->model.slots_per_cycle;
    counts[SIGNAL_REFERENCE_CYCLE] = sim_clocks_advance(core, counts[SIGNAL_CYCLE]);

    /* A taken branch wastes one front-end slot. The remaining slots are back-end bound. */
    counts[SIGNAL_BAD_SLOT] = width * counts[SIGNAL_RECOVERY_CYCLE];
    counts[SIGNAL_FRONTEND_SLOT] = width * counts[SIGNAL_DECODE_CYCLE] + sim_sum_signals(counts, ON_NEAR_TAKEN);
    /* TOPDOWN_BAD_SPECULATION.ALL of these cores includes the refill after a mispredict. */
    counts[core->model.uarch & (SKYMONT | DARKMONT) ? SIGNAL_BAD_SLOT : SIGNAL_FRONTEND_SLOT] +=
        width * counts[SIGNAL_REFILL_CYCLE];
    counts[SIGNAL_BACKEND_SLOT] = width * counts[SIGNAL_CYCLE] - sim_sum_signals(counts, ON_SLOT);
}

void sim_core_update_tracing(struct sim_core *core)
{
    core->counting_enabled =
        core->counters.any_enabled || core->tsc_read_rip || core->pmi_cycle || sim_controls_is_irperf_enabled(core);
    core->pmi_distance = sim_counters_get_pmi_distance(&core->counters);
    if (core->pmi_cycle && core->pmi_cycle - core->cycles <= core->pmi_distance)
        core->pmi_distance = core->pmi_cycle - core->cycles - 1;
}

/* The interrupt arrives `skid` cycles after the overflow, even if the counter has been stopped by then. */
static void update_pending_pmi(struct sim_core *core)
{
    if (core->counters.pmi_pending && !core->pmi_cycle)
        core->pmi_cycle = core->cycles + core->machine->options.skid;
    core->counters.pmi_pending = false;
    if (core->pmi_cycle && core->cycles >= core->pmi_cycle) {
        core->requests |= REQUEST_PMI;
        core->pmi_cycle = 0;
    }
}

void sim_core_flush_counts(struct sim_core *core)
{
    if (!core->counts[SIGNAL_CYCLE])
        return;
    derive_signals(core);
    sim_counters_advance(&core->counters, core->counts);
    core->instructions += core->counts[SIGNAL_INSTRUCTION];
    core->cycles += core->counts[SIGNAL_CYCLE];
    core->watched_count += core->counts[SIGNAL_WATCHED];
    memset(core->counts, 0, sizeof core->counts);
    update_pending_pmi(core);
    sim_core_update_tracing(core);
}

static void end_cycle(struct sim_core *core)
{
    if (core->counters.needs_cycle_steps || core->counts[SIGNAL_CYCLE] > core->pmi_distance)
        sim_core_flush_counts(core);
}

/* Adds `cycles` in which nothing retires. `signal` is SIGNAL_CYCLE, or a signal that is counted in addition to it. */
static void add_stall_cycles(struct sim_core *core, enum sim_signal signal, unsigned cycles)
{
    for (unsigned step = core->counters.needs_cycle_steps ? 1 : cycles; cycles; cycles -= step) {
        core->counts[SIGNAL_CYCLE] += step;
        core->counts[signal] += signal == SIGNAL_CYCLE ? 0 : step;
        end_cycle(core);
    }
}

/* Looks the instruction up in the decoded cache, and adds it. On Intel, a write to CR3 invalidates every tag. */
static bool access_decoded_cache(struct sim_core *core, uint64_t address)
{
    uint64_t *entry = &core->decoded_tags[(address + (address >> 21) * 40503) % SIM_DECODED_ENTRIES];
    uint64_t tag = address ^ (core->model.uarch & ANY_INTEL ? (uint64_t)core->cr3_write_count << 48 : 0);
    bool hit = *entry == tag;
    *entry = tag;
    return hit && !core->in_legacy_decode;
}

/* The SMT sibling is idle for the first of every four spans of `sibling-busy` cycles. */
static bool is_sibling_busy(const struct sim_core *core)
{
    uint64_t span = core->machine->options.sibling_span;
    return span && (core->cycles + core->counts[SIGNAL_CYCLE]) / span % 4 != 0;
}

/* The caller ends the instruction's last cycle with end_cycle(). */
static void execute_instruction(struct sim_core *core, const struct sim_instruction *instruction)
{
    unsigned frontend_stall = (unsigned)core->machine->options.frontend_stall;
    if (frontend_stall && !access_decoded_cache(core, core->block_address + instruction->offset))
        add_stall_cycles(core, SIGNAL_DECODE_CYCLE, frontend_stall);
    add_stall_cycles(core, SIGNAL_CYCLE,
                     instruction->stall ? instruction->stall
                                        : !instruction->reads_destination && is_sibling_busy(core));
    for (unsigned i = 0; i < instruction->term_count; i++)
        core->counts[instruction->terms[i].signal] += instruction->terms[i].count;
}

/* Counts the branch. Returns its mispredict signal, or 0 if it was predicted. */
static unsigned resolve_branch(struct sim_core *core, const struct sim_instruction *branch, uint64_t target)
{
    static const uint8_t taken_signals[] = { [FLOW_CONDITIONAL] = SIGNAL_TAKEN_CONDITIONAL,
                                             [FLOW_JUMP] = SIGNAL_JUMP,
                                             [FLOW_INDIRECT_JUMP] = SIGNAL_INDIRECT_JUMP,
                                             [FLOW_CALL] = SIGNAL_CALL,
                                             [FLOW_INDIRECT_CALL] = SIGNAL_INDIRECT_CALL,
                                             [FLOW_RETURN] = SIGNAL_RETURN,
                                             [FLOW_FAR] = SIGNAL_FAR_BRANCH };
    struct sim_predictor *predictor = &core->predictor;
    uint64_t address = core->block_address + branch->offset, fall_through = address + branch->length;
    if (branch->flow == FLOW_CALL || branch->flow == FLOW_INDIRECT_CALL)
        sim_predictor_push_return(predictor, fall_through);
    if (target != fall_through || branch->flow != FLOW_CONDITIONAL)
        core->in_legacy_decode = branch->flow == FLOW_FAR;
    bool not_taken = branch->flow == FLOW_CONDITIONAL && target == fall_through;
    core->counts[not_taken ? SIGNAL_NOT_TAKEN : taken_signals[branch->flow]]++;
    if (branch->flow == FLOW_CONDITIONAL)
        return sim_predict_direction(predictor, address, !not_taken) ? 0 : SIGNAL_MISSED_CONDITIONAL;
    if (branch->flow == FLOW_INDIRECT_JUMP || branch->flow == FLOW_INDIRECT_CALL)
        return sim_predict_target(predictor, address, target) ? 0 : SIGNAL_MISSED_INDIRECT;
    return branch->flow != FLOW_RETURN || sim_predict_return(predictor, target) ? 0 : SIGNAL_MISSED_RETURN;
}

void sim_core_start_block(struct sim_core *core, const struct sim_block *block, uint64_t address)
{
    core->block = block;
    core->block_address = address;
    core->retired_in_block = 0;
    core->reached_last = block->count == 1;
}

void sim_core_retire_before(struct sim_core *core, unsigned index)
{
    for (; core->block && core->retired_in_block < index; core->retired_in_block++) {
        execute_instruction(core, &core->block->instructions[core->retired_in_block]);
        end_cycle(core);
    }
}

static void retire_whole_block(struct sim_core *core, uint64_t next)
{
    const struct sim_options *options = &core->machine->options;
    const struct sim_block *block = core->block;
    const struct sim_instruction *last = &block->instructions[block->count - 1];
    if (core->counters.needs_cycle_steps || core->retired_in_block || options->frontend_stall ||
        options->sibling_span) {
        sim_core_retire_before(core, block->count - 1);
        execute_instruction(core, last);
    } else {
        for (unsigned i = 0; i < block->total_count; i++)
            core->counts[block->totals[i].signal] += block->totals[i].count;
    }
    unsigned mispredict_signal = last->flow == FLOW_NEXT ? 0 : resolve_branch(core, last, next);
    if (mispredict_signal)
        core->counts[mispredict_signal]++;
    end_cycle(core);
    if (mispredict_signal) {
        add_stall_cycles(core, SIGNAL_RECOVERY_CYCLE, RECOVERY_CYCLES);
        add_stall_cycles(core, SIGNAL_REFILL_CYCLE, REFILL_CYCLES);
    }
}

void sim_core_end_block(struct sim_core *core, uint64_t next)
{
    const struct sim_block *block = core->block;
    const struct sim_instruction *last = &block->instructions[block->count - 1];
    uint64_t offset = next - core->block_address;
    /* An instruction that runs again has faulted, or is in mid-REP, unless it is a branch to itself. */
    if (core->reached_last && (offset != last->offset || last->flow != FLOW_NEXT)) {
        retire_whole_block(core, next);
    } else if (offset < block->size) {
        unsigned index = 0;
        while (index < block->count - 1 && block->instructions[index].offset < offset)
            index++;
        sim_core_retire_before(core, index);
    } else if (offset == block->size && last->flow == FLOW_NEXT) {
        /* QEMU executed the last instruction without its callback. */
        retire_whole_block(core, next);
    }
    core->block = nullptr;
}

void sim_core_retire_synthetic(struct sim_core *core, unsigned count)
{
    while (count--) {
        core->counts[SIGNAL_INSTRUCTION]++;
        core->counts[SIGNAL_CYCLE]++;
        end_cycle(core);
    }
}

void sim_core_count_interrupt(struct sim_core *core)
{
    core->in_legacy_decode = true;
    for (uint64_t i = 0; i < core->machine->options.interrupt_overcount; i++) {
        core->counts[SIGNAL_FAR_BRANCH]++;
        sim_core_retire_synthetic(core, 1);
    }
}

/* Only this core writes its totals; its package's L3 counters read them. */
static void increment_total(_Atomic uint64_t *total)
{
    atomic_store_explicit(total, atomic_load_explicit(total, memory_order_relaxed) + 1, memory_order_relaxed);
}

void sim_core_access_memory(struct sim_core *core, uint64_t address)
{
    unsigned misses = sim_cache_access(&core->cache, address);
    if (!misses)
        return;
    increment_total(&core->llc_references);
    if (misses > 1)
        increment_total(&core->llc_misses);
    if (core->block) {
        core->counts[SIGNAL_L1_MISS]++;
        core->counts[SIGNAL_LLC_MISS] += misses > 1;
    }
}

void sim_core_switch_context(struct sim_core *core, unsigned context)
{
    if (context == core->counters.context)
        return;
    if (context & ~core->counters.context & CONTEXT_SMM) {
        core->counts[SIGNAL_SMI]++;
        add_stall_cycles(core, SIGNAL_CYCLE, 1);
    }
    sim_core_flush_counts(core);
    core->counters.context = context;
    sim_counters_update(&core->counters);
    sim_core_update_tracing(core);
}
