; Setup code that kernels share.
%include "bench/kernels/kernel.inc"

CODE none
END_CODE

; An odd value with bits set throughout, so that no chain decays to zero or takes an early-out path.
CODE integers
    mov r13, 0x9e3779b97f4a7c15
    EACH_CHAIN mov GPR64, r13
END_CODE

; Sets MXCSR.FTZ and MXCSR.DAZ. Chains that read their result in another format, such as that of cvtpd2ps, reach
; denormals, and so does a long enough chain of products. They would then include the cost of a microcode assist.
%macro DISABLE_DENORMALS 0
    mov dword [r14], 0x9fc0
    ldmxcsr [r14]
%endmacro

; VECTORS name, value: setup for XMM, YMM and ZMM code, with the 64-bit value in every lane of every register.
%macro VECTORS 2
    CODE %1_xmm
        DISABLE_DENORMALS
        mov r13, %2
        movq xmm15, r13
        punpcklqdq xmm15, xmm15
        EACH_CHAIN movaps XMM, xmm15
    END_CODE
    CODE %1_ymm
        DISABLE_DENORMALS
        mov r13, %2
        mov [r14], r13
        vbroadcastsd ymm15, [r14]
        EACH_CHAIN vmovaps YMM, ymm15
    END_CODE
    CODE %1_zmm
        DISABLE_DENORMALS
        mov r13, %2
        vpbroadcastq zmm15, r13
        EACH_CHAIN vmovaps ZMM, zmm15
    END_CODE
%endmacro

; The largest number below 1. Its mantissa is full, so dividers take no early-out; it is its own square root; and
; products and quotients of it stay near 1 for longer than any sample lasts.
VECTORS doubles, 0x3fefffffffffffff
VECTORS floats, 0x3f7fffff3f7fffff

; Each chain's register, and the first 8 bytes of its line, hold the address of that line.
CODE pointers
    EACH_CHAIN lea GPR64, [LINE]
    EACH_CHAIN mov [GPR64], GPR64
END_CODE

; POINTER_AT name, offset: RAX points to a pointer to itself, at that offset from a page boundary.
%macro POINTER_AT 2
    CODE %1
        lea rax, [r14 + %2]
        mov [rax], rax
    END_CODE
%endmacro

POINTER_AT pointer_unaligned, 1
POINTER_AT pointer_across_lines, 60
POINTER_AT pointer_across_pages, -4
