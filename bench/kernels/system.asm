; System instructions, most of which require ring 0.
%include "bench/kernels/kernel.inc"
%define GROUP "system"

SEQUENCE cpuid,  "",       none, {xor eax, eax}, cpuid
SEQUENCE rdtsc,  "",       none, rdtsc
SEQUENCE rdtscp, "rdtscp", none, rdtscp

; Every x86-64 CPU has this MSR, and nothing reads it while the core is acquired.
IA32_KERNEL_GS_BASE equ 0xc0000102
IA32_LSTAR          equ 0xc0000082

; Each write stores the register's current value.
CODE system_registers
    mov r8, cr0
    mov r9, cr3
    mov r10, cr4
    mov ecx, IA32_KERNEL_GS_BASE
    rdmsr
END_CODE

PRIVILEGED rdmsr,        "", system_registers, rdmsr
PRIVILEGED wrmsr,        "", system_registers, wrmsr
PRIVILEGED read_cr0,     "", none,             {mov rax, cr0}
PRIVILEGED write_cr0,    "", system_registers, {mov cr0, r8}
PRIVILEGED write_cr3,    "", system_registers, {mov cr3, r9}
PRIVILEGED write_cr4,    "", system_registers, {mov cr4, r10}
PRIVILEGED invlpg,       "", none,             {invlpg [r14]}
PRIVILEGED swapgs_twice, "", none,             swapgs, swapgs

KERNEL wbinvd, "", none, "wbinvd, with few lines to write back"
    %assign %$flags RING_0 + STATEFUL
    wbinvd
END_KERNEL 1, 0

KERNEL exception_round_trip, "", none, "int 0x81, to a handler that is a lone iretq"
    %assign %$flags RING_0
    int 0x81
END_KERNEL 2, 2

; SYSCALL has a single entry address, so the setup code holds the entry point, which jumps back to the caller.
CODE system_call_entry
    lea rax, [.entry]
    mov rdx, rax
    shr rdx, 32
    mov ecx, IA32_LSTAR
    wrmsr
    jmp .done
.entry:
    jmp rcx
.done:
END_CODE

KERNEL syscall_round_trip, "syscall", system_call_entry, "sysret to ring 3, and syscall back to a lone jump"
    %assign %$flags RING_0
    lea rcx, [.user]
    mov r11d, 2 ; RFLAGS, with interrupts off.
    o64 sysret
.user:
    syscall
END_KERNEL 5, 3
