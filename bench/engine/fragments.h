/* The pieces of machine code in fragments.asm. */
#pragma once

#include "bench/engine/kernel.h"

#pragma GCC visibility push(hidden)
extern const struct machine_code code_lfence, code_rdpmc, code_rdtsc, code_wrmsr, code_nop;
extern const struct machine_code code_ret, code_jump, code_call_through, code_call_both_markers;
extern const struct machine_code code_set_eax, code_set_ecx, code_set_edx, code_set_r15d;
extern const struct machine_code code_set_rax, code_set_rcx, code_set_rdx;
extern const struct machine_code code_set_r14, code_set_rdi, code_set_rsi, code_set_rbp, code_set_rsp;
extern const struct machine_code code_store_eax, code_store_edx, code_store_rax, code_store_rcx, code_store_rdx;
extern const struct machine_code code_store_rsp, code_store_r15;
extern const struct machine_code code_load_rax, code_load_rcx, code_load_rdx, code_load_rsp, code_point_rsp;
extern const struct machine_code code_add_rax_to_rcx, code_add_rdx_to_rcx, code_decrement_rcx;
extern const struct machine_code code_clear_registers, code_repeat_by_r15, code_repeat_unless_rcx_is_zero,
    code_flush_lines;
extern const struct machine_code code_scramble_begin, code_scramble_branches, code_repeat_by_ecx, code_scramble_end;
extern const struct machine_code code_chain_add, code_chain_imul, code_chain_crc32, code_chain_addsd, code_chain_mulsd;
extern const struct machine_code code_three_byte_nop, code_call, code_jump_absolute, code_load_r15, code_decrement_r15;
extern const struct machine_code code_store_fcw, code_store_mxcsr, code_fxrstor, code_xrstor, code_point_rdi,
    code_clear_bytes;
extern const struct machine_code code_decrement_memory, code_return_if_negative, code_clear_flags, code_set_trap_flag;
extern const struct machine_code code_update_rsp, code_skip_red_zone, code_delay, code_event_probe,
    code_event_probe_avx, code_event_probe_avx512;
#pragma GCC visibility pop
