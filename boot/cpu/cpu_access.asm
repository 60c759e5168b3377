; The image's implementation of pmu/cpu/cpu.h.
section .text

global cpu_read_cpuid:function hidden
cpu_read_cpuid:
    push rbx
    mov eax, edi
    mov ecx, esi
    cpuid
    shl rbx, 32
    or rax, rbx
    shl rdx, 32
    or rdx, rcx
    pop rbx
    ret

global cpu_read_tsc:function hidden
cpu_read_tsc:
    lfence
    rdtsc
    lfence
    shl rdx, 32
    or rax, rdx
    ret

%macro define_safe_read 2
global %1:function hidden
%1:
    mov ecx, edi
    %2
    mov [rsi], eax
    mov [rsi + 4], edx
    mov eax, -1
    ret
%endmacro

; A fault between extable_start and extable_fixup resumes at extable_fixup, with the vector in EAX.
global extable_start:function hidden, extable_fixup:function hidden
extable_start:
    define_safe_read cpu_read_msr, rdmsr
    define_safe_read cpu_read_pmc, rdpmc

global cpu_write_msr:function hidden
cpu_write_msr:
    mov ecx, edi
    mov eax, esi
    mov rdx, rsi
    shr rdx, 32
    wrmsr
    mov eax, -1
extable_fixup:
    ret
