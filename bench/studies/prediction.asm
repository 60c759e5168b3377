; The code of prediction.c.
%include "bench/kernels/kernel.inc"

; RDI points to a cursor, followed by RSI bytes of branch directions. Each sample resumes at the cursor, so that no
; sequence repeats often enough to be learnt.
CODE branch_on_bits_setup
    mov rdx, [rdi]
    lea rax, [rdx + 8 * rcx]
    dec rsi
    and rax, rsi
    mov [rdi], rax
    mov rbx, [rdi + rdx + 8]
END_CODE

; 64 branches per iteration. Their bits are loaded one iteration ahead, so that each branch resolves immediately.
CODE branch_on_bits
.iteration:
    mov rax, rbx
    add rdx, 8
    and rdx, rsi
    mov rbx, [rdi + rdx + 8]
    %rep 64
        add rax, rax
        jc short $ + 13
        db 0x66, 0x66, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0 ; One NOP, to make 16 bytes in all.
    %endrep
    dec ecx
    jnz .iteration
END_CODE

; One branch, whose directions are the RCX bytes at RDI.
CODE branch_on_bytes
.byte:
    cmp byte [rdi], 0
    jne .taken
    nop
.taken:
    inc rdi
    dec ecx
    jnz .byte
END_CODE

CODE spaced_jump
    jmp .next
    times 14 int3
.next:
END_CODE

; Calls the RSI bytes of code that follow, RCX times, and then goes past them.
CODE call_nest
.iteration:
    call .nest
    dec ecx
    jnz .iteration
    lea rax, [.nest]
    add rax, rsi
    jmp rax
    times (.iteration - $) & 63 int3
.nest:
END_CODE

CODE call_deeper
.start:
    call .deeper
    ret
    times (.start - $) & 63 int3
.deeper:
END_CODE

CODE return
    ret
END_CODE
