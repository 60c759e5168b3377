#!/usr/bin/env bash
# No interrupt is pending or signalled while a core is acquired, and the firmware's timer works afterwards.
source tests/lib.sh

# Loads the image's own page tables, whose address follows its GDT, and points RBX at the local APIC.
map_apic='sgdt [r14]; mov rax, [r14 + 2]; mov rax, [rax + 0x838]; mov cr3, rax; mov ebx, 0xfee00000'
# 120 million TSC ticks are more than one 10 ms period of the firmware's timer.
wait_for_tick='rdtsc; mov r8d, eax; spin: rdtsc; sub eax, r8d; cmp eax, 120000000; jb spin'
assert_zf='jz ok; ud2; ok:'

# Names, and code that sets ZF if the fact holds.
facts=(
    timer_is_masked 'mov eax, [rbx + 0x320]; not eax; test eax, 0x10000'
    lint0_is_masked 'mov eax, [rbx + 0x350]; not eax; test eax, 0x10000'
    lint1_still_delivers_nmis 'mov eax, [rbx + 0x360]; and eax, 0x10700; cmp eax, 0x400'
    task_priority_blocks_every_vector 'mov rax, cr8; cmp eax, 15'
    pic_is_masked 'in al, 0x21; cmp al, 0xff'
    irr_is_empty "$wait_for_tick; xor eax, eax; mov ecx, 0x70; l: or eax, [rbx + rcx + 0x200]; sub ecx, 16; jns l; test eax, eax"
    isr_is_empty 'xor eax, eax; mov ecx, 0x70; l: or eax, [rbx + rcx + 0x100]; sub ecx, 16; jns l; test eax, eax'
)
# Each of these would stop the firmware's timer, and so hang the sleep in freq.
changes=(
    cr8 'mov eax, 15; mov cr8, rax'
    apic_disabled 'and dword [rbx + 0xf0], ~0x100'
    timer_stopped 'mov dword [rbx + 0x380], 0'
    timer_vector 'mov dword [rbx + 0x320], 0x100e0'
    pending_ipi 'mov dword [rbx + 0x300], 0x440e0'
    accepted_ipi 'xor eax, eax; mov cr8, rax; mov dword [rbx + 0x300], 0x440f5; sti; nop; nop; cli'
    wake_ipi 'mov dword [rbx + 0x300], 0x440f0'
)

print_plan_line() { echo "run --asm nop -e instructions --name $1 --asm-init-once '$map_apic; $2' ${3-}"; }
{
    for ((i = 0; i < ${#facts[@]}; i += 2)); do
        print_plan_line "${facts[i]}" "${facts[i + 1]}; $assert_zf"
    done
    for ((i = 0; i < ${#changes[@]}; i += 2)); do
        print_plan_line "${changes[i]}" "${changes[i + 1]}" '--cpu all'
        echo "freq --interval 20 --count 1"
        echo "run --asm nop -e instructions --name after_${changes[i]} --cpu 1"
    done
} | run_plan --on sim --cores 2 --patience 20000

for ((i = 0; i < ${#facts[@]}; i += 2)); do
    assert_equal "on an acquired core: ${facts[i]}" 'value("'"${facts[i]}"'"; "instructions")' 1
done
for ((i = 0; i < ${#changes[@]}; i += 2)); do
    assert_equal "the timer runs and CPU 1 wakes after: ${changes[i]}" \
        'value("after_'"${changes[i]}"'"; "instructions")' 1
done
assert_equal "no command fails" 'records("error")' '[]'
