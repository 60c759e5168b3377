; Workloads with known event counts. Each is assembled twice, with and without the measured instructions, and the
; two counts are subtracted. workloads.h gives the expected counts.
%use altreg

; WORKLOAD name, iterations: takes the code of one iteration from the macro `iteration`, which tests MEASURED.
%macro WORKLOAD 2
    [section .rodata]
    %assign MEASURED 1
    %%measured: ITERATIONS %2
    %assign MEASURED 0
    %%baseline: ITERATIONS %2
    %%end:
    [section .data.rel.ro progbits alloc noexec write align=8]
    global workload_%1:data hidden
    workload_%1: dq %%measured, %%baseline - %%measured, %%baseline, %%end - %%baseline, %2
    %unmacro iteration 0
%endmacro

%macro ITERATIONS 1
    rdtsc ; A seed that no predictor has seen.
    mov r8, 6364136223846793005
    mov ebx, 1
    mov ecx, %1
%%loop:
    iteration
    dec ecx
    jnz %%loop
%endmacro

; Register operands: some cores fold the addition of a constant before it executes.
%macro iteration 0
    times 100 * MEASURED add eax, ebx
%endmacro
WORKLOAD chain, 200

%macro iteration 0
    test ebx, ebx
%if MEASURED
    jz %%never
    js %%never
    jnz %%second
%%never:
    ud2
%%second:
    jns %%third
%%callee:
    ret
%%third:
    call %%callee
    jmp %%done
    ud2
%%done:
%endif
%endmacro
WORKLOAD branches, 5000

; AMD counts loads and stores at dispatch. LFENCE prevents speculative dispatch past the last iteration.
%macro iteration 0
    lfence
    times 100 * MEASURED mov eax, [r14]
%endmacro
WORKLOAD loads, 200

%macro iteration 0
    lfence
    times 100 * MEASURED mov [r14], eax
%endmacro
WORKLOAD stores, 200

%macro iteration 0
%if MEASURED
    addss xmm0, xmm15
    mulsd xmm1, xmm15
    addpd xmm2, xmm15
    mulps xmm3, xmm15
%endif
%endmacro
WORKLOAD flops, 3000

%macro iteration 0
%if MEASURED
    vfmadd231pd ymm0, ymm14, ymm15
    vaddps ymm1, ymm14, ymm15
%endif
%endmacro
WORKLOAD fma, 3000

%macro iteration 0
%if MEASURED
    vfmadd231pd zmm0, zmm14, zmm15
    vaddps zmm1, zmm14, zmm15
%endif
%endmacro
WORKLOAD avx512, 1500

; The branch follows the top bit of a linear congruential generator.
%macro iteration 0
    imul rax, r8
    add rax, rbx
%if MEASURED
    test rax, rax
%else
    test rbx, rbx
%endif
    js %%skip
    nop
%%skip:
%endmacro
WORKLOAD mispredicts, 3000

%macro iteration 0
%if MEASURED
    clflush [r14]
%endif
    mfence
    lfence
    mov eax, [r14]
    lfence
%endmacro
WORKLOAD misses, 1500
