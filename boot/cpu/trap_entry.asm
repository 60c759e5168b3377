; Entry to and exit from measured code. The range from trap_code_start to trap_code_end is mapped in the sandbox for
; ring 0 only, so that a trap is delivered even with CR4.SMEP set.
%define PER_CPU_CR0 0x830 ; Offsets in struct per_cpu.
%define PER_CPU_CR3 0x838
%define PER_CPU_CR4 0x840

%macro global_symbol 1
global %1:function hidden
%1:
%endmacro

; Skips the write if the value is unchanged: it is slow, and causes a VM exit under a hypervisor.
%macro load_control_register 2
    mov rax, %2
    mov rcx, %1
    cmp rax, rcx
    je %%unchanged
    mov %1, rax
%%unchanged:
%endmacro

%macro push_control_register 1
    mov rax, %1
    push rax
%endmacro

%macro for_each_operand 2-*
    %xdefine OPERATION %1
    %rep %0 - 1
    %rotate 1
    OPERATION %1
    %endrep
%endmacro

extern handle_trap
section .text align=4096

; Measured code returns here, in either ring. This page is mapped for ring 3 too.
global_symbol sandbox_exit
    int 0x82
global_symbol sandbox_exit_end
    ud2
align 4096, int3

global_symbol trap_code_start
global_symbol trap_stubs ; 16 bytes each.
%assign vector 0
%rep 256
%if !(vector == 8 || (vector >= 10 && vector <= 14) || vector == 17 || vector == 21 || vector == 29 || vector == 30)
    push 0
%else
    ; An INT instruction pushes no error code where an exception would, and leaves the stack 8 bytes off.
    test spl, 8
    jz $ + 4
    push 0
%endif
    push vector
    jmp near trap_common
    align 16
%assign vector vector + 1
%endrep

; Completes a struct trap_frame. Measured code may have changed the control registers, so the host's are loaded first.
trap_common:
    for_each_operand push, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rax, rbx, rdx, rcx, rax
    cld
    sgdt [rsp - 16]
    mov rbx, [rsp - 14]
    for_each_operand push_control_register, cr4, cr3, cr2, cr0
    load_control_register cr0, [rbx + PER_CPU_CR0]
    load_control_register cr4, [rbx + PER_CPU_CR4]
    load_control_register cr3, [rbx + PER_CPU_CR3]
    mov rbp, rsp
    sub rsp, 512
    and rsp, -16
    fxsave64 [rsp]
    mov rdi, rbx
    mov rsi, rbp
    call handle_trap
    fxrstor64 [rsp]
    load_control_register cr0, [rbp]
    load_control_register cr4, [rbp + 24]
    load_control_register cr3, [rbp + 16]
    lea rsp, [rbp + 32]
    for_each_operand pop, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    add rsp, 16
global_symbol trap_return
    iretq

; void enter_sandbox(const struct sandbox_entry *)
global_symbol enter_sandbox
    mov rsp, [rdi + 24]
    push qword [rdi + 32]
    push qword [rdi + 24]
    push qword [rdi + 16]
    push qword [rdi + 8]
    push qword [rdi]
    mov rax, [rdi + 40]
    mov cr3, rax
    iretq
global_symbol trap_code_end

; void call_unwindable_function(void (*function)(void *), void *argument, uint64_t *stack)
global_symbol call_unwindable_function
    for_each_operand push, rbx, rbp, r12, r13, r14, r15, rdx
    mov [rdx], rsp
    xchg rdi, rsi
    call rsi
    mov rdx, [rsp]
    mov qword [rdx], 0
global_symbol unwindable_return
    for_each_operand pop, rdx, r15, r14, r13, r12, rbp, rbx
    ret

; void halt_until_interrupt(void). An NMI can end the STI shadow, so a handler that returns to HLT skips it.
global_symbol halt_until_interrupt
    sti
global_symbol halt_instruction
    hlt
    cli
    ret

; void load_code_segment(uint64_t selector)
global_symbol load_code_segment
    pop rax
    push rdi
    push rax
    retfq

; 4 bytes each: a void (*)(void) that executes INT with its own index as the vector.
align 4
global_symbol software_interrupt_stubs
%assign vector 0
%rep 256
    db 0xcd, vector
    ret
    int3
%assign vector vector + 1
%endrep
