#!/usr/bin/env bash
# The windows that the engine chooses, on a simulator with silicon's imperfections and with the hypervisor hidden.
source tests/lib.sh
source tests/boot/hardware_sim_options.sh

cat >"$work/chain.c" <<'SOURCE'
#include <pmuboot.h>
PMUBOOT_KERNEL(chain) { __asm__ volatile("imul %%rax, %%rax; imul %%rax, %%rax; imul %%rax, %%rax; imul %%rax, %%rax" ::: "rax"); }
SOURCE

for pmu in intel-v4 amd-v2; do
    run_plan --on sim --pmu $pmu "${hardware_options[@]}" <<'PLAN'
run --name move --asm 'mov rax, 0x1122334455667788'
run --name exact --asm 'mov rax, 0x1122334455667788' --events instructions,branches
run --name short_loop --asm 'mov rax, 0x1122334455667788' --unroll 204 --loop 2 --events cycles
run imul_latency --events tsc,cycles-estimated
run --file chain.c --events cycles,instructions
run --file chain.c --events tsc --samples 1500
run --name min --asm 'imul rax, rax' --aggregate min --events tsc
run --name max --asm 'imul rax, rax' --aggregate max --events tsc
PLAN
    assert_equal "$pmu: the image detects no hypervisor" machine.hypervisor null
    assert_equal "$pmu: the PMU is reported as simulated" machine.pmu '"simulated"'
    assert_near "$pmu: a cold front end is not in a throughput" 'value("move"; "cycles")' 1 0.01
    assert_near "$pmu: the TSC's steps are not in a throughput" 'value("move"; "tsc")' 1 0.01
    assert_near "$pmu: the reference clock's steps are not in a throughput" 'value("move"; "ref-cycles")' 1 0.01
    assert_number "$pmu: a timed window has at least 64 iterations" 'result("move"; "cycles").loop' '>=' 64
    assert_equal "$pmu: a timed window's instruction count is exact" \
        'result("move"; "instructions") | {value, uncertainty}' '{value: 1, uncertainty: 0}'
    assert_equal "$pmu: exact events get no loop" 'result("exact"; "instructions").loop' 1
    assert_equal "$pmu: exact events get 5 samples" 'result("exact"; "instructions").samples' 5
    assert_near "$pmu: a short loop that the user chose starts warm" 'value("short_loop"; "cycles")' 1 0.01
    assert_near "$pmu: cycles are estimated from the stepped TSC" 'value("imul_latency"; "cycles-estimated")' 3 0.005
    assert_near "$pmu: a C function of 12 cycles is counted" 'value("chain"; "cycles")' 12 0.01
    assert_near "$pmu: a C function is timed below the TSC's step" 'value("chain"; "tsc")' 12 3
    assert_equal "$pmu: a C function's instruction count has no spread" \
        'result("chain"; "instructions") | [.value, .min, .max]' '[4, 4, 4]'
    assert_near "$pmu: the minimum of a constant time is that time" 'value("min"; "tsc")' 3 0.01
    assert_number "$pmu: the maximum of a constant time is at least that time" 'value("max"; "tsc")' '>=' 2.995
    assert_status "$pmu: nothing fails" 0
done

run_plan --on sim "${hardware_options[@]}" <<'PLAN'
run --name energy --asm 'times 200 mov rax, 0x1122334455667788' --baseline empty --events instructions,branches,loads,aperf
run --name empty --asm 'add r15, 1' --baseline empty --loop 10 --unroll 1 --events instructions,branches,loads
run counted_loop --baseline empty --loop 10 --events instructions
run --name conditional_r15 --asm 'cmp ebx, 7; cmove r15, r12; inc ebx' --asm-init 'mov r12d, 1' --loop 50 --events instructions
run --name added_r15 --asm 'add r15, rbx; inc rbx' --loop 50 --events instructions --timeout 300
run --name constant_r15 --asm 'mov r15d, 1' --loop 50 --events instructions
run --name pointer_r15 --asm 'mov r15, [r15]' --asm-init 'mov r15, r14; mov [r14], r14' --loop 50 --events loads
run --name indexed_r15 --asm 'mov al, [r14 + r15 * 8]' --loop 50 --events loads
run --name counter_r15 --asm 'mov ecx, r15d; l: loop l' --unroll 1 --loop 3 --events branches
run --name countdown --asm-init 'mov ecx, 100' --asm 'l: sub ecx, 1; jg l' --events instructions
run --name wrapping --asm-init 'mov ecx, 100' --asm 'l: dec ecx; jnz l' --events instructions
run --name long_countdown --asm-init 'mov ecx, 5000' --asm 'l: sub ecx, 1; jg l' --events instructions
run --name gradual --asm-init 'mov ebx, 300' --asm 'test ebx, ebx; jz e; dec ebx; nop; e:' --events instructions
run --name from_zero --asm 'l: inc ebx; cmp ebx, 10; jb l' --events instructions
run --name string --asm-init 'mov ecx, 100' --asm 'rep stosb' --events instructions
run --name alternating --asm 'xor ebx, 1; jz e; nop; e:' --events instructions
run --name periodic --asm 'test bl, 0x7f; jnz l; times 10 nop; l: inc ebx' --events instructions
run --name same_length --asm-init 'mov ecx, 1' --asm 'dec ecx; js a; mov rax, [r14]; jmp b; a: nop; nop; b:' --events loads
run --name walk --asm 'mov rax, [r14]; add r14, 128' --events cycles
run --name shared --asm 'pmuboot_pause; nop; pmuboot_resume' --events instructions,ipc
run --name repeated --asm-init 'mov ecx, 100' --asm 'l: sub ecx, 1; jg l' --unroll 10 --events instructions
run --name vectors --asm-init 'movq rbx, xmm3; pcmpeqd xmm3, xmm3; pushfq; pop rcx; std' --asm 'test rbx, rbx; jnz $+8; bt ecx, 10; jnc e; ud2; e:' --events cycles
PLAN
# assert_counts NAME KERNEL EXPECTED: the values of the kernel's results that have no unit.
assert_counts() { assert_equal "$1" "results(\"$2\") | map(select(.unit == null).value)" "$3"; }
assert_counts "--baseline empty does not count a loop that the engine adds" energy '[200, 0, 0]'
assert_counts "--baseline empty does not count a loop that counts in memory" empty '[1, 0, 0]'
assert_counts "--baseline empty does not count a loop that counts in R15" counted_loop '[31]'
assert_counts "a late write to R15 does not end the loop" conditional_r15 '[3]'
assert_counts "an addition to R15 does not prolong the loop" added_r15 '[2]'
assert_counts "a constant in R15 does not end the loop" constant_r15 '[1]'
assert_counts "setup code may keep a pointer in R15" pointer_r15 '[1]'
assert_counts "code may index by R15" indexed_r15 '[1]'
assert_counts "code that only reads R15 sees the loop's count" counter_r15 '[2]'
assert_counts "code that consumes its setup is measured from that setup" countdown '[200]'
assert_counts "consumed setup is detected if the second execution would run for seconds" wrapping '[200]'
assert_counts "consumed setup is detected if the code is too long to single-step" long_countdown '[10000]'
assert_counts "consumed setup is detected if that takes 300 executions" gradual '[4]'
assert_counts "consumed setup is detected if it is the zeroed registers" from_zero '[30]'
assert_equal "a REP string counts as one instruction" 'value("string"; "instructions")' 1
assert_equal "a REP string consumes its count, so it is not unrolled" 'result("string"; "instructions").unroll' null
assert_near "code whose path alternates is averaged" 'value("alternating"; "instructions")' 2.5 0.01
assert_near "code whose path has a long period is averaged" 'value("periodic"; "instructions")' 3.08 0.02
assert_counts "a first path of the same length as the others is distinguished from them" same_length '[1]'
assert_number "code that advances through memory gets a loop" 'result("walk"; "cycles").loop' '>' 1
assert_number "the loop ends within the memory area" 'result("walk"; "cycles") | .unroll * .loop' '<=' 2048
assert_equal "an exact event stays exact beside a ratio of it" \
    'result("shared"; "instructions") | [.value, .uncertainty]' '[0, 0]'
assert_counts "--unroll repeats code that consumes its setup" repeated '[2]'
assert_number "the run after a warm-up run starts with clear vector registers and flags" \
    'value("vectors"; "cycles")' '>' 0

run_plan --on sim <<'PLAN'
run --name none --asm nop --events flops,branches,loads,stores,branch-misses
run --name constant --asm 'mov eax, 0x300f; mov ax, cs; test al, 3; jz e; ud2; e:' --events branches
PLAN
assert_equal "under a hypervisor, a true 0 is verified in its own pass" \
    'results("none") | map([.value, .unverified])' '[range(5) | [0, null]]'
assert_equal "a constant that looks like WRMSR does not move code to ring 3" 'value("constant"; "branches")' 1

run_plan --on sim --defect undercount <<<'run counted_loop --events instructions'
assert_equal "a count that misses the declared one fails a check" \
    'records("check") | map([.verdict, .expected])' '[["fail", 31]]'
assert_status "a failed count check fails the run" 1

run_plan --on sim --sim tsc-step=4096 <<<'run --name tiny --asm nop --unroll 1 --samples 3 --events tsc --expect tsc=..1'
assert_equal "a time below the clock's resolution is no result" 'records("result")' '[]'
assert_equal "a time below the resolution meets no expectation" 'records("check") | map(.verdict)' '["fail"]'

other_hypervisor=(--qemu-arg -cpu --qemu-arg "max,tcg-cpuid=off")

# The simulator retires one instruction a cycle, which on a Skylake guest means that the sibling is always busy.
run_plan --on sim "${other_hypervisor[@]}" <<'PLAN'
run imul_latency --events cycles
run add_throughput --events cycles,instructions --expect cycles=0..100
run issue_width
PLAN
assert_equal "a latency chain is stable beside a busy sibling" \
    'result("imul_latency"; "cycles") | [.value, .stable, .sibling]' '[3, true, "unknown"]'
assert_equal "a throughput beside a busy sibling is unstable" \
    'result("add_throughput"; "cycles") | [.stable, .sibling]' '[false, "busy"]'
assert_number "a throughput's uncertainty covers the undisturbed value" \
    'result("add_throughput"; "cycles") | .value - .uncertainty' '<=' 3.2
assert_equal "an exact count is stable beside a busy sibling" 'result("add_throughput"; "instructions").stable' true
assert_equal "an unstable value meets no expectation" 'records("check") | map(.verdict)' '["fail"]'
assert_equal "a study concludes nothing" 'records("conclusion") | map(.value)' '[null, null]'

run_plan --on sim --pmu intel-v2 "${other_hypervisor[@]}" --sim sibling-busy=8000000 <<<'run nop_throughput --events cycles --samples 25'
assert_number "samples with a busy sibling are discarded" 'records("result")[0].discarded' '>' 20
assert_equal "the remaining samples give the undisturbed value" 'records("result")[0] | [.value, .stable]' '[12, true]'
