#!/usr/bin/env bash
# Whether `stable` is reliable on this CPU with default options: throughputs, short C functions and `compare`.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh
export LC_ALL=C
run_count=${ACCURACY_RUNS:-20}
run_on_host() { "$build/pmuboot" --on host --format json "$@"; }
cycles='select(.type == "result" and (.event | startswith("cycles")))'
median='def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;'

# Reciprocal throughputs on Zen 3, as uops.info and AMD's optimization guide give them. On any other core the lowest
# stable value of all runs is the reference.
snippets=(
    '0.1667 nop dword [rax]' '0.1667 xor eax, eax' '0.1667 mov rax, rbx' '0.25 lea rax, [rbx + 8]'
    '0.25 cmp rax, rbx' '0.25 test rax, rbx' '0.25 popcnt rax, rbx' '0.25 andn rax, rbx, rcx'
    '0.5 rorx rax, rbx, 7' '0.5 shlx rax, rbx, rcx' '1 imul rax, rbx, 7' '0.3333 mov rax, 0x1122334455667788'
    '0.3333 mov rax, [r14 + 256]' '0.5 mov [r14 + 256], rax' '0.5 vmovaps ymm0, [r14 + 256]'
    '0.5 vaddps ymm0, ymm1, [r14 + 256]' '0.5 vmulps ymm0, ymm1, ymm2' '0.25 vpaddd ymm0, ymm1, ymm2'
    '0.25 vpand ymm0, ymm1, ymm2' '0.5 vpshufb ymm0, ymm1, ymm2'
)
is_zen3=$(run_on_host info | jq --slurp 'any(.event_table == "amdzen3")')
for snippet in "${snippets[@]}"; do echo "run --name '$snippet' --asm '${snippet#* }'"; done >"$work/throughput.plan"

measure_throughputs() {
    for ((run = 0; run < run_count; run++)); do run_on_host --plan "$work/throughput.plan"; done |
        jq --slurp --raw-output --arg title "$1" --argjson is_zen3 "$is_zen3" "map($cycles)"' | group_by(.kernel)
        | map((if $is_zen3 then .[0].kernel | split(" ")[0] | tonumber else map(select(.stable).value) | min end) as $known
              | .[] | select($known) | .error = (100 * (.value / $known - 1) | fabs))
        | map(select(.stable)) as $stable | ($stable | max_by(.error)) as $worst
        | "\($title): \($stable | length) of \(length) stable; \($stable | map(select(.error > 3)) | length) of those"
          + " over 3 % off; the worst \($worst.error * 100 | round / 100) % (\($worst.kernel))"'
}
measure_throughputs "Throughput of ${#snippets[@]} snippets, $run_count runs"
busy_processes=()
for ((i = 0; i < 4 * $(nproc); i++)); do
    timeout 900 sh -c 'while :; do :; done' &
    busy_processes+=($!)
done
measure_throughputs "The same beside ${#busy_processes[@]} busy processes"
kill "${busy_processes[@]}"

cat >"$work/chain.c" <<'SOURCE'
#include <pmuboot.h>
static volatile uint64_t seed = 3;
PMUBOOT_KERNEL(chain)
{
    uint64_t x;
    __asm__ volatile("" : "=r"(x));
    x = LOADS ? seed : x;
    for (int i = 0; i < LENGTH; i++)
        x *= x;
    PMUBOOT_KEEP(x);
}
SOURCE
echo "A dependency chain in C and in assembly, cycles: median, and the largest difference in $run_count runs"
for chain in '0 4' '0 7' '0 10' '1 3' '1 6' '1 8'; do
    read -r load_count length <<<"$chain"
    assembly="times $load_count mov rax, [r14 + rax]; times $length imul rax, rax"
    {
        echo "run --name assembly --asm-init 'xor eax, eax' --asm '$assembly'"
        for ((run = 0; run < run_count; run++)); do
            echo "run --file chain.c --cflags '-DLOADS=$load_count -DLENGTH=$length -O3'"
        done
    } >"$work/chain.plan"
    run_on_host --plan "$work/chain.plan" | jq --slurp --raw-output --arg chain "$load_count load and $length multiplications" \
        "$median map($cycles | .value)"' | .[0] as $assembly | .[1:] | def round2: . * 100 | round / 100;
        "  \($chain): \(median | round2) and \($assembly | round2), \(map(. - $assembly | fabs) | max | round2); \(length) results"'
done

# write_plan EXTRA: three kernels, each longer by EXTRA parts in 20.
write_plan() {
    cat <<PLAN
run --name latency --asm 'times $((20 + $1)) imul rax, rax'
run --name throughput --asm 'times $((20 + $1)) lea rax, [rbx + 8]'
run --name function --file chain.c --cflags '-DLOADS=1 -DLENGTH=$((200 + 10 * $1))'
PLAN
}
save_log() { write_plan "$2" >"$work/$1.plan" && run_on_host --plan "$work/$1.plan" --log "$work/$1.log" >/dev/null; }
same=(0 0 0 0) changed=(0 0 0 0)
for ((run = 0; run < run_count; run++)); do
    save_log old 0 && save_log same 0 && save_log changed 1 || exit
    "$build/pmuboot" compare "$work/old.log" "$work/same.log" --fail-above 2 >/dev/null
    ((same[$?]++))
    "$build/pmuboot" compare "$work/old.log" "$work/changed.log" --fail-above 2 >/dev/null
    ((changed[$?]++))
done
echo "compare --fail-above 2, identical runs: ${same[0]} passed, ${same[1]} failed, ${same[3]} undecided"
echo "compare --fail-above 2, a 5 % change: ${changed[0]} passed, ${changed[1]} failed, ${changed[3]} undecided"
