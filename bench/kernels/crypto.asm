; AES, SHA, carry-less and Galois-field arithmetic, and random numbers.
%include "bench/kernels/kernel.inc"
%define GROUP "crypto"

FORM aesenc,          "aes",                floats_xmm, aesenc XMM, xmm15
FORM vaesenc_ymm,     "vaes",               floats_ymm, vaesenc YMM, YMM, ymm15
FORM vaesenc_zmm,     "vaes avx512f",       floats_zmm, vaesenc ZMM, ZMM, zmm15
FORM aesdec,          "aes",                floats_xmm, aesdec XMM, xmm15
FORM aesenclast,      "aes",                floats_xmm, aesenclast XMM, xmm15
FORM aesimc,          "aes",                floats_xmm, aesimc XMM, XMM
FORM aeskeygenassist, "aes",                floats_xmm, aeskeygenassist XMM, XMM, 1
FORM pclmulqdq,       "pclmulqdq",          floats_xmm, pclmulqdq XMM, xmm15, 0
FORM vpclmulqdq_ymm,  "vpclmulqdq",         floats_ymm, vpclmulqdq YMM, YMM, ymm15, 0
FORM vpclmulqdq_zmm,  "vpclmulqdq avx512f", floats_zmm, vpclmulqdq ZMM, ZMM, zmm15, 0
FORM sha1rnds4,       "sha_ni",             floats_xmm, sha1rnds4 XMM, xmm15, 0
FORM sha256msg1,      "sha_ni",             floats_xmm, sha256msg1 XMM, xmm15
FORM gf2p8mulb,       "gfni",               floats_xmm, gf2p8mulb XMM, xmm15

; XMM0 is an input too, which would join separate chains.
LATENCY  sha256rnds2, "sha_ni", floats_xmm, {sha256rnds2 xmm1, xmm15, xmm0}
SEQUENCE rdrand,      "rdrand", none,       {rdrand rax}
