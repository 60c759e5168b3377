; Macros that declare kernels. A file defines GROUP, a string, and then lists its kernels.
;
; Every declaration begins with a name, the CPUID features that it needs (a string of the names in pmu/cpu/features.c),
; and its setup code (the name of a CODE block). Code is data here: the engine copies it into its window.

%use altreg
%include "bench/engine/code.inc"

; enum builtin_flag
%define STATEFUL 1
%define RING_0   2

section kernels progbits alloc noexec write align=8
section .rodata

; KERNEL name, features, setup, summary ... END_KERNEL instructions, branches: any code, with its exact counts.
; In between, `%assign %$operations`, `%$flags` or `%$buffer_size` sets that member of struct builtin_kernel.
%macro KERNEL 4
    %push kernel
    %defstr %$name %1
    %xdefine %$features %2
    %xdefine %$setup code_%3
    %xdefine %$summary %4
    %assign %$operations 0
    %assign %$flags 0
    %assign %$buffer_size 0
    %assign %$symbol_count 0
    extern %$setup
    [section .data.rel.ro]
    %$symbols:
    [section .rodata]
    kernel_%1:
    %$start:
%endmacro

; SYMBOL name, start, end: names a part of the kernel, for --range.
%macro SYMBOL 3
    [section .rodata.names progbits alloc noexec nowrite align=1]
    %defstr %%string %1
    %%name: db %%string, 0
    [section .data.rel.ro]
    dq %%name, %2 - %$start, %3 - %2
    [section .rodata]
    %assign %$symbol_count %$symbol_count + 1
%endmacro

%macro END_KERNEL 2
    %%end:
    %%group: db GROUP, 0
    %%name: db %$name, 0
    %%summary: db %$summary, 0
    %%features: db %$features, 0
    [section .data.rel.ro]
    %%builtin:
    dq %%group, %%name, %%summary, %%features
    dq %$start, %%end - %$start, %$setup
    dq %1, %2, %$operations, %$flags, %$buffer_size, %$symbols, %$symbol_count
    [section kernels]
    dq %%builtin
    [section .rodata]
    %pop kernel
%endmacro

; In an instruction, these names expand to the register of the current dependency chain. Chains do not modify R13
; and XMM15, which hold constants; R14, which points to memory; and R15, which counts the engine's loop.
%macro CHAIN_BEGIN 1
    %assign CHAIN_GPR %1 + (%1 >= 4) ; Not RSP.
    %xdefine GPR64 r%[CHAIN_GPR]
    %xdefine GPR32 r%[CHAIN_GPR]d
    %xdefine GPR16 r%[CHAIN_GPR]w
    %xdefine GPR8 r%[CHAIN_GPR]b
    %xdefine XMM xmm%1
    %xdefine YMM ymm%1
    %xdefine ZMM zmm%1
    %xdefine LINE r14 + 64 * %1 ; The chain's private cache line.
%endmacro

%macro CHAIN_END 0
    %undef GPR64
    %undef GPR32
    %undef GPR16
    %undef GPR8
    %undef XMM
    %undef YMM
    %undef ZMM
    %undef LINE
%endmacro

; Twelve chains keep three ports of latency 4 busy, and divide evenly among two, three, four or six ports.
%define CHAIN_COUNT 12

%macro EACH_CHAIN 1+
    %assign %%chain 0
    %rep CHAIN_COUNT
        CHAIN_BEGIN %[%%chain]
        %1
        CHAIN_END
        %assign %%chain %%chain + 1
    %endrep
%endmacro

; CHAINS count, flags, suffix, name, features, setup, {instruction}...: code with no branch, once for each chain.
%macro CHAINS 7-*
    %assign %%chains %1
    %assign %%length %0 - 6
    KERNEL %4%3, %5, %6, ""
    %assign %$flags %2
    %assign %$operations %%chains > 1 ? %%chains : 0
    %define %%separator ""
    %assign %%chain 0
    %rep %%chains
        CHAIN_BEGIN %[%%chain]
        %rotate 6
        %rep %%length
            %1
            %if %%chain == 0
                %defstr %%string %1
                %strcat %$summary %$summary, %%separator, %%string
                %define %%separator "; "
            %endif
            %rotate 1
        %endrep
        CHAIN_END
        %assign %%chain %%chain + 1
    %endrep
    END_KERNEL %%chains * %%length, 0
%endmacro

; Each of these takes: name, features, setup, {instruction}...
%define SEQUENCE   CHAINS 1, 0, ,
%define PRIVILEGED CHAINS 1, RING_0, ,
%define LATENCY    CHAINS 1, 0, _latency,
%define THROUGHPUT CHAINS CHAIN_COUNT, 0, _throughput,

; FORM name, features, setup, instruction: name_latency and name_throughput.
%macro FORM 4+
    LATENCY %1, %2, %3, {%4}
    THROUGHPUT %1, %2, %3, {%4}
%endmacro
