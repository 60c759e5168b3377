#!/usr/bin/env bash
# Each fault of user code gives an error with the cause and the offset, and the next measurement is exact.
# shellcheck disable=SC2016 # Single-quoted dollar signs belong to jq and NASM.
source tests/lib.sh

# Assembly, and a pattern for its error.
fault_cases=(
    'nop; ud2' '#UD.*offset 0x1 of the code'
    'nop; nop; xor ecx, ecx; div rcx' '#DE.*offset 0x4 '
    'nop; mov rax, [abs 0]' '#PF.*offset 0x1 .*null pointer'
    'mov rax, 0x123456789000; mov [rax], al' '#PF.*offset 0xa .*0x123456789000'
    'bts rax, 63; btr rax, 62; mov rbx, [rax]' '#GP.*offset 0xa '
    'xor esp, esp; push rax' '#PF.*offset 0x2 '
    'nop; ret' 'stray ret.*offset 0x1 '
    'nop; int3' '#BP.*offset 0x1 '
    'pushf; or dword [rsp], 0x100; popf; nop; nop' '#DB.*offset 0xa .*trap flag'
    'mov ecx, 0x38e; wrmsr' '#GP.*offset 0x5 '
    'nop; db 0x0f, 0x01, 0xc4' 'offset 0x1 .*lacks'
    'mov [r14 + 0x80000], al' '#PF.*offset 0x0 .*wrote'
    'mov [$], al' '#PF.*offset 0x0 .*wrote'
    'sgdt [r14]; mov rax, [r14 + 2]; mov [rax], rax' '#PF.*offset 0x8 .*wrote'
    'mov [abs 0x100000], al' '#PF.*offset 0x0 .*wrote'
    'nop; jmp $' '--timeout, 50 ms.*offset 0x1 '
    'cli; hlt' '--timeout, 50 ms'
    'sti; jmp $' '--timeout, 50 ms'
)

run_fault_cases() {
    local title=$1 options=$2 i
    shift 2
    for ((i = 0; i < ${#fault_cases[@]}; i += 2)); do
        echo "run --asm '${fault_cases[i]}' --name fault$i --timeout $([[ ${fault_cases[i + 1]} == --* ]] && echo 50 || echo 5000) $options"
        echo "run counted_loop $options"
    done | run_plan "$@"
    for ((i = 0; i < ${#fault_cases[@]}; i += 2)); do
        assert_error "$title: ${fault_cases[i]}" "fault$i" "${fault_cases[i + 1]}"
    done
    assert_equal "$title: each faulting kernel has a start record" 'count("start")' "$((i / 2))"
    assert_equal "$title: only the kernels after the faults have results" \
        'records("result") | map(.kernel)' '[range('"$((i / 2))"') | "counted_loop"]'
}
run_fault_cases "boot core" '--events instructions' --on sim "${stats_options[@]}"
assert_all "boot core: every later count is exact" 'records("result")[].value' '. == 31'
assert_msrs_restored "boot core"
run_fault_cases "another core" '--events instructions --cpu 1' --on sim
assert_all "another core: every later count is exact" 'records("result")[].value' '. == 31'
assert_all "another core: every result is from CPU 1" 'records("result")[].cpu' '. == 1'
fault_cases=('nop; jmp $' '--timeout, 50 ms' 'cli; hlt' '--timeout, 50 ms')
run_fault_cases "no PMU" '--events tsc' --on tcg

run_plan --on sim <<'PLAN'
run --name event_select --asm 'mov ecx, 0x186; xor eax, eax; xor edx, edx; wrmsr'
run --name global_ctrl --asm 'mov ecx, 0x38f; xor eax, eax; xor edx, edx; wrmsr'
run --name counter --asm 'mov ecx, 0x309; xor eax, eax; xor edx, edx; wrmsr'
run --name in_setup --asm nop --asm-init 'nop; nop; ud2'
run --name in_ring3 --asm 'nop; hlt' --ring 3
run --name in_copy --asm 'add rbx, 1; cmp rbx, 3; jnz e; ud2; e:'
run --asm 'mov ecx, 200000; l: dec ecx; jnz l' --name slow --unroll 1 --samples 60 --timeout 300 --events instructions
PLAN
for register in event_select global_ctrl counter; do
    assert_error "a write to the $register MSR is detected" "$register" 'counters. configuration or values were changed'
done
assert_error "a fault in setup code has its offset" in_setup 'offset 0x2 of the set-?up code'
assert_error "a fault in ring 3 has its offset" in_ring3 '#GP.*offset 0x1 '
assert_error "a fault in a later copy has its offset and copy" in_copy 'offset 0xa .*copy 3'
assert_equal "the watchdog discards no sample that ends in time" 'result("slow"; "instructions").discarded' 0
assert_equal "the watchdog changes no count" 'result("slow"; "instructions") | [.min, .max]' '[400001, 400001]'

# Enables the real-time clock's update interrupt, so that the image treats the clock as in use.
claim_rtc="run --asm nop --timeout 0 --events tsc --asm-init 'mov al, 11; out 0x70, al; in al, 0x71; or al, 0x10; out 0x71, al'"
hang="run --asm 'cli; hlt' --timeout 50 --name"
no_hpet=(--on tcg --qemu-arg=-machine --qemu-arg hpet=off)
run_plan "${no_hpet[@]}" <<<"$hang hang"$'\n'"$claim_rtc"
assert_error "with no HPET, the real-time clock ends a hang" hang 'past --timeout'
run_plan "${no_hpet[@]}" --cores 2 <<<"$claim_rtc"$'\n'"$hang first"$'\n'"$hang second"
assert_error "with no HPET or real-time clock, another core ends a hang" first 'past --timeout'
assert_error "the other core ends a second hang" second 'past --timeout'
run_plan "${no_hpet[@]}" <<PLAN
$claim_rtc
run --code 90 --name default_timeout
run --code 90 --timeout 0 --name no_timeout
run imul_latency
PLAN
assert_error "with no watchdog, user code needs --timeout 0" default_timeout '--timeout 0'
assert_equal "with no watchdog, --timeout 0 and built-in kernels run" \
    'records("result") | map(.kernel)' '["asm", "no_timeout", "imul_latency"]'
