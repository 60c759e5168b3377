; Scalar and vector floating point.
%include "bench/kernels/kernel.inc"
%define GROUP "float"

FORM addss,   "",       floats_xmm,  addss XMM, xmm15
FORM addsd,   "",       doubles_xmm, addsd XMM, xmm15
FORM mulss,   "",       floats_xmm,  mulss XMM, xmm15
FORM mulsd,   "",       doubles_xmm, mulsd XMM, xmm15
FORM divss,   "",       floats_xmm,  divss XMM, xmm15
FORM divsd,   "",       doubles_xmm, divsd XMM, xmm15
FORM minsd,   "",       doubles_xmm, minsd XMM, xmm15
FORM sqrtss,  "",       floats_xmm,  sqrtss XMM, XMM
FORM sqrtsd,  "",       doubles_xmm, sqrtsd XMM, XMM
FORM rcpss,   "",       floats_xmm,  rcpss XMM, XMM
FORM roundsd, "sse4_1", doubles_xmm, roundsd XMM, XMM, 0

FORM addps,        "",         floats_xmm,  addps XMM, xmm15
FORM vaddps_ymm,   "avx",      floats_ymm,  vaddps YMM, YMM, ymm15
FORM vaddps_zmm,   "avx512f",  floats_zmm,  vaddps ZMM, ZMM, zmm15
FORM addpd,        "",         doubles_xmm, addpd XMM, xmm15
FORM vaddpd_ymm,   "avx",      doubles_ymm, vaddpd YMM, YMM, ymm15
FORM vaddpd_zmm,   "avx512f",  doubles_zmm, vaddpd ZMM, ZMM, zmm15
FORM mulps,        "",         floats_xmm,  mulps XMM, xmm15
FORM vmulps_ymm,   "avx",      floats_ymm,  vmulps YMM, YMM, ymm15
FORM vmulps_zmm,   "avx512f",  floats_zmm,  vmulps ZMM, ZMM, zmm15
FORM mulpd,        "",         doubles_xmm, mulpd XMM, xmm15
FORM vmulpd_ymm,   "avx",      doubles_ymm, vmulpd YMM, YMM, ymm15
FORM vmulpd_zmm,   "avx512f",  doubles_zmm, vmulpd ZMM, ZMM, zmm15
FORM divps,        "",         floats_xmm,  divps XMM, xmm15
FORM vdivps_ymm,   "avx",      floats_ymm,  vdivps YMM, YMM, ymm15
FORM vdivps_zmm,   "avx512f",  floats_zmm,  vdivps ZMM, ZMM, zmm15
FORM divpd,        "",         doubles_xmm, divpd XMM, xmm15
FORM vdivpd_ymm,   "avx",      doubles_ymm, vdivpd YMM, YMM, ymm15
FORM vdivpd_zmm,   "avx512f",  doubles_zmm, vdivpd ZMM, ZMM, zmm15
FORM maxpd,        "",         doubles_xmm, maxpd XMM, xmm15
FORM vmaxpd_ymm,   "avx",      doubles_ymm, vmaxpd YMM, YMM, ymm15
FORM vmaxpd_zmm,   "avx512f",  doubles_zmm, vmaxpd ZMM, ZMM, zmm15
FORM andpd,        "",         doubles_xmm, andpd XMM, xmm15
FORM vandpd_ymm,   "avx",      doubles_ymm, vandpd YMM, YMM, ymm15
FORM vandpd_zmm,   "avx512dq", doubles_zmm, vandpd ZMM, ZMM, zmm15
FORM sqrtps,       "",         floats_xmm,  sqrtps XMM, XMM
FORM vsqrtps_ymm,  "avx",      floats_ymm,  vsqrtps YMM, YMM
FORM vsqrtps_zmm,  "avx512f",  floats_zmm,  vsqrtps ZMM, ZMM
FORM sqrtpd,       "",         doubles_xmm, sqrtpd XMM, XMM
FORM vsqrtpd_ymm,  "avx",      doubles_ymm, vsqrtpd YMM, YMM
FORM vsqrtpd_zmm,  "avx512f",  doubles_zmm, vsqrtpd ZMM, ZMM
FORM rsqrtps,      "",         floats_xmm,  rsqrtps XMM, XMM
FORM vrsqrtps_ymm, "avx",      floats_ymm,  vrsqrtps YMM, YMM
FORM haddpd,       "pni",      doubles_xmm, haddpd XMM, xmm15
FORM vhaddpd_ymm,  "avx",      doubles_ymm, vhaddpd YMM, YMM, ymm15
FORM cmpltpd,      "",         doubles_xmm, cmpltpd XMM, xmm15
FORM vcmpltpd_ymm, "avx",      doubles_ymm, vcmpltpd YMM, YMM, ymm15
FORM dpps,         "sse4_1",   floats_xmm,  dpps XMM, xmm15, 0xff
FORM vdpps_ymm,    "avx",      floats_ymm,  vdpps YMM, YMM, ymm15, 0xff
