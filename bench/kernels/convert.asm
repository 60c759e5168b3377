; Conversions, and moves between general and vector registers.
%include "bench/kernels/kernel.inc"
%define GROUP "convert"

FORM cvtdq2ps,       "",        floats_xmm,  cvtdq2ps XMM, XMM
FORM vcvtdq2ps_ymm,  "avx",     floats_ymm,  vcvtdq2ps YMM, YMM
FORM vcvtdq2ps_zmm,  "avx512f", floats_zmm,  vcvtdq2ps ZMM, ZMM
FORM cvttps2dq,      "",        floats_xmm,  cvttps2dq XMM, XMM
FORM vcvttps2dq_ymm, "avx",     floats_ymm,  vcvttps2dq YMM, YMM
FORM vcvttps2dq_zmm, "avx512f", floats_zmm,  vcvttps2dq ZMM, ZMM
FORM cvtps2pd,       "",        floats_xmm,  cvtps2pd XMM, XMM
FORM cvtpd2ps,       "",        doubles_xmm, cvtpd2ps XMM, XMM
FORM cvtss2sd,       "",        floats_xmm,  cvtss2sd XMM, XMM
FORM vcvtph2ps_ymm,  "f16c",    floats_ymm,  vcvtph2ps YMM, XMM
FORM vcvtps2ph_ymm,  "f16c",    floats_ymm,  vcvtps2ph XMM, YMM, 0

; A chain must return to its register file, so these are the latencies of instruction pairs.
SEQUENCE cvtsi2sd_round_trip, "",       doubles_xmm, {cvtsi2sd xmm0, rax}, {cvttsd2si rax, xmm0}
SEQUENCE movq_round_trip,     "",       doubles_xmm, {movq xmm0, rax}, {movq rax, xmm0}
SEQUENCE pmovmskb_round_trip, "",       doubles_xmm, {movd xmm0, eax}, {pmovmskb eax, xmm0}
SEQUENCE pinsrq_round_trip,   "sse4_1", doubles_xmm, {pinsrq xmm0, rax, 1}, {pextrq rax, xmm0, 1}

THROUGHPUT cvtsi2sd,      "", doubles_xmm, {cvtsi2sd XMM, r13}
THROUGHPUT cvttsd2si,     "", doubles_xmm, {cvttsd2si GPR64, xmm15}
THROUGHPUT movq_to_xmm,   "", doubles_xmm, {movq XMM, r13}
THROUGHPUT movq_from_xmm, "", doubles_xmm, {movq GPR64, xmm15}
THROUGHPUT pmovmskb,      "", doubles_xmm, {pmovmskb GPR32, xmm15}
