; The instructions that windows are made of. Each ends in its operand, which bench/engine/emitter.c fills in.
; Only those marked so change the flags, so that the flags of setup code reach the kernel.
%include "bench/engine/code.inc"

%macro FRAGMENT 2+
    CODE %1
        %2
    END_CODE
%endmacro

FRAGMENT lfence, lfence
FRAGMENT rdpmc, rdpmc
FRAGMENT rdtsc, rdtsc
FRAGMENT wrmsr, wrmsr
FRAGMENT nop, nop
FRAGMENT ret, ret
FRAGMENT jump, jmp strict near $
FRAGMENT call, call $
FRAGMENT call_through, call [rel $]
FRAGMENT three_byte_nop, nop dword [rax]

FRAGMENT set_eax, mov eax, strict dword 0
FRAGMENT set_ecx, mov ecx, strict dword 0
FRAGMENT set_edx, mov edx, strict dword 0
FRAGMENT set_r15d, mov r15d, strict dword 0
FRAGMENT set_rax, mov rax, strict qword 0
FRAGMENT set_rcx, mov rcx, strict qword 0
FRAGMENT set_rdx, mov rdx, strict qword 0
FRAGMENT set_r14, mov r14, strict qword 0
FRAGMENT set_rdi, mov rdi, strict qword 0
FRAGMENT set_rsi, mov rsi, strict qword 0
FRAGMENT set_rbp, mov rbp, strict qword 0
FRAGMENT set_rsp, mov rsp, strict qword 0

FRAGMENT store_eax, mov [rel $], eax
FRAGMENT store_edx, mov [rel $], edx
FRAGMENT store_rax, mov [rel $], rax
FRAGMENT store_rcx, mov [rel $], rcx
FRAGMENT store_rdx, mov [rel $], rdx
FRAGMENT store_rsp, mov [rel $], rsp
FRAGMENT store_r15, mov [rel $], r15
FRAGMENT load_rax, mov rax, [rel $]
FRAGMENT load_rcx, mov rcx, [rel $]
FRAGMENT load_rdx, mov rdx, [rel $]
FRAGMENT load_rsp, mov rsp, [rel $]
FRAGMENT load_r15, mov r15, [rel $]
FRAGMENT point_rdi, lea rdi, [rel $]
FRAGMENT update_rsp, lea rsp, [rsp]
FRAGMENT skip_red_zone, lea rsp, [rsp - 128]
FRAGMENT point_rsp, lea rsp, [rel $]
FRAGMENT add_rax_to_rcx, lea rcx, [rcx + rax]
FRAGMENT add_rdx_to_rcx, lea rcx, [rcx + rdx]
FRAGMENT decrement_rcx, lea rcx, [rcx - 1]
FRAGMENT decrement_r15, lea r15, [r15 - 1]
FRAGMENT store_fcw, fnstcw [rel $]
FRAGMENT store_mxcsr, stmxcsr [rel $]
FRAGMENT fxrstor, fxrstor [rel $]

RFLAGS_FIXED   equ 1 << 1
RFLAGS_TF      equ 1 << 8
XSTATE_VECTORS equ 0xe7 ; x87, SSE, AVX and AVX-512

; The next six change the flags.
FRAGMENT decrement_memory, dec qword [rel $]

CODE xrstor
    mov eax, XSTATE_VECTORS
    xor edx, edx
    xrstor [rel $]
END_CODE

CODE clear_flags
    push RFLAGS_FIXED
    popfq
END_CODE

CODE set_trap_flag
    pushfq
    or qword [rsp], RFLAGS_TF
    popfq
END_CODE

; Zeroes RCX bytes from RDI.
CODE clear_bytes
    xor eax, eax
    rep stosb
END_CODE

; Loops for the 32-bit count at R14.
CODE delay
    mov ecx, [r14]
.iteration:
    dec ecx
    jnz .iteration
END_CODE

CODE return_if_negative
    jns .end
    ret
.end:
END_CODE

CODE jump_absolute
    jmp [rel .target]
.target:
    dq 0
END_CODE

; Changes the flags.
CODE clear_registers
    xor eax, eax
    xor ecx, ecx
    xor edx, edx
    xor ebx, ebx
%assign number 8
%rep 8
    xor r%[number]d, r%[number]d
    %assign number number + 1
%endrep
END_CODE

; Changes the flags.
CODE repeat_by_r15
    dec r15d
    jnz strict near $
END_CODE

CODE repeat_unless_rcx_is_zero
    jrcxz .done
    jmp strict near $
.done:
END_CODE

; Equivalent to a pause directly followed by a resume in a program. R14 points to the two callee addresses.
CODE call_both_markers
    call [r14]
    xchg ax, ax
    call [r14 + 8]
    xchg ax, ax
END_CODE

; Flushes RCX cache lines from RAX.
CODE flush_lines
.line:
    clflush [rax]
    lea rax, [rax + 64]
    loop .line
    mfence
END_CODE

; A loop of branches that go either way at random. It needs a stack, on which it keeps the flags.
CODE scramble_begin
    pushfq
    rdtsc
    mov rdx, 6364136223846793005
    mov ecx, 8
END_CODE

CODE scramble_branches
    imul rax, rdx
    inc rax
%rep 32
    rol rax, 1
    jc $ + 3
    nop
%endrep
END_CODE

CODE repeat_by_ecx
    dec ecx
    jnz strict near $
END_CODE

FRAGMENT scramble_end, popfq

; Instructions of the dependency chains. They use register operands, because some cores fold the addition of a constant.
FRAGMENT chain_add, add rbx, rdx
FRAGMENT chain_imul, imul rbx, rbx
FRAGMENT chain_crc32, crc32 ebx, edx
FRAGMENT chain_addsd, addsd xmm0, xmm1
FRAGMENT chain_mulsd, mulsd xmm0, xmm1
