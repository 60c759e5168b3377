#!/usr/bin/env bash
# A system register that ring-0 user code writes is restored after its command, or the write is an error.
source tests/lib.sh

assert_zf='jz ok; ud2; ok:'
set_cr4() { echo "mov rax, cr4; bts rax, $1; mov cr4, rax"; }
flip_msr() { echo "mov ecx, $1; rdmsr; xor eax, $2; wrmsr"; }
# Skips a write in the intercepted executions, which run in ring 3.
skip_in_ring3='mov eax, cs; test al, 3; jnz skip'

# Code, and a pattern for its error.
errors=(
    "$(set_cr4 20)" 'rejected at offset 0x8 .*CR4.SMEP'
    "$(set_cr4 24)" 'rejected.*PKS'
    "$(set_cr4 21); mov rax, [r14]" '#PF'
    "$(set_cr4 22); mov eax, 3; xor ecx, ecx; xor edx, edx; wrpkru; mov rax, [r14]" '#PF'
    'mov r9d, 0x1000; mov cr3, r9' 'rejected.*CR3.*0x1000'
    'mov rax, cr0; or al, 8; mov cr0, rax; addps xmm0, xmm0' '#NM'
    "$(flip_msr 0xc0000080 0x800)" 'rejected.*EFER'
    "$(flip_msr 0x1b 0x800)" 'rejected.*APIC_BASE'
    'mov ecx, 0x10; xor eax, eax; xor edx, edx; wrmsr' 'rejected.*TSC'
    'lidt [r14]' 'rejected.*IDTR'
    'sgdt [r14]; lgdt [r14 + 8]' 'rejected.*GDTR'
    'mov dr0, r14; mov eax, 0x10001; mov dr7, rax; mov [r14], al' '#DB'
    'mov ecx, 0x1a4; mov eax, 1; xor edx, edx; wrmsr; ud2' '#UD'
)
# Code that is measured, and its instruction count.
measured=(
    'mov rax, cr0; or eax, 0x40040000; btr eax, 16; mov cr0, rax' 4
    'mov rax, cr4; btr eax, 18; btr eax, 9; mov cr4, rax' 4
    'mov eax, 1; xor ecx, ecx; xor edx, edx; xsetbv' 4
    'mov ecx, 0xc0000080; rdmsr; and al, 0xfe; wrmsr' 4
    'xor eax, eax; mov ds, eax; mov es, eax; mov fs, eax; mov gs, eax; swapgs' 6
    'pushf; or dword [rsp], 0x47400; popf' 3
    'mov ebx, 2; sidt [r14 - 8]; lidt [r14 + 4 * rbx - 16]; sgdt [rsp + 300]; lgdt [rsp + 300]' 5
    'mov ecx, 0x174; xor eax, eax; xor edx, edx; wrmsr' 4
)
# A name, code that writes, and code that sets ZF if it reads the written value.
read_msr() { echo "mov ecx, $1; rdmsr; cmp eax, $2"; }
write_msr() { echo "mov ecx, $1; mov eax, $2; xor edx, edx; wrmsr"; }
writes=(
    prefetch "$(write_msr 0x1a4 15)" "$(read_msr 0x1a4 15)"
    pat 'mov ecx, 0x277; rdmsr; mov al, 0; wrmsr' 'mov ecx, 0x277; rdmsr; cmp al, 0'
    event_select "$(write_msr 0x187 0x4300c4)" "$(read_msr 0x187 0x4300c4)"
    computed 'mov ecx, 0x7c; imul ecx, 3; inc ecx; mov eax, 0x1234; xor edx, edx; wrmsr' "$(read_msr 0x175 0x1234)"
    looped 'mov ecx, 0x208; mov eax, 0x5000; xor edx, edx; l: wrmsr; add ecx, 2; cmp ecx, 0x210; jb l' "$(read_msr 0x20e 0x5000)"
    lstar "$(write_msr 0xc0000082 0x1234)" "$(read_msr 0xc0000082 0x1234)"
    dr0 'mov eax, 0x1234; mov dr0, rax' 'mov rax, dr0; cmp eax, 0x1234'
    dr7 'mov eax, 0x440; mov dr7, rax' 'mov rax, dr7; cmp eax, 0x440'
)

{
    for ((i = 0; i < ${#errors[@]}; i += 2)); do
        echo "run -e instructions --name error$i --asm '${errors[i]}'"
        echo "run -e instructions --name after_error$i --asm 'vaddps ymm0, ymm0; mov rax, [r14]'"
    done
    for ((i = 0; i < ${#measured[@]}; i += 2)); do
        echo "run -e instructions --name measured$i --unroll 4 --asm '${measured[i]}'"
        echo "run -e instructions --name after_measured$i --asm 'vaddps ymm0, ymm0; mov rax, [r14]'"
    done
    for ((i = 0; i < ${#writes[@]}; i += 3)); do
        echo "run -e instructions --name ${writes[i]}_holds --asm nop --asm-init-once '${writes[i + 1]}' --asm-init '${writes[i + 2]}; $assert_zf'"
        echo "run -e instructions --name ${writes[i]}_restored --asm nop --asm-init '${writes[i + 2]}; jnz ok; ud2; ok:'"
    done
    echo "run -e instructions --name pkru --asm nop --asm-init '$(set_cr4 22); xor ecx, ecx; rdpkru; test eax, eax; $assert_zf'"
    echo "run -e instructions --name late_smep --unroll 1 --asm nop --asm-init '$skip_in_ring3; $(set_cr4 20); skip:'"
    echo "run -e instructions --asm nop --asm-init '$skip_in_ring3; $(write_msr 0x1a4 3); skip:'"
    echo "run -e tsc --asm '$(write_msr 0x186 0x4300c0)' --unroll 1 --loop 1 --samples 5"
    echo "run -e instructions --name hang --timeout 50 --asm 'l: $(write_msr 0x176 1); jmp l'"
    echo "run -e instructions --name in_range --range 0-1 --asm 'nop; $(write_msr 0x176 1)'"
    echo "msr 0x176"
    echo "msr 0x186"
} | run_plan --on sim "${stats_options[@]}"

for ((i = 0; i < ${#errors[@]}; i += 2)); do
    assert_error "an error: ${errors[i]}" "error$i" "${errors[i + 1]}"
    assert_equal "the next count is exact: ${errors[i]}" 'value("after_error'"$i"'"; "instructions")' 2
done
for ((i = 0; i < ${#measured[@]}; i += 2)); do
    assert_equal "measured: ${measured[i]}" 'value("measured'"$i"'"; "instructions")' "${measured[i + 1]}"
    assert_equal "the next count is exact: ${measured[i]}" 'value("after_measured'"$i"'"; "instructions")' 2
done
for ((i = 0; i < ${#writes[@]}; i += 3)); do
    assert_equal "a write holds for its own command: ${writes[i]}" 'value("'"${writes[i]}"'_holds"; "instructions")' 1
    assert_equal "a write is restored after its command: ${writes[i]}" \
        'value("'"${writes[i]}"'_restored"; "instructions")' 1
done
assert_equal "PKRU is restored" 'value("pkru"; "instructions")' 1
assert_error "CR4.SMEP is an error in a later sample too" late_smep '#PF.*CR4.SMEP'
assert_error "a loop of WRMSR times out" hang 'past --timeout'
assert_equal "--range counts beside a WRMSR" 'value("in_range"; "instructions")' 1
assert_equal "writes before a timeout, beside a range and under -e tsc are restored" \
    'records("msr") | map(.value)' '["0x0", "0x0"]'
assert_msrs_restored "writes by user code"
