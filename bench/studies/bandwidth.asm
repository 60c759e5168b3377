; Streams over RSI bytes at RDI, RCX times, in blocks of 1 KiB.
%include "bench/kernels/kernel.inc"

%define BLOCK 1024

; STREAM name, bytes in a vector, {instruction}...: the instructions, for each vector's OFFSET in a block.
%macro STREAM 3-*
    CODE %1
    %assign %%width %2
    %assign %%length %0 - 2
    lea rbx, [rdi + rsi]
.iteration:
    mov rax, rdi
    jmp .block
    times (%$start - $) & 63 int3 ; The engine starts a body on a cache line.
.block:
    %assign %%offset 0
    %rep BLOCK / %%width
        %xdefine OFFSET %%offset
        %rotate 2
        %rep %%length
            %1
            %rotate 1
        %endrep
        %undef OFFSET
        %assign %%offset %%offset + %%width
    %endrep
    add rax, BLOCK
    cmp rax, rbx
    jb .block
    dec ecx
    jnz .iteration
    END_CODE
%endmacro

; A copy goes to the RSI bytes that follow.
%macro STREAMS 3
    STREAM read_%1, %2, {%3 %{1}0, [rax + OFFSET]}
    STREAM write_%1, %2, {%3 [rax + OFFSET], %{1}15}
    STREAM copy_%1, %2, {%3 %{1}0, [rax + OFFSET]}, {%3 [rax + rsi + OFFSET], %{1}0}
%endmacro

STREAMS xmm, 16, movaps
STREAMS ymm, 32, vmovaps
STREAMS zmm, 64, vmovaps
