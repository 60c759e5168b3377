; Entry points of a C program. Each measured entry has a baseline entry that runs the same code around an empty
; function; the engine subtracts the baseline.
extern pmuboot_mailbox, pmuboot_start_sample, pmuboot_start_program, pmuboot_argc, pmuboot_argv, pmuboot_ran
extern pmuboot_status, pmuboot_main_stack, pmuboot_finish, pmuboot_kernel, main

global pmuboot_enter, pmuboot_enter_nothing, pmuboot_enter_main, pmuboot_enter_empty_main, pmuboot_leave_main
global pmuboot_prepare, pmuboot_prepare_once, pmuboot_nothing, pmuboot_resume, pmuboot_yield

section .bss
baseline_ran: resb 1
suspended_rsp: resq 1 ; RSP of the suspended side: the libpfc program or its loader.

section .rodata
default_mxcsr: dd 0x1f80 ; Denormals are kept, as on Linux.

section .pmuboot.text progbits alloc exec nowrite align=64

; Default for each function that the user does not define.
pmuboot_nothing:
    ret

%macro kernel_entry 3
    align 16
    %1: mov byte [%2], 1
        jmp near %3
%endmacro

kernel_entry pmuboot_enter, pmuboot_ran, pmuboot_kernel
kernel_entry pmuboot_enter_nothing, baseline_ran, pmuboot_nothing

%macro main_entry 3
    align 16
    %1: mov byte [%2], 1
        mov [pmuboot_main_stack], rsp
        mov edi, [pmuboot_argc]
        mov rsi, [pmuboot_argv]
        lea rdx, [rsi + 8 * rdi] ; An empty environment.
        push rax
        call %3
        pop rcx
        mov [pmuboot_status], eax
        ret
%endmacro

main_entry pmuboot_enter_main, pmuboot_ran, main
main_entry pmuboot_enter_empty_main, baseline_ran, pmuboot_nothing

pmuboot_leave_main:
    mov rsp, [pmuboot_main_stack]
    mov [pmuboot_status], edi
    ret

; Switches to mailbox->stack_top and returns on that stack, so that the measured entry runs on it.
%macro prepare_entry 2
    %1: pop rax
        mov rsp, [pmuboot_mailbox]
        mov rsp, [rsp]
        push rax
        ldmxcsr [default_mxcsr]
        jmp %2
%endmacro

prepare_entry pmuboot_prepare, pmuboot_start_sample
prepare_entry pmuboot_prepare_once, pmuboot_start_program

; The loader of a libpfc program enters here, first and after each request.
pmuboot_resume:
    mov rax, [suspended_rsp]
    mov [suspended_rsp], rsp
    test rax, rax
    jz .start
    mov rsp, rax
    ldmxcsr [rsp]
    fldcw [rsp + 4]
    pop rax
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbp
    pop rbx
    ret
.start:
    call pmuboot_prepare_once
    call pmuboot_prepare
    call pmuboot_enter_main
    call pmuboot_finish

pmuboot_yield:
    push rbx
    push rbp
    push r12
    push r13
    push r14
    push r15
    push rax
    stmxcsr [rsp]
    fnstcw [rsp + 4]
    mov rax, [suspended_rsp]
    mov [suspended_rsp], rsp
    mov rsp, rax
    ret
