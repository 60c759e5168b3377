#!/usr/bin/env bash
# A plan of 10,000 commands of every kind, valid and invalid.
source tests/lib.sh

printf '#include <pmuboot.h>\nPMUBOOT_KERNEL(tiny) { PMUBOOT_KEEP(1); }\n' >"$work/tiny.c"
printf 'C4.00 branches\n' >"$work/config.txt"
print_100_commands() {
    for _ in {1..10}; do
        cat <<'PLAN'
run --code 90 --events instructions --unroll 2 --samples 1
run counted_loop --config config.txt --unroll 1 --samples 1 --cpu 1
run --code 0f0b --timeout 0
run --code 90 --memory 100g
run --code 90 --events nonsense/,{,
list events br_inst_retired.near_call
msr 0x1a4 1
list kernels counted_loop
bogus
PLAN
    done
    cat <<'PLAN'
run --code 909090 --range 1-2 --events instructions --samples 1
run --code 90 --memory 4k --prefetch off --events tsc --unroll 9 --samples 1
freq --interval 1 --load add_latency --cpu all
llc --interval 1 --load add_latency
noise --duration 1
control --turbo off
control --pstate 200
run --code 90 --unroll 9 --samples 1 --events tsc --expect instructions=1
run --file nop.bin --unroll 9 --samples 1 --events tsc
info
PLAN
}
printf '\220' >"$work/nop.bin"
{
    echo 'run --file tiny.c --memory 64k --events instructions'
    for _ in {1..50}; do print_100_commands; done
    echo 'run --file tiny.c --memory 64k --events instructions'
    for _ in {1..50}; do print_100_commands; done
} | run_plan --on sim --cores 2
assert_number "10,000 commands in one boot give their results" 'count("result")' '>' 2400
free_kib='records("info") | map(.free_kib // empty)'
assert_equal "each info command reports the free memory" "$free_kib | length" 100
assert_number "10,000 commands leak no memory" "$free_kib | .[2] - .[-1]" '<=' 16
