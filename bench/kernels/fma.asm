; Fused multiply-add.
%include "bench/kernels/kernel.inc"
%define GROUP "fma"

FORM vfmadd231ss,     "fma",     floats_ymm,  vfmadd231ss XMM, xmm15, xmm15
FORM vfmadd231sd,     "fma",     doubles_ymm, vfmadd231sd XMM, xmm15, xmm15
FORM vfmadd231ps_xmm, "fma",     floats_ymm,  vfmadd231ps XMM, xmm15, xmm15
FORM vfmadd231ps_ymm, "fma",     floats_ymm,  vfmadd231ps YMM, ymm15, ymm15
FORM vfmadd231ps_zmm, "avx512f", floats_zmm,  vfmadd231ps ZMM, zmm15, zmm15
FORM vfmadd231pd_xmm, "fma",     doubles_ymm, vfmadd231pd XMM, xmm15, xmm15
FORM vfmadd231pd_ymm, "fma",     doubles_ymm, vfmadd231pd YMM, ymm15, ymm15
FORM vfmadd231pd_zmm, "avx512f", doubles_zmm, vfmadd231pd ZMM, zmm15, zmm15

; Here the chain runs through a factor, and not through the sum.
FORM vfmadd213pd_ymm, "fma", doubles_ymm, vfmadd213pd YMM, ymm15, ymm15
