; The latency of a load that hits the first-level cache: pmuboot run --file pointer_chase.asm

section .init           ; Untimed, before each sample. Its registers reach the code below.
    mov rax, r14        ; R14 points into a scratch area.
    mov [rax], rax

section .text           ; Measured.
    mov rax, [rax]
