; Branches that are always predicted.
%include "bench/kernels/kernel.inc"
%define GROUP "branches"

KERNEL jump, "", none, "a jump to the next 16 bytes"
    jmp .next
    times 14 int3
.next:
END_KERNEL 1, 1

KERNEL branch_taken, "", none, "test, and a taken branch to the next 16 bytes"
    test ebx, ebx
    jz .next
    times 12 int3
.next:
END_KERNEL 2, 1

KERNEL branch_not_taken, "", none, "test, and a branch that is not taken"
    test ebx, ebx
    jnz .next
.next:
END_KERNEL 2, 1

KERNEL jump_indirect, "", none, "lea, and a jump through that register to the next 16 bytes"
    lea rax, [.next]
    jmp rax
    times 7 int3
.next:
END_KERNEL 2, 1

KERNEL call_return, "", none, "a call, its return, and a jump over the callee"
    call .callee
    jmp .next
    times 9 int3
.callee:
    ret
    times 15 int3
.next:
END_KERNEL 3, 3
