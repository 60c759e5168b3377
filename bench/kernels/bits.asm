; Shifts and bit manipulation.
%include "bench/kernels/kernel.inc"
%define GROUP "bits"

FORM shl,    "",       integers, shl GPR64, 3
FORM sar,    "",       integers, sar GPR64, 3
FORM rol,    "",       integers, rol GPR64, 3
FORM shld,   "",       integers, shld GPR64, r13, 3
FORM bswap,  "",       integers, bswap GPR64
FORM bswap32, "",      integers, bswap GPR32
FORM btc,    "",       integers, btc GPR64, r13
FORM bts,    "",       integers, bts GPR64, 5
FORM bsf,    "",       integers, bsf GPR64, GPR64
FORM bsr,    "",       integers, bsr GPR64, GPR64
FORM popcnt, "popcnt", integers, popcnt GPR64, GPR64
FORM lzcnt,  "abm",    integers, lzcnt GPR64, GPR64
FORM tzcnt,  "bmi1",   integers, tzcnt GPR64, GPR64
FORM andn,   "bmi1",   integers, andn GPR64, GPR64, r13
FORM bextr,  "bmi1",   integers, bextr GPR64, GPR64, r13
FORM blsi,   "bmi1",   integers, blsi GPR64, GPR64
FORM blsr,   "bmi1",   integers, blsr GPR64, GPR64
FORM bzhi,   "bmi2",   integers, bzhi GPR64, GPR64, r13
FORM pdep,   "bmi2",   integers, pdep GPR64, GPR64, r13
FORM pext,   "bmi2",   integers, pext GPR64, GPR64, r13
FORM rorx,   "bmi2",   integers, rorx GPR64, GPR64, 3
FORM shlx,   "bmi2",   integers, shlx GPR64, GPR64, r13
FORM crc32,  "sse4_2", integers, crc32 GPR64, r13

LATENCY shl_cl, "", integers, {shl rax, cl}
LATENCY rcl,    "", integers, {rcl rax, 1}
