; Locked operations on lines that this core owns, and fences.
%include "bench/kernels/kernel.inc"
%define GROUP "atomic"

FORM lock_add,    "", none, lock add [LINE], r13
FORM lock_xadd,   "", none, lock xadd [LINE], GPR64
FORM lock_bts,    "", none, lock bts qword [LINE], 3
FORM xchg_memory, "", none, xchg [LINE], GPR64

LATENCY lock_cmpxchg,    "",     none, {lock cmpxchg [r14], r13}
LATENCY lock_cmpxchg16b, "cx16", none, {lock cmpxchg16b [r14]}

SEQUENCE lfence,       "",          none, lfence
SEQUENCE sfence,       "",          none, sfence
SEQUENCE mfence,       "",          none, mfence
SEQUENCE store_mfence, "",          none, {mov [r14], rax}, mfence
SEQUENCE serialize,    "serialize", none, serialize
SEQUENCE pause,        "",          none, pause
