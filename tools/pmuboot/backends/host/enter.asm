; enter.h documents these symbols.
global host_call_code, host_call_trusted_code, host_enter_signal_handler, host_rdpmc, host_rdpmc_fixup, cpu_read_pmc
global host_fs_base, host_has_fsgsbase, host_xsave_mask, host_empty_rseq
extern host_handle_signal

SYS_ARCH_PRCTL equ 158
ARCH_SET_FS    equ 0x1002
RSEQ_SIG       equ 0x53053053
RFLAGS_CLEAR   equ 2
CPU_OK         equ -1

section .text

; Clobbers RAX and RDX.
%macro reset_vector_state 0
    mov eax, [host_xsave_mask]
    test eax, eax
    jz %%legacy
    xor edx, edx
    xrstor [initial_xsave_area]
    jmp %%done
%%legacy:
    fxrstor [initial_xsave_area]
%%done:
%endmacro

; Clobbers RAX, RCX and R11.
restore_thread_state:
    push RFLAGS_CLEAR
    popfq
    cmp byte [host_has_fsgsbase], 0
    je .use_system_call
    mov rax, [host_fs_base]
    wrfsbase rax
    ret
.use_system_call:
    push rdi
    push rsi
    mov eax, SYS_ARCH_PRCTL
    mov edi, ARCH_SET_FS
    mov rsi, [host_fs_base]
    syscall
    pop rsi
    pop rdi
    ret

%macro begin_call 0
    push r12
    push r13
    push r14
    push r15
    push rbx
    push rbp
    push rax
    stmxcsr [rsp]
    reset_vector_state
%endmacro

%macro end_call 0
    reset_vector_state
    ldmxcsr [rsp]
    pop rax
    pop rbp
    pop rbx
    pop r15
    pop r14
    pop r13
    pop r12
    ret
%endmacro

host_call_code:
    begin_call
    mov [saved_rsp], rsp
    mov rsp, rsi
    call rdi
    mov rsp, [saved_rsp]
    call restore_thread_state
    end_call

host_call_trusted_code:
    begin_call
    call rdi
    end_call

host_enter_signal_handler:
    call restore_thread_state
    jmp host_handle_signal wrt ..plt

cpu_read_pmc:
    mov ecx, edi
host_rdpmc:
    rdpmc
    mov [rsi], eax
    mov [rsi + 4], edx
    mov eax, CPU_OK
host_rdpmc_fixup:
    ret

    dd RSEQ_SIG ; Linux requires this signature before every abort address.
rseq_abort_handler:
    ud2

section .data align=64

; For XRSTOR, a header of zeros puts every component in its initial state; MXCSR is still loaded.
initial_xsave_area:
    dw 0x037f ; FCW
    times 22 db 0
    dd 0x1f80 ; MXCSR
    times 4096 - ($ - initial_xsave_area) db 0

host_empty_rseq:
    dd 0, 0             ; version, flags
    dq rseq_abort_handler, 0 ; start_ip, post_commit_offset
    dq rseq_abort_handler    ; abort_ip

section .bss align=8

saved_rsp:         resq 1
host_fs_base:      resq 1
host_xsave_mask: resd 1
host_has_fsgsbase: resb 1
