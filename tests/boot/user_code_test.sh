#!/usr/bin/env bash
# A user's assembly and C: registers, setup, markers, ranges, cold runs, memory, expectations and the examples.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh
cp examples/{sort.c,libpfc_loop.c,pointer_chase.asm} "$work"

registers=(rax rbx rcx rdx rbp rsi rdi rsp r8 r9 r10 r11 r12 r13 r14 r15)
{
    echo 'section .init'
    for i in "${!registers[@]}"; do echo "mov ${registers[i]}, -$((i + 1))"; done
    echo 'stc'
    echo 'section .text'
    echo 'jnc bad'
    for i in "${!registers[@]}"; do printf 'cmp %s, -%d\njne bad\n' "${registers[i]}" $((i + 1)); done
    printf 'stc\njmp good\nbad: ud2\ngood:\n'
} >"$work/intact.asm"
cat >"$work/ranged.c" <<'END'
#include <pmuboot.h>
static volatile double x = 1.5;
__attribute__((noinline)) void inner(void) { x = x * x; }
__attribute__((noinline)) void outer(void) { for (int i = 0; i < 10; i++) { inner(); x = x + 1; x = x - 2; } }
PMUBOOT_KERNEL(nested) { outer(); inner(); }
END
printf '\220\220\220' >"$work/three.bin"

run_plan --on sim <<'PLAN'
run --file intact.asm --name gate --window gate --events instructions
run --file intact.asm --name ring3 --ring 3 --events instructions:u
run --file intact.asm --name cold --cold all --events instructions
run --name start --events instructions --asm-init nop --asm 'or rax, rbx; or rax, rcx; or rax, r15; jz z; ud2; z: mov [r14 - 0x80000], al; mov [rdi + 0x7ffff], al; mov [rsi], rsi; mov [rbp], rbp; cmp [rsi], rsi; je e; ud2; e:'
run --name clobber --events instructions --unroll 3 --loop 10 --asm 'xor r15d, r15d; xor esp, esp; xor ecx, ecx; std'
run --name once --events instructions --asm-init-once 'inc qword [r14]' --asm 'cmp qword [r14], 1; je e; ud2; e:'
run --name fresh --events instructions --asm 'cmp qword [r14], 0; je e; ud2; e:'
run --name aligned --events instructions --align 17 --unroll 1 --baseline empty --asm 'h: lea eax, [h]; and eax, 63; cmp eax, 17; je e; ud2; e:'
run --name state --events instructions --asm 'stmxcsr [r14]; cmp dword [r14], 0x1f80; jne b; vptest ymm9, ymm9; jz e; b: ud2; e:'
run --name paused --events instructions,branches --asm 'stc; pmuboot_pause; nop; jmp n; n: pmuboot_resume; jc e; ud2; e:'
run --name paused3 --events instructions --ring 3 --loop 4 --asm 'nop; pmuboot_pause; nop; nop; pmuboot_resume'
run --name unpaired --asm 'pmuboot_pause; nop'
run --name warm --events cache-misses --asm 'mov rax, [r14]'
run --name flushed --events cache-misses --cold cache --asm 'mov rax, [r14]; mov rax, [rdi]'
run --name buffer --events instructions --memory 6m --pages 2m --asm 'test r14d, 0x1fffff; jz e; ud2; e: mov [r14 + 0x5fffff], al'
run --name oversized --asm nop --memory 100g
run --file three.bin --events instructions
run --code '0x90, 0x90' --name spaced --events instructions --expect instructions=2,branches=..0,cycles=100..200
run saxpy_pair --events flops
run saxpy_pair --events flops,instructions,branches,cycles,tsc --range saxpy
run --name offsets --events instructions --range 1-0x9 --asm 'mov eax, 1; add rax, rax; add rax, rax; nop'
run --file ranged.c --name outer --range outer --events flops
run --file ranged.c --name inner --range inner --events flops,instructions
run --file ranged.c --name absent_range --range absent
run --file sort.c --events instructions
run --file pointer_chase.asm --events instructions,loads
run --file libpfc_loop.c
PLAN
assert_equal "setup code's registers and flags reach the snippet" \
    '[value("gate"; "instructions"), value("ring3"; "instructions:u"), value("cold"; "instructions")]' '[35, 35, 35]'
assert_equal "registers start at 0 or in separate areas of 1 MiB" 'value("start"; "instructions")' 10
assert_equal "a snippet may clobber the loop's register and the stack" 'value("clobber"; "instructions")' 4
assert_equal "one-time setup code runs once" 'value("once"; "instructions")' 2
assert_equal "the next kernel starts with zeroed memory" 'value("fresh"; "instructions")' 2
assert_equal "--align aligns the first copy" 'value("aligned"; "instructions")' 4
assert_equal "MXCSR and the vector registers are as documented" 'value("state"; "instructions")' 5
assert_equal "code between markers is not counted, and markers preserve the flags" \
    '[value("paused"; "instructions", "branches")]' '[2, 1]'
assert_equal "markers work in ring 3" 'value("paused3"; "instructions")' 1
assert_error "an unpaired marker is an error" unpaired 'in pairs'
assert_equal "a warm run hits the cache" 'value("warm"; "cache-misses")' 0
assert_equal "a cold run misses the cache" 'value("flushed"; "cache-misses")' 2
assert_equal "--memory gives an aligned buffer" 'value("buffer"; "instructions")' 3
assert_error "an oversized --memory gives the requested and the free size" oversized \
    '104857600 contiguous KiB.* [0-9]+ KiB are free'
assert_equal "a raw file runs" 'value("three.bin"; "instructions")' 3
assert_equal "hexadecimal with separators runs" 'value("spaced"; "instructions")' 2
assert_equal "expectations become checks" 'records("check") | map([.name, .verdict])' \
    '[["spaced/instructions", "pass"], ["spaced/branches", "pass"], ["spaced/cycles", "fail"]]'
assert_equal "a range counts only its own function" \
    'results("saxpy_pair") | map(select(.event != "cycles").value)' '[4000000, 2000000, 6000004, 1000001]'
assert_equal "the range record counts the crossings" 'records("range")[0].crossings' 2
assert_equal "the range record names the disturbed events" 'records("range")[0].disturbed' '"cycles,tsc"'
assert_error "tsc in a range is an error" saxpy_pair 'tsc: .*range'
assert_equal "range offsets move to instruction boundaries" 'value("offsets"; "instructions")' 2
assert_equal "the range record has the moved offsets" 'records("range")[1] | [.start, .end]' '["0x5", "0xb"]'
assert_equal "a range in C excludes its callees" 'value("outer"; "flops")' 20
assert_equal "a range in C excludes its callers" 'value("inner"; "flops")' 11
assert_equal "each of 11 calls has the same instruction count" 'value("inner"; "instructions") % 11' 0
assert_equal "a call and a return each cross a range" 'records("range")[2:] | map(.crossings)' '[22, 22]'
assert_error "an unknown range lists the functions" absent_range 'absent.*inner'
assert_equal "the C example has a total and two regions" 'results("sort") | length' 3
assert_number "the C example sorts its data" 'results("sort")[0].value' '>' 10000
assert_near "the C example's total is its regions and 0 to 7 instructions" \
    'results("sort") | .[0].value - .[1].value - .[2].value' 3.5 3.5
assert_equal "the assembly example runs" '[value("pointer_chase.asm"; "instructions", "loads")]' '[1, 1]'
# assert_libpfc_counts NAME
assert_libpfc_counts() {
    local count
    for count in 'instructions +2001' 'branches +1000'; do
        assert_matches "$1: ${count/+/}" 'records("output")[].text' "$count"
    done
}
assert_libpfc_counts "the libpfc example counts exactly"
assert_equal "nothing else fails" error_sources '["unpaired", "oversized", "saxpy_pair", "absent_range"]'

cat >"$work/too_many.c" <<'END'
#include <libpfc.h>
int main(void)
{
    PFC_CFG configs[7] = { 2, 2, 2 };
    pfcInit();
    const char *names[] = { "0xc2.0x0", "0xc3.0x0", "0xd1.0x0", "0xc4.0x0" };
    for (int i = 0; i < 4; i++)
        configs[3 + i] = pfcParseCfg(names[i]);
    return pfcWrCfgs(0, 7, configs) != 0;
}
END
sed -i s/br_inst_retired.all_branches/ex_ret_brn/ "$work/libpfc_loop.c"
run_plan --on sim --pmu amd-v2 <<'PLAN'
run --file libpfc_loop.c
run saxpy_pair --events flops --range saxpy2
run --file too_many.c --name too_many
PLAN
assert_libpfc_counts "AMD: libpfc's fixed slots use general counters"
assert_error "AMD: more libpfc events than counters is an error" too_many 'do not fit'
assert_equal "AMD: a range is exact" 'value("saxpy_pair"; "flops")' 2000000

# assert_rejected_before_boot PATTERN ARGUMENT...
assert_rejected_before_boot() { assert_rejected "rejected before a boot: $1" "$@"; }
printf '#include <pmuboot.h>\nvoid elsewhere(void);\nPMUBOOT_KERNEL(k) { elsewhere(); }\n' >"$work/unresolved.c"
truncate -s 17M "$work/huge.bin"
assert_rejected_before_boot elsewhere run --file "$work/unresolved.c"
assert_rejected_before_boot 'imull rax' run --asm 'nop; imull rax, rax'
assert_rejected_before_boot '16 MiB' run --asm 'times 17000000 nop'
assert_rejected_before_boot '16 MiB' run --file "$work/huge.bin"
assert_rejected_before_boot '256 MiB' run --code 9090 --unroll 200000000
assert_rejected_before_boot '256 MiB' run --asm 'times 1000000 nop' --unroll 300
assert_rejected_before_boot 'hexadecimal' run --code 4d0fafe
assert_rejected_before_boot 'EVENT=VALUE' run imul_latency --expect cycles=3..2

run_nanobench() { pmuboot nanobench --on sim "$@" && paste -sd'|' "$work/out" >"$work/lines"; }
printf 'C4.00 BR_INST_RETIRED.ALL_BRANCHES\nD0.81 LOADS\nD0.82 STORES\n' >"$work/config.txt"
run_nanobench -asm '3*|add rax, qword ptr [r14]; |5|; l: dec rbx # a comment' -asm_init 'mov rbx, 5' -conf "$work/config.txt" -fixed -unroll 100 -df
assert_file_matches "nanobench takes its dialect and prints its lines" "$work/lines" \
    '^RDTSC: -?[0-9]+\.[0-9]{2}\|Instructions retired: 7.00\|Core cycles: [0-9.]+\|Reference cycles: [0-9.]+\|BR_INST_RETIRED.ALL_BRANCHES: 0.00\|LOADS: 3.00\|STORES: 0.00$'
run_nanobench -asm 'mov [r14], rax; .quad 0xF0B513B1C2813F04; mov rax, [r14]; .quad 0xE0B513B1C2813F04' -config "$work/config.txt" \
    -no_mem -loop_count 3 -unroll_count 10 -no_normalization -remove_empty_events -range -min
assert_status "nanobench exits with status 0" 0
assert_file_matches "nanobench supports markers, totals and bounds" "$work/lines" '^STORES: 30 \[30;30\]$'
echo 'msr_0x1a4=0x5 msr_E7h MPERF, with a write' >"$work/msr.txt"
run_nanobench -asm nop -loop_count 1000 -msr_config "$work/msr.txt" "${stats_options[@]}"
assert_file_matches "nanobench reads an MSR config" "$work/lines" '^MPERF, with a write: -?[0-9]'
assert_msrs_restored "nanobench's MSR config"
assert_rejected_before_boot '-debug' nanobench -asm nop -debug
assert_rejected_before_boot 'nowhere' nanobench -asm 'jmp nowhere'
