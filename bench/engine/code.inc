; Declares machine code as data, for C to copy.

section .data.rel.ro progbits alloc noexec write align=8
section .rodata

; CODE name ... END_CODE: a piece of machine code, which C sees as `const struct machine_code code_name`.
%macro CODE 1
    %push code
    [section .data.rel.ro]
    global code_%1:data hidden
    code_%1: dq %$start, %$end - %$start
    [section .rodata]
    %$start:
%endmacro

%macro END_CODE 0
    %$end:
    %pop code
%endmacro
