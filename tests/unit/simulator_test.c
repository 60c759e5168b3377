/* The simulator's model of hardware imperfections and of control registers, without QEMU. */
#include "tests/support/unit.h"

#include <stdlib.h>

#include "tools/sim/machine.h"

#define IA32_PMC0        0xC1
#define IA32_PERFEVTSEL0 0x186
#define IA32_PERF_CTL    0x199
#define AMD_PERF_CTL0    0xC0010200

enum {
    COUNT_ALL_RINGS = 0x430000,
    INSTRUCTIONS = 0xC0,
    REFERENCE_CYCLES = 0x13C,
    START_RIP = 0x1000,
    END_RIP = 0x2000
};

static struct sim_machine machine;
static uint64_t real_ticks;

static uint64_t read_real_ticks(void)
{
    return real_ticks;
}

static int close_machine(void **)
{
    for (unsigned i = 0; i < SIM_CORES_MAX; i++) {
        free(machine.cores[i]);
        free(machine.packages[i]);
    }
    sim_dump_free(&machine.dump);
    machine = (struct sim_machine){};
    return 0;
}

static struct sim_core *open_core(char *model, char *option)
{
    char message[SIM_MESSAGE_SIZE];
    machine.read_ticks = read_real_ticks;
    machine.tsc_hz = 2e9;
    real_ticks = 490000;
    assert_true(sim_machine_open(&machine, 2, (char *[]){ model, option }, message));
    return sim_machine_add_core(&machine, 0, 0);
}

static void write_msr(struct sim_core *core, uint32_t address, uint64_t value)
{
    assert_int_equal(sim_core_access_msr(core, &(struct sim_msr_access){ address, true, value }), MSR_DONE);
}

static uint64_t read_counter(struct sim_core *core, uint32_t index)
{
    uint64_t value;
    assert_true(sim_core_read_pmc(core, index, true, &value));
    return value;
}

/* Executes `nop; nop; jnz` at START_RIP and returns the front-end stall cycles. */
static uint64_t count_stall_cycles(struct sim_core *core, bool taken)
{
    struct sim_instruction instructions[3];
    sim_decode_instruction(&instructions[0], (const uint8_t[]){ 0x90 }, 1, 64);
    instructions[1] = instructions[0];
    sim_decode_instruction(&instructions[2], (const uint8_t[]){ 0x75, 0xFC }, 2, 64);
    struct sim_block *block = sim_block_create(instructions, 3);
    sim_core_flush_counts(core);
    sim_core_update_tracing(core);
    sim_core_start_block(core, block, START_RIP);
    core->reached_last = true;
    sim_core_end_block(core, taken ? START_RIP : START_RIP + block->size);
    free(block);
    return core->counts[SIGNAL_DECODE_CYCLE];
}

static void tsc_follows_cycles_between_two_instructions(void **)
{
    struct sim_core *core = open_core("pmu=intel-v4", "aperf-ratio=2");
    uint64_t start = sim_clocks_read_tsc(core, START_RIP, true);
    sim_core_retire_synthetic(core, 1000);
    real_ticks += 77777;
    assert_int_equal(sim_clocks_read_tsc(core, END_RIP, true) - start, 500);
}

static void tsc_follows_real_time_in_a_polling_loop(void **)
{
    struct sim_core *core = open_core("pmu=intel-v4", "aperf-ratio=2");
    uint64_t start = sim_clocks_read_tsc(core, START_RIP, true);
    sim_core_retire_synthetic(core, 1000);
    real_ticks += 77777;
    assert_int_equal(sim_clocks_read_tsc(core, START_RIP, true) - start, 77777);
}

static void tsc_advances_in_steps(void **)
{
    struct sim_core *core = open_core("pmu=amd-ext", "tsc-step=24.5");
    static const uint64_t expected_ticks[] = { 0, 0, 24, 49, 73, 98, 98 }; /* every 20 cycles */
    for (unsigned i = 0; i < COUNT_OF(expected_ticks); i++) {
        assert_int_equal(sim_clocks_read_tsc(core, START_RIP + i, true) - real_ticks, expected_ticks[i]);
        sim_core_retire_synthetic(core, 20);
    }
}

static void reference_cycles_advance_in_steps(void **)
{
    struct sim_core *core = open_core("pmu=intel-v4", "ref-step=100");
    write_msr(core, IA32_PERFEVTSEL0, COUNT_ALL_RINGS | REFERENCE_CYCLES);
    sim_core_retire_synthetic(core, 99);
    assert_int_equal(read_counter(core, 0), 0);
    sim_core_retire_synthetic(core, 151);
    assert_int_equal(read_counter(core, 0), 200);
}

static void interrupt_skids_past_the_stop_of_its_counter(void **)
{
    struct sim_core *core = open_core("pmu=intel-v4", "skid=500");
    write_msr(core, IA32_PMC0, (uint32_t)-10);
    write_msr(core, IA32_PERFEVTSEL0, COUNT_ALL_RINGS | INSTRUCTIONS | SELECT_INT);
    sim_core_retire_synthetic(core, 10);
    write_msr(core, IA32_PERFEVTSEL0, 0);
    sim_core_retire_synthetic(core, 499);
    assert_int_equal(core->requests, 0);
    sim_core_retire_synthetic(core, 1);
    assert_int_equal(core->requests, REQUEST_PMI);
}

static void interrupt_adds_instructions(void **)
{
    struct sim_core *core = open_core("pmu=intel-v4", "interrupt-overcount=2");
    write_msr(core, IA32_PERFEVTSEL0, COUNT_ALL_RINGS | INSTRUCTIONS);
    sim_core_retire_synthetic(core, 100);
    sim_core_count_interrupt(core);
    assert_int_equal(read_counter(core, 0), 102);
}

static void front_end_stalls_until_a_taken_branch(void **)
{
    struct sim_core *core = open_core("pmu=amd-ext", "frontend-stall=2");
    assert_int_equal(count_stall_cycles(core, true), 6);
    assert_int_equal(count_stall_cycles(core, false), 0);
    sim_core_count_interrupt(core);
    assert_int_equal(count_stall_cycles(core, false), 6);
    assert_int_equal(count_stall_cycles(core, true), 6);
    core->cr3_write_count++;
    assert_int_equal(count_stall_cycles(core, true), 0);
}

static void cr3_write_flushes_the_decoded_cache_on_intel(void **)
{
    struct sim_core *core = open_core("pmu=intel-v4", "frontend-stall=2");
    count_stall_cycles(core, true);
    assert_int_equal(count_stall_cycles(core, true), 0);
    core->cr3_write_count++;
    assert_int_equal(count_stall_cycles(core, true), 6);
}

static void busy_sibling_doubles_one_cycle_instructions(void **)
{
    struct sim_core *core = open_core("pmu=intel-v4", "sibling-busy=1000");
    static const uint64_t expected_cycles[] = { 3, 6, 6, 6, 3 };
    for (unsigned span = 0; span < COUNT_OF(expected_cycles); span++) {
        count_stall_cycles(core, false);
        assert_int_equal(core->counts[SIGNAL_CYCLE], expected_cycles[span]);
        sim_core_retire_synthetic(core, 1000);
    }
}

static void starved_counter_counts_only_emulated_instructions(void **)
{
    struct sim_core *core = open_core("pmu=intel-v4", "host-counters=1");
    write_msr(core, IA32_PERFEVTSEL0, COUNT_ALL_RINGS | INSTRUCTIONS);
    write_msr(core, IA32_PERFEVTSEL0 + 1, COUNT_ALL_RINGS | INSTRUCTIONS);
    sim_core_retire_synthetic(core, 100);
    assert_int_equal(read_counter(core, 0), 100);
    assert_int_equal(read_counter(core, 1), 1);
}

static void merged_pair_takes_three_host_counters(void **)
{
    struct sim_core *core = open_core("pmu=amd-ext", "host-counters=4");
    write_msr(core, AMD_PERF_CTL0, COUNT_ALL_RINGS | 0x0F03);
    write_msr(core, AMD_PERF_CTL0 + 2, 0xF004000FF);
    write_msr(core, AMD_PERF_CTL0 + 4, COUNT_ALL_RINGS | INSTRUCTIONS);
    write_msr(core, AMD_PERF_CTL0 + 6, COUNT_ALL_RINGS | INSTRUCTIONS);
    assert_int_equal(core->counters.starved, FLAG(3));
}

static void nehalem_takes_its_ratio_from_the_low_byte(void **)
{
    struct sim_core *core = open_core("pmu=intel-v3", "base-mhz=2400");
    core->model.uarch = NEHALEM;
    write_msr(core, IA32_PERF_CTL, 9);
    assert_int_equal(core->speed * 100, 50); /* The base ratio is 18, at 133 MHz. */
}

static void stack_accesses_bypass_the_caches(void **)
{
    struct sim_instruction push_register, push_memory;
    sim_decode_instruction(&push_register, (const uint8_t[]){ 0x50 }, 1, 64);
    sim_decode_instruction(&push_memory, (const uint8_t[]){ 0xFF, 0x30 }, 2, 64);
    assert_false(push_register.uses_cache);
    assert_true(push_memory.uses_cache);
}

#define MACHINE_TEST(name) cmocka_unit_test_teardown(name, close_machine)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(tsc_follows_cycles_between_two_instructions),
        MACHINE_TEST(tsc_follows_real_time_in_a_polling_loop),
        MACHINE_TEST(tsc_advances_in_steps),
        MACHINE_TEST(reference_cycles_advance_in_steps),
        MACHINE_TEST(interrupt_skids_past_the_stop_of_its_counter),
        MACHINE_TEST(interrupt_adds_instructions),
        MACHINE_TEST(front_end_stalls_until_a_taken_branch),
        MACHINE_TEST(cr3_write_flushes_the_decoded_cache_on_intel),
        MACHINE_TEST(busy_sibling_doubles_one_cycle_instructions),
        MACHINE_TEST(starved_counter_counts_only_emulated_instructions),
        MACHINE_TEST(merged_pair_takes_three_host_counters),
        MACHINE_TEST(nehalem_takes_its_ratio_from_the_low_byte),
        cmocka_unit_test(stack_accesses_bypass_the_caches),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
