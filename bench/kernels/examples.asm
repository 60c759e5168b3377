; Simple kernels with known counts.
%include "bench/kernels/kernel.inc"
%define GROUP "examples"

KERNEL counted_loop, "", none, "ten rounds of a loop of three instructions"
    mov ecx, 10
.iteration:
    add rax, rcx
    dec ecx
    jnz .iteration
END_KERNEL 31, 10

%define ELEMENTS 1_000_000

; c[i] = 2 * a[i] + b[i], with the three arrays one after another at R14.
%macro SAXPY 1
.%1:
    mov rax, __?float64?__(2.0)
    movq xmm1, rax
    mov rcx, -ELEMENTS
%%element:
    movsd xmm0, [r14 + 8 * rcx + 8 * ELEMENTS]
    mulsd xmm0, xmm1
    addsd xmm0, [r14 + 8 * rcx + 16 * ELEMENTS]
    movsd [r14 + 8 * rcx + 24 * ELEMENTS], xmm0
    inc rcx
    jnz %%element
    ret
%%end:
    SYMBOL %1, .%1, %%end
%endmacro

KERNEL saxpy_pair, "", none, "saxpy and saxpy2, each c[i] = 2*a[i] + b[i] over 1,000,000 doubles"
    %assign %$flags STATEFUL
    %assign %$buffer_size 3 * 8 * ELEMENTS
    call .saxpy
    call .saxpy2
    jmp .done
    SAXPY saxpy
    SAXPY saxpy2
.done:
END_KERNEL 3 + 2 * (4 + 6 * ELEMENTS), 3 + 2 * (1 + ELEMENTS)
