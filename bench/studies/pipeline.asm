; The code of pipeline.c.
%include "bench/kernels/kernel.inc"

; INSTRUCTION name, instruction: a CODE block of one line.
%macro INSTRUCTION 2+
    CODE %1
    %2
    END_CODE
%endmacro

; Eight independent instructions for as many different units, or for none, so that only the width limits them.
CODE eight_mixed
    lea eax, [rsi + rdx]
    xor ebx, ebx
    mov r8, [r14]
    xorps xmm0, xmm0
    lea ebp, [rsi + 1]
    mov r9, rsi
    movaps xmm1, xmm2
    xor r10d, r10d
END_CODE

INSTRUCTION eight_nops, times 8 nop dword [rax]
INSTRUCTION first_miss, mov rax, [rax]
INSTRUCTION second_miss, mov rbx, [rbx]
INSTRUCTION fence, lfence

; Not NOPs, of which Zen 4 keeps several in one entry. Each pair takes one register from each register file, so that
; neither runs out first.
INSTRUCTION filler_integer, lea edx, [r14 + 1]
INSTRUCTION filler_vector, pshufd xmm0, xmm1, 0
INSTRUCTION filler_load, mov edx, [r14]
INSTRUCTION filler_store, mov [r14], ecx

; Dependency chains slow enough that the moves in them never wait for the rename stage.
INSTRUCTION general_multiply, imul rax, rax

CODE general_moves
    mov rbx, rax
    mov rax, rbx
END_CODE

INSTRUCTION vector_multiply, mulps xmm0, xmm0

CODE vector_moves
    movaps xmm1, xmm0
    movaps xmm0, xmm1
END_CODE
