; Causes each of the events that a kernel often has none of. R14 and RSP point to writable memory.
%include "bench/engine/code.inc"

%macro PROBE_EVENTS 0
    clflush [r14]
    mfence
    mov rax, [r14]
    mov [r14], rax
    addss xmm0, xmm0
    addsd xmm0, xmm0
    addps xmm0, xmm0
    addpd xmm0, xmm0
    cmp rax, rax
    jne .call
    je .call
    int3
.call:
    call .skip_byte
    int3
    jmp .end
.skip_byte: ; The changed return address makes the return mispredict.
    inc qword [rsp]
    ret
.end:
%endmacro

%macro PROBE_WIDTH 1
    vaddps %1, %1, %1
    vaddpd %1, %1, %1
%endmacro

CODE event_probe
probe_sse:
    PROBE_EVENTS
END_CODE

CODE event_probe_avx
probe_avx:
    PROBE_EVENTS
    PROBE_WIDTH ymm0
END_CODE

CODE event_probe_avx512
probe_avx512:
    PROBE_EVENTS
    PROBE_WIDTH ymm0
    PROBE_WIDTH zmm0
END_CODE
