#!/usr/bin/env bash
# User code starts with the floating-point controls of a Linux process, on every backend.
source tests/lib.sh

# A time below the clock's resolution has no result record, so this looks for the #UD of a failed assertion.
# assert_no_fault NAME KERNEL
assert_no_fault() {
    assert_equal "$1: the kernel starts" 'records("start") | any(.kernel == "'"$2"'")' true
    assert_equal "$1: the kernel gives no error" 'errors("'"$2"'")' '[]'
}

assert_zf='jz ok; ud2; ok:'
for backend in tcg host; do
    run_plan --on $backend <<PLAN
run -e tsc --name clobber --asm 'imul rbx, rbx' --asm-init 'mov dword [r14], 0xffc0; ldmxcsr [r14]; mov word [r14], 0xc7f; fldcw [r14]'
run -e tsc --name mxcsr --asm 'imul rbx, rbx' --asm-init 'stmxcsr [r14]; cmp dword [r14], 0x1f80; $assert_zf'
run -e tsc --name x87 --asm 'imul rbx, rbx' --asm-init 'fnstcw [r14]; cmp word [r14], 0x37f; $assert_zf'
run -e tsc --name denormal --asm 'imul rbx, rbx' --asm-init 'mov eax, 1; movq xmm0, rax; addsd xmm0, xmm0; movq rax, xmm0; cmp rax, 2; $assert_zf'
PLAN
    assert_equal "$backend: the plan reaches its end" '.[-1].type' '"end"'
    assert_no_fault "$backend: MXCSR is 0x1f80" mxcsr
    assert_no_fault "$backend: the x87 control word is 0x37f" x87
    assert_no_fault "$backend: a denormal is not flushed to zero" denormal
done
