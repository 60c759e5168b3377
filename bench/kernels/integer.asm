; Integer arithmetic and logic, multiplication and division.
%include "bench/kernels/kernel.inc"
%define GROUP "integer"

FORM add,        "", integers, add GPR64, r13
FORM add32,      "", integers, add GPR32, r13d
FORM add16,      "", integers, add GPR16, r13w
FORM add8,       "", integers, add GPR8, r13b
FORM add_imm,    "", integers, add GPR64, 3
FORM add_load,   "", integers, add GPR64, [LINE]
FORM sub,        "", integers, sub GPR64, r13
FORM and,        "", integers, and GPR64, r13
FORM or,         "", integers, or GPR64, r13
FORM xor,        "", integers, xor GPR64, r13
FORM inc,        "", integers, inc GPR64
FORM neg,        "", integers, neg GPR64
FORM not,        "", integers, not GPR64
FORM lea,        "", integers, lea GPR64, [GPR64 + r13]
FORM lea_scaled, "", integers, lea GPR64, [r13 + 4 * GPR64 + 8]
FORM movsx,      "", integers, movsx GPR64, GPR16
FORM movsxd,     "", integers, movsxd GPR64, GPR32
FORM movzx,      "", integers, movzx GPR32, GPR16
FORM cmov,       "", integers, cmovc GPR64, r13

; The carry flag would join separate chains.
LATENCY adc,  "",    integers, {adc rax, r13}
LATENCY sbb,  "",    integers, {sbb rax, r13}
LATENCY adcx, "adx", integers, {adcx rax, r13}
LATENCY xchg, "",    integers, {xchg rax, rcx}
LATENCY cmp_setcc, "", integers, {cmp rax, r13}, {setb al}

THROUGHPUT cmp,      "", integers, {cmp GPR64, r13}
THROUGHPUT test,     "", integers, {test GPR64, r13}
THROUGHPUT setcc,    "", integers, {setb GPR8}
THROUGHPUT mov,      "", integers, {mov GPR64, r13}
THROUGHPUT mov_imm,  "", none,     {mov GPR32, 1}
THROUGHPUT xor_zero, "", none,     {xor GPR32, GPR32}
THROUGHPUT nop,      "", none,     nop

FORM imul,     "", integers, imul GPR64, r13
FORM imul32,   "", integers, imul GPR32, r13d
FORM imul16,   "", integers, imul GPR16, r13w
FORM imul_imm, "", integers, imul GPR64, GPR64, 77

LATENCY    mul,  "",     integers, {mul r13}
LATENCY    mul32, "",    integers, {mul r13d}
LATENCY    mulx, "bmi2", integers, {mulx rax, rcx, rax}
THROUGHPUT mul,  "",     integers, {mov rax, r13}, {mul r13}
THROUGHPUT mulx, "bmi2", integers, {mulx rax, rcx, r13}

; Division latency grows with the quotient's width. Dividing by 1 keeps all 31 or 63 bits in every iteration.
CODE dividend
    mov rax, 0x5e3779b97f4a7c15
    mov rbx, rax
    mov r13d, 1
END_CODE

LATENCY    div,    "", dividend, {div r13}
LATENCY    div32,  "", dividend, {div r13d}
LATENCY    idiv,   "", dividend, {idiv r13}
LATENCY    idiv32, "", dividend, {idiv r13d}
THROUGHPUT div,    "", dividend, {mov rax, rbx}, {xor edx, edx}, {div r13}
THROUGHPUT div32,  "", dividend, {mov eax, ebx}, {xor edx, edx}, {div r13d}
