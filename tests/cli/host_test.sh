#!/usr/bin/env bash
# --on host on this machine's own CPU. No assertion depends on the CPU's speed.
source tests/lib.sh
cp examples/{sort.c,pointer_chase.asm} "$work"

run_plan --on host <<'PLAN'
run imul_latency
run --name invalid_opcode --asm 'nop; ud2'
run --name null_load --asm 'nop; mov rax, [abs 0]'
run --name endless --asm 'jmp $' --timeout 50
run --name no_stack --asm 'xor esp, esp; push rax'
run --name exiting --asm 'mov eax, 60; syscall'
run --asm 'add r14, 64; mov rax, [r14]' --name walk --events tsc
run wrmsr
run --file sort.c --events tsc
run --file pointer_chase.asm --events tsc
run imul_latency --turbo off
run saxpy_pair --range saxpy --events tsc
run mispredict_penalty
noise --duration 20
PLAN
assert_number "cycles are counted, or estimated under that name" \
    'value("imul_latency"; if machine.pmu == "none" then "cycles-estimated" else "cycles" end)' '>' 0
assert_number "a time has the core's frequency" 'result("imul_latency"; "tsc").mhz' '>' 0
assert_error "an invalid opcode is reported with its offset" invalid_opcode '#UD.*offset 0x1 '
assert_error "a null pointer is reported with its offset" null_load 'offset 0x1 .*null'
assert_error "an endless loop times out" endless --timeout
assert_error "a fault with no stack is reported with its offset" no_stack '#PF.*offset 0x2 '
assert_error "code that exits its process is an error" exiting exit
assert_number "the loop of code that advances through memory ends within the area" \
    'result("walk"; "tsc") | .unroll * .loop' '<=' 4096
assert_equal "ring-0 kernels are skipped" 'records("skip") | map(.kernel)' '["wrmsr"]'
assert_number "C with data runs" 'value("sort"; "tsc")' '>' 0
assert_present "assembly with data runs" 'result("pointer_chase.asm"; "tsc")'
assert_error "an option that writes an MSR is an error" '--turbo off' 'never writes an MSR'
assert_error "--range, which needs ring 0, is an error" saxpy_pair 'ring 0'
assert_equal "a study runs" 'count("conclusion")' 1
assert_number "noise runs for its duration" 'records("noise")[0].ms' '>=' 20
assert_equal "nothing else fails" 'count("error")' 7

run_plan --on host <<'PLAN'
run --name countdown --asm-init 'mov ecx, 100' --asm 'l: dec ecx; jnz l' --events tsc
run --name alternating --asm 'xor ebx, 1; jz e; nop; e:' --events tsc
PLAN
assert_number "code that consumes its setup is measured" 'value("countdown"; "tsc")' '>' 0
assert_equal "code that consumes its setup runs once in each sample" 'result("countdown"; "tsc").unroll' null
assert_number "code whose path alternates is repeated" 'result("alternating"; "tsc").loop' '>=' 64
