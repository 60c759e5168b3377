; The code of pointer_chain.h. RDI is the first node, RSI the number of nodes and RDX their stride.
%include "bench/kernels/kernel.inc"

%define CURSOR rdi + 8

; FOLLOW register, counter: advances `register` by `counter` nodes. `counter` must not be 0.
%macro FOLLOW 2
%%node:
    mov %1, [%1]
    dec %2
    jnz %%node
%endmacro

CODE chase
.iteration:
    times 16 mov rax, [rax]
    dec ecx
    jnz .iteration
    mov [CURSOR], rax
END_CODE

; The walk reloads the L1 cache after the code that ran between samples.
CODE chase_resume
    mov rax, [CURSOR]
    imul ebx, ecx, 16
    FOLLOW rax, ebx
END_CODE

CODE chase_warm_up
    mov rax, [CURSOR]
    FOLLOW rax, rsi
END_CODE

CODE chase_flush
    mov rbx, rdi
    mov rax, rsi
    shr rax, 1
    FOLLOW rbx, rax
    mov rax, rdi
    mfence
.node:
    clflush [rax]
    add rax, rdx
    dec rsi
    jnz .node
    mfence
    mov rax, rdi
END_CODE
