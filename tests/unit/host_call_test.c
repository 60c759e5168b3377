/* The Linux platform's regions and calls, with real machine code. */
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "bench/platform/platform.h"
#include "pmu/cpu/cpu.h"
#include "pmu/cpu/exception.h"
#include "tests/support/unit.h"
#include "tools/pmuboot/os/clock.h"

#define PAGE        (4 * KIB)
#define CODE(bytes) (bytes), sizeof(bytes) - 1

enum { VECTOR_ALIGNMENT_CHECK = 17 };
#define FLAGS_DF_AC (BIT(10) | BIT(18))

static struct memory_region region; /* A page of code, and one of data. */
static struct call_request call;
static struct call_result call_result;
static thread_local volatile int thread_value = 7;

static void make_call(void *)
{
    call_result = platform_call_code(&call);
}

static void load_code(const char *code, size_t size, unsigned timeout_ms)
{
    struct error error;
    platform_unmap_region(&region);
    assert_true(platform_map_region(&region, 2 * PAGE, PAGE, &error));
    platform_protect_region(&region, 0, PAGE, ACCESS_EXECUTE);
    memcpy(region.bytes, code, size);
    region.bytes[size] = 0xc3;
    call = (struct call_request){ .entry = region.address,
                                  .timeout_ticks = platform_calibrate_tsc().hz / 1000 * timeout_ms };
}

static void run_on_boot_cpu(void (*callback)(void *), void *argument)
{
    struct error error;
    assert_true(platform_run_on_cpu(platform_get_boot_cpu(), callback, argument, &error));
}

static void run_code(const char *code, size_t size, unsigned timeout_ms)
{
    load_code(code, size, timeout_ms);
    run_on_boot_cpu(make_call, nullptr);
    assert_int_equal(thread_value, 7);
    assert_int_equal(__readeflags() & FLAGS_DF_AC, 0);
    assert_int_equal(_mm_getcsr() & 0xffc0, 0x1f80);
}

static void expect_fault(const char *code, size_t size, unsigned vector, size_t offset)
{
    run_code(code, size, 1000);
    assert_int_equal(call_result.status, CALL_FAULTED);
    assert_int_equal(call_result.vector, vector);
    assert_int_equal(call_result.rip, region.address + offset);
}

/* mov eax, 158; mov edi, ARCH_SET_FS; xor esi, esi; syscall */
#define CLOBBER_FS "\xb8\x9e\0\0\0\xbf\x02\x10\0\0\x31\xf6\x0f\x05"
/* pushfq; or dword [rsp], DF | AC; popfq */
#define CLOBBER_FLAGS "\x9c\x81\x0c\x24\0\x04\x04\0\x9d"

static void code_may_change_every_register(void **)
{
    /* Zeroes RBX, RBP and R12 to R15; push 0; ldmxcsr [rsp]; pop rax; fld1 eight times. */
    run_code(CODE(CLOBBER_FS CLOBBER_FLAGS "\x31\xdb\x31\xed\x45\x31\xe4\x45\x31\xed\x45\x31\xf6\x45\x31\xff"
                                           "\x6a\0\x0f\xae\x14\x24\x58"
                                           "\xd9\xe8\xd9\xe8\xd9\xe8\xd9\xe8\xd9\xe8\xd9\xe8\xd9\xe8\xd9\xe8"),
             1000);
    assert_int_equal(call_result.status, CALL_RETURNED);
    volatile long double half = 0.5L;
    assert_int_equal((int)(half + half), 1);
}

static void clobber_vector_and_call(void *unused)
{
    __asm__ volatile("pcmpeqb %%xmm15, %%xmm15" ::: "xmm15");
    make_call(unused);
}

static void code_starts_with_clean_vectors(void **)
{
    load_code(CODE("\x0f\xae\x05\xf9\x0f\0\0"), 0); /* fxsave [the data page] */
    run_on_boot_cpu(clobber_vector_and_call, nullptr);
    const uint8_t *saved = region.bytes + PAGE, zeros[256] = {};
    assert_memory_equal(saved + 24, "\x80\x1f\0\0", 4);
    assert_memory_equal(saved + 160, zeros, sizeof zeros);
}

static void faults_carry_their_vectors(void **)
{
    expect_fault(CODE("\x90\x0f\x0b"), VECTOR_INVALID_OPCODE, 1);
    expect_fault(CODE("\x31\xc9\xf7\xf1"), VECTOR_DIVIDE, 2);
    expect_fault(CODE("\xcc"), VECTOR_BREAKPOINT, 1);
    expect_fault(CODE("\xf4"), VECTOR_GENERAL_PROTECTION, 0);
    expect_fault(CODE("\x9c\x80\x4c\x24\x01\x01\x9d\x90\x90"), VECTOR_DEBUG, 8); /* Sets TF. */
    expect_fault(CODE(CLOBBER_FLAGS "\x8b\x44\x24\x01"), VECTOR_ALIGNMENT_CHECK, 9);
    expect_fault(CODE(CLOBBER_FS CLOBBER_FLAGS "\x31\xe4\x50"), VECTOR_PAGE_FAULT, 25); /* Pushes with RSP = 0. */
}

static void protection_and_guards_hold(void **)
{
    expect_fault(CODE("\x88\x05\0\0\0\0"), VECTOR_PAGE_FAULT, 0); /* Writes to its own page. */
    assert_int_equal(call_result.fault_address, region.address + 6);
    assert_true(call_result.error_code & BIT(1));
    expect_fault(CODE("\x8a\x05\xf9\xff\xff\xff"), VECTOR_PAGE_FAULT, 0);
    assert_int_equal(call_result.fault_address, region.address - 1);
    expect_fault(CODE("\x8a\x05\xfa\x1f\0\0"), VECTOR_PAGE_FAULT, 0);
    assert_int_equal(call_result.fault_address, region.address + region.size);
    expect_fault(CODE("\xe9\xfb\x0f\0\0"), VECTOR_PAGE_FAULT, PAGE); /* Jumps to the data page. */
}

static void loops_and_sleeps_time_out(void **)
{
    uint64_t start = read_clock_ns(CLOCK_MONOTONIC);
    run_code(CODE(CLOBBER_FS "\x31\xe4\xeb\xfe"), 20);
    assert_int_equal(call_result.status, CALL_TIMED_OUT);
    assert_int_equal(call_result.rip, region.address + 16);
    assert_in_range(read_clock_ns(CLOCK_MONOTONIC) - start, 20000000, INT64_MAX);
    run_code(CODE("\xb8\x22\0\0\0\x0f\x05\xeb\xf7"), 2); /* pause(), for ever */
    assert_int_equal(call_result.status, CALL_TIMED_OUT);
}

struct call_counts {
    unsigned calls, disturbed, stopped;
};

static void call_for_50_ms(void *argument)
{
    struct call_counts *counts = argument;
    for (uint64_t end = read_clock_ns(CLOCK_MONOTONIC) + 50000000;
         read_clock_ns(CLOCK_MONOTONIC) < end || counts->calls < 1000; counts->calls++) {
        make_call(nullptr);
        counts->disturbed += call_result.disturbed;
        counts->stopped += call_result.status != CALL_RETURNED;
    }
}

static void test_timeout_applies_to_each_call(void **)
{
    struct call_counts counts = {};
    load_code(CODE(""), 5);
    run_on_boot_cpu(call_for_50_ms, &counts);
    assert_int_equal(counts.stopped, 0);
    assert_in_range(counts.disturbed, 0, counts.calls / 10 - 1);
}

static void test_preemption_marks_call_disturbed(void **)
{
    pid_t competing_process = fork();
    if (competing_process == 0) {
        cpu_set_t affinity;
        CPU_ZERO(&affinity);
        CPU_SET(platform_get_boot_cpu(), &affinity);
        sched_setaffinity(0, sizeof affinity, &affinity);
        alarm(20);
        for (;;)
            ;
    }
    run_code(CODE("\xb9\0\0\0\x20\xff\xc9\x75\xfc"), 0); /* Counts down from 2^29. */
    kill(competing_process, SIGKILL);
    assert_int_equal(call_result.status, CALL_RETURNED);
    assert_true(call_result.disturbed);
}

static void read_absent_counter(void *vector)
{
    uint64_t value;
    *(int *)vector = cpu_read_pmc(0x3fff, &value);
}

static void raise_invalid_opcode(void *)
{
    __builtin_trap();
}

static void test_callback_fault_is_an_error(void **)
{
    int vector;
    run_on_boot_cpu(read_absent_counter, &vector);
    assert_int_equal(vector, VECTOR_GENERAL_PROTECTION);

    struct error error;
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    assert_false(platform_run_on_cpu(platform_get_boot_cpu(), raise_invalid_opcode, nullptr, &error));
    assert_non_null(strstr(error.message, "exception 6"));
    assert_false(platform_run_on_cpu(1000000, raise_invalid_opcode, nullptr, &error));
    assert_non_null(strstr(error.message, "CPU 1000000"));
    sched_getaffinity(0, sizeof after, &after);
    assert_true(CPU_EQUAL(&before, &after));
}

static void test_large_region_is_aligned_or_rejected(void **)
{
    struct error error;
    struct memory_region large_region;
    assert_true(platform_map_region(&large_region, 3 * MIB, 2 * MIB, &error));
    assert_int_equal(large_region.size, 4 * MIB);
    assert_int_equal(large_region.address % (2 * MIB), 0);
    large_region.bytes[large_region.size - 1] = 5;
    assert_int_equal(((uint8_t *)large_region.address)[large_region.size - 1], 5);
    platform_clear_region(&large_region);
    assert_int_equal(large_region.bytes[large_region.size - 1], 0);
    platform_unmap_region(&large_region);
    assert_false(platform_map_region(&large_region, GIB << 16, PAGE, &error));
    assert_non_null(strstr(error.message, "not enough memory"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_may_change_every_register),
        cmocka_unit_test(code_starts_with_clean_vectors),
        cmocka_unit_test(faults_carry_their_vectors),
        cmocka_unit_test(protection_and_guards_hold),
        cmocka_unit_test(loops_and_sleeps_time_out),
        cmocka_unit_test(test_timeout_applies_to_each_call),
        cmocka_unit_test(test_preemption_marks_call_disturbed),
        cmocka_unit_test(test_callback_fault_is_an_error),
        cmocka_unit_test(test_large_region_is_aligned_or_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
