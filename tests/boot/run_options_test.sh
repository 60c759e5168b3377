#!/usr/bin/env bash
# Options of `run` are applied or rejected, expectations are evaluated or fail, and the default backend gives only
# counts that hold for every CPU.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh
cp examples/libpfc_loop.c "$work"
cat >"$work/regions.c" <<'END'
#include <pmuboot.h>
PMUBOOT_KERNEL(regions)
{
    PMUBOOT_BEGIN(two);
    __asm__ volatile("nop; nop");
#ifdef BROKEN
    __asm__ volatile("ud2");
#endif
    PMUBOOT_END(two);
}
END

# assert_run_rejected PATTERN ARGUMENT...
assert_run_rejected() { assert_rejected "rejected: $1" "$1" run "${@:2}"; }
assert_run_rejected "--expect does not apply to 'issue_width'" issue_width --expect instructions=1
assert_run_rejected "--events does not apply to 'studies'" studies --events instructions
assert_run_rejected "--unroll does not apply to 'tlb_reach'" imul_latency tlb_reach --unroll 2
assert_run_rejected "--samples does not apply to 'core_to_core'" core_to_core --samples 2
assert_run_rejected "--expect does not apply to a libpfc" --file "$work/libpfc_loop.c" --expect instructions=1
assert_run_rejected "--asm-init does not apply to a libpfc" --file "$work/libpfc_loop.c" --asm-init nop
assert_run_rejected "--align does not apply to C" --file "$work/regions.c" --align 3
assert_run_rejected "omit --baseline half" --file "$work/regions.c" --baseline half
assert_run_rejected "the region 'three'" --file "$work/regions.c" --expect instructions@three=3
assert_run_rejected "the region 'two'" imul_latency --expect instructions@two=3

run_plan --on sim --guest-memory 128m <<'PLAN'
run wrmsr --ring 3 --expect instructions=1
run --asm ud2 --name faulting --expect instructions=1
run --file regions.c --events instructions --expect instructions@two=2,instructions=2..
run --file regions.c --name broken --cflags -DBROKEN --events instructions --expect instructions@two=2
run 'co*' --events instructions --expect instructions=0..
run quick
PLAN
assert_equal "a skipped kernel fails its expectation" 'verdicts("wrmsr/instructions")' '["fail"]'
assert_equal "a kernel that faults fails its expectation" 'verdicts("faulting/instructions")' '["fail"]'
assert_equal "an expectation applies to the whole kernel" 'verdicts("regions/instructions")' '["pass"]'
assert_equal "an expectation applies to the region that it names" 'verdicts("regions/instructions@two")' '["pass"]'
assert_equal "a region that is not measured fails its expectation" 'verdicts("broken/instructions@two")' '["fail"]'
assert_equal "a study among kernels fails the expectation" 'verdicts("core_to_core/instructions")' '["fail"]'
assert_number "quick gives results" 'count("result")' '>' 0
assert_all "quick shows no emulated time" '.[]' '.event != "tsc" and .ns == null and .per_ns == null'

# With KVM's counters, the default backend is not the simulator.
run_plan <<'PLAN'
run --name copy --asm 'mov ecx, 100; rep movsb; lea rsi, [r14]; lea rdi, [r14 + 512]' --events instructions,loads --expect stores=1
run --name fill --asm 'mov rax, [r14]; mov ecx, 100; lea rdi, [r14 + 8]; rep stosb' --events loads,stores
run --name empty --asm 'xor ecx, ecx; rep movsb' --events loads
run --name rare --asm 'mov ecx, 9000; l: mov rax, [r14]; loop l; inc ecx; lea rsi, [r14]; rep lodsb' --events loads
run --name default --asm 'imul rax, rax'
PLAN
if [ "$(jq -r 'select(.type == "machine").pmu' "$work/out")" != simulated ]; then
    skip_test "the default backend rejects the accesses of REP strings" "KVM has counters here"
    exit
fi
assert_equal "the accesses of REP strings are an error" \
    'records("error") | map(select(.message | test("REP string")) | [.kernel, .event])' \
    '[["copy", "loads"], ["copy", "stores"], ["fill", "stores"], ["empty", "loads"]]'
assert_equal "the accesses of a REP string fail an expectation" 'verdicts("copy/stores")' '["fail"]'
assert_equal "the other counts remain, and the default backend shows no time" \
    'records("result") | map([.kernel, .event, .value])' \
    '[["copy", "instructions", 4], ["fill", "loads", 1], ["rare", "loads", 9001], ["default", "instructions", 1], ["default", "branches", 0]]'
