; Prepended to the user's assembly source.
bits 64
default rel

%macro pmuboot_pause 0
    dq 0xf0b513b1c2813f04
%endmacro

%macro pmuboot_resume 0
    dq 0xe0b513b1c2813f04
%endmacro

section .init progbits alloc exec nowrite align=1
section .init_once progbits alloc exec nowrite align=1
section .text progbits alloc exec nowrite align=1 ; So that the section's alignment shows what `align` asks for.

; The offset from a 64-byte boundary at which the code will run. The padding is never executed.
%if PMUBOOT_ORIGIN
    times PMUBOOT_ORIGIN int3
    pmuboot_code equ $
%endif

; Code that has data cannot be copied, so each of its sections is called. It may corrupt the stack, so the return address
; is kept in pmuboot_return. Arguments: entry label, section, offset in the section, and 1 if it is the kernel.
%macro pmuboot_entry 2-4 0, 0
    section %2
    %%start equ $$ + %3
        jmp [rel pmuboot_return]
    section .pmuboot.text
    global %1
    %1: pop qword [rel pmuboot_return]
        lea rsp, [rsp + 128] ; The caller has skipped the red zone.
        mov byte [rel pmuboot_ran], %4
        jmp near %%start
%endmacro

; Restores the data before the setup code, whose registers are still 0 or the pointers to the scratch areas.
%macro pmuboot_restore_entry 0
    extern pmuboot_restore_snapshot
    global pmuboot_prepare
    pmuboot_prepare:
        mov ecx, pmuboot_init_size ; If there is setup code, it initializes the data.
        jrcxz %%restore
        xor ecx, ecx
        jmp near pmuboot_enter_init
    %%restore:
        mov rax, [rel pmuboot_mailbox]
        mov rbx, rsp
        mov rsp, [rax] ; mailbox->stack_top, so that the scratch areas are not modified.
        mov r12, rdi
        mov r13, rsi
        mov rdi, rax
        xor esi, esi
        movzx edx, byte [rel pmuboot_ran]
        mov ecx, 1
        mov byte [rel pmuboot_ran], 0 ; Cleared so that the snapshot does not see either variable as modified.
        mov qword [rel pmuboot_return], 0
        call pmuboot_restore_snapshot
        mov rsp, rbx
        mov rdi, r12
        mov rsi, r13
        pmuboot_zero_registers eax, ebx, ecx, edx, r8d, r9d, r10d, r11d, r12d, r13d
        jmp near pmuboot_enter_init
%endmacro

%macro pmuboot_zero_registers 1-*
    %rep %0
        xor %1, %1
        %rotate 1
    %endrep
%endmacro

; Appended to assembly that has data.
%macro pmuboot_entries 0
    bits 64
    section .pmuboot.text progbits alloc exec nowrite align=16
    section .init
    pmuboot_init_size equ $ - $$
    section .text.nothing progbits alloc exec nowrite align=64
    pmuboot_entry pmuboot_enter, .text, PMUBOOT_ORIGIN, 1
    pmuboot_entry pmuboot_enter_nothing, .text.nothing
    pmuboot_entry pmuboot_enter_init, .init
    pmuboot_entry pmuboot_prepare_once, .init_once
    pmuboot_restore_entry
    section .bss.pmuboot nobits alloc write align=64
    pmuboot_return: resq 1
    pmuboot_mailbox: resq 1
    pmuboot_ran: resb 1
%endmacro
