; Vector integer arithmetic, and mask registers. Their timing does not depend on the data.
%include "bench/kernels/kernel.inc"
%define GROUP "vector"

FORM paddd,        "",         floats_xmm, paddd XMM, xmm15
FORM vpaddd_ymm,   "avx2",     floats_ymm, vpaddd YMM, YMM, ymm15
FORM vpaddd_zmm,   "avx512f",  floats_zmm, vpaddd ZMM, ZMM, zmm15
FORM pmulld,       "sse4_1",   floats_xmm, pmulld XMM, xmm15
FORM vpmulld_ymm,  "avx2",     floats_ymm, vpmulld YMM, YMM, ymm15
FORM vpmulld_zmm,  "avx512f",  floats_zmm, vpmulld ZMM, ZMM, zmm15
FORM pmuludq,      "",         floats_xmm, pmuludq XMM, xmm15
FORM vpmuludq_ymm, "avx2",     floats_ymm, vpmuludq YMM, YMM, ymm15
FORM vpmuludq_zmm, "avx512f",  floats_zmm, vpmuludq ZMM, ZMM, zmm15
FORM pmaddwd,      "",         floats_xmm, pmaddwd XMM, xmm15
FORM vpmaddwd_ymm, "avx2",     floats_ymm, vpmaddwd YMM, YMM, ymm15
FORM vpmaddwd_zmm, "avx512bw", floats_zmm, vpmaddwd ZMM, ZMM, zmm15
FORM psadbw,       "",         floats_xmm, psadbw XMM, xmm15
FORM vpsadbw_ymm,  "avx2",     floats_ymm, vpsadbw YMM, YMM, ymm15
FORM vpsadbw_zmm,  "avx512bw", floats_zmm, vpsadbw ZMM, ZMM, zmm15
FORM pminsd,       "sse4_1",   floats_xmm, pminsd XMM, xmm15
FORM vpminsd_ymm,  "avx2",     floats_ymm, vpminsd YMM, YMM, ymm15
FORM vpminsd_zmm,  "avx512f",  floats_zmm, vpminsd ZMM, ZMM, zmm15
FORM pxor,         "",         floats_xmm, pxor XMM, xmm15
FORM vpxor_ymm,    "avx2",     floats_ymm, vpxor YMM, YMM, ymm15
FORM pcmpeqb,      "",         floats_xmm, pcmpeqb XMM, xmm15
FORM vpcmpeqb_ymm, "avx2",     floats_ymm, vpcmpeqb YMM, YMM, ymm15
FORM pslld,        "",         floats_xmm, pslld XMM, 3
FORM vpsllvd_ymm,  "avx2",     floats_ymm, vpsllvd YMM, YMM, ymm15

FORM vpternlogd_zmm,  "avx512f",          floats_zmm, vpternlogd ZMM, zmm15, zmm15, 0x96
FORM vpmullq_zmm,     "avx512dq",         floats_zmm, vpmullq ZMM, ZMM, zmm15
FORM vplzcntd_zmm,    "avx512cd",         floats_zmm, vplzcntd ZMM, ZMM
FORM vpopcntq_zmm,    "avx512_vpopcntdq", floats_zmm, vpopcntq ZMM, ZMM
FORM vpdpbusd_zmm,    "avx512_vnni",      floats_zmm, vpdpbusd ZMM, zmm15, zmm15
FORM vpmadd52luq_zmm, "avx512ifma",       floats_zmm, vpmadd52luq ZMM, zmm15, zmm15

LATENCY  kandw,           "avx512f", none, {kandw k1, k1, k2}
SEQUENCE kmov_round_trip, "avx512f", none, {kmovw k1, eax}, {kmovw eax, k1}
