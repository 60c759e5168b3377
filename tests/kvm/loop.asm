; A whole Linux program of known cost, for perf to count. The first store takes a page fault.
; 6,000,004 instructions and 1,000,001 branches, the system call included; 2,000,000 loads; 1,000,000 stores.
global _start

section .bss
variable: resq 1

section .text
_start:
    mov ecx, 1000000
.iterate:
    mov [variable], rcx
    mov rax, [variable]
    add rax, [variable]
    nop
    dec ecx
    jnz .iterate
    mov eax, 60
    xor edi, edi
    syscall
