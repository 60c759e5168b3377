; Shuffles, permutations and blends.
%include "bench/kernels/kernel.inc"
%define GROUP "shuffle"

FORM pshufb,         "ssse3",    floats_xmm, pshufb XMM, xmm15
FORM vpshufb_ymm,    "avx2",     floats_ymm, vpshufb YMM, YMM, ymm15
FORM vpshufb_zmm,    "avx512bw", floats_zmm, vpshufb ZMM, ZMM, zmm15
FORM pshufd,         "",         floats_xmm, pshufd XMM, XMM, 0x1b
FORM vpshufd_ymm,    "avx2",     floats_ymm, vpshufd YMM, YMM, 0x1b
FORM vpshufd_zmm,    "avx512f",  floats_zmm, vpshufd ZMM, ZMM, 0x1b
FORM shufps,         "",         floats_xmm, shufps XMM, xmm15, 0x1b
FORM vshufps_ymm,    "avx",      floats_ymm, vshufps YMM, YMM, ymm15, 0x1b
FORM vshufps_zmm,    "avx512f",  floats_zmm, vshufps ZMM, ZMM, zmm15, 0x1b
FORM punpcklbw,      "",         floats_xmm, punpcklbw XMM, xmm15
FORM vpunpcklbw_ymm, "avx2",     floats_ymm, vpunpcklbw YMM, YMM, ymm15
FORM vpunpcklbw_zmm, "avx512bw", floats_zmm, vpunpcklbw ZMM, ZMM, zmm15
FORM palignr,        "ssse3",    floats_xmm, palignr XMM, xmm15, 3
FORM vpalignr_ymm,   "avx2",     floats_ymm, vpalignr YMM, YMM, ymm15, 3
FORM vpalignr_zmm,   "avx512bw", floats_zmm, vpalignr ZMM, ZMM, zmm15, 3
FORM blendps,        "sse4_1",   floats_xmm, blendps XMM, xmm15, 5
FORM vblendps_ymm,   "avx",      floats_ymm, vblendps YMM, YMM, ymm15, 5

FORM vblendvps_ymm,    "avx",        floats_ymm, vblendvps YMM, YMM, ymm15, ymm15
FORM vperm2f128_ymm,   "avx",        floats_ymm, vperm2f128 YMM, YMM, ymm15, 0x21
FORM vinsertf128_ymm,  "avx",        floats_ymm, vinsertf128 YMM, ymm15, XMM, 1
FORM vextractf128_ymm, "avx",        floats_ymm, vextractf128 XMM, YMM, 1
FORM vpbroadcastd_ymm, "avx2",       floats_ymm, vpbroadcastd YMM, XMM
FORM vpmovzxbw_ymm,    "avx2",       floats_ymm, vpmovzxbw YMM, XMM
FORM vpermq_ymm,       "avx2",       floats_ymm, vpermq YMM, YMM, 0x1b
FORM vpermd_ymm,       "avx2",       floats_ymm, vpermd YMM, ymm15, YMM
FORM vpermd_zmm,       "avx512f",    floats_zmm, vpermd ZMM, zmm15, ZMM
FORM vpermt2d_zmm,     "avx512f",    floats_zmm, vpermt2d ZMM, zmm15, zmm15
FORM vpermb_zmm,       "avx512vbmi", floats_zmm, vpermb ZMM, zmm15, ZMM
