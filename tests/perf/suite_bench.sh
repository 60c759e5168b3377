#!/usr/bin/env bash
# The built-in suite on this machine's real core: against published latencies, CPUID's cache sizes, and likwid-bench.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh
export LC_ALL=C
published=${LATENCY_TABLE:-../shared/cpus/latency.tsv}
iteration_count=5
run_on_host() { "$build/pmuboot" run --on host --format json "$@"; }
parse_cycles() { jq 'select(.type == "result" and (.event | startswith("cycles"))) | .per_operation // .value'; }
# A busy SMT sibling can only add cycles, so the second lowest of several runs estimates an undisturbed core.
measure_undisturbed() { for ((i = 0; i < iteration_count; i++)); do run_on_host "$@" | parse_cycles; done | sort -g | sed -n 2p; }

for group in quick all; do
    start=$EPOCHREALTIME
    run_on_host $group >"$work/$group"
    awk -v group=$group -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { printf "run %s: %.1f s\n", group, end - start }'
done

table=$("$build/pmuboot" info --on host --format json | jq -r 'select(.topic == "pmu").event_table' | head -n 1)
case $table in
amdzen*) core=${table#amd} ;;
skylakex | cascadelakex) core=skylake-x ;;
icelakex) core=icelake-x ;;
alderlake/cpu_core | sapphirerapids) core=goldencove ;;
*) core=unknown ;;
esac
if grep -qs "^$core" "$published"; then
    printf '\n%-28s %19s %19s\n' "$core" 'latency, published' 'throughput, publ.'
    grep "^$core" "$published" | while IFS=$'\t' read -r _ form latency throughput; do
        case $form in
        mov*) name=load ;;
        v*) name=${form%% *}_$(cut -d' ' -f2 <<<"$form" | tr -d ,) ;;
        *) name=${form%% *} ;;
        esac
        awk -v form="$form" -v l="$(measure_undisturbed "${name}_latency")" -v pl="$latency" -v t="$(measure_undisturbed "${name}_throughput")" -v pt="$throughput" '
            BEGIN { d = l > pl ? l - pl : pl - l
                    printf "%-28s %9.3f %9.2f %9.3f %9.3f%s%s\n", form, l, pl, t, pt,
                           (d > 0.1 && d > 0.03 * pl ? "  latency differs" : ""), (t > 1.03 * pt ? "  throughput is lower" : "") }'
    done
else
    echo "No published latencies for this core: set LATENCY_TABLE."
fi

echo
for ((i = 0; i < iteration_count; i++)); do
    run_on_host load_latency_by_size | jq -rj 'select(.type == "conclusion" and (.name | test("l[12]_size"))) | "\(.name) \(.value) (CPUID \(.cpuid))  "'
    echo
done

echo
width=$(grep -qw avx512f /proc/cpuinfo && echo avx512 || echo avx)
for ((i = 0; i < iteration_count; i++)); do
    run_on_host read_bandwidth | jq 'select(.name == "l1_read_bandwidth").per_ns' >>"$work/ours"
    for kernel in load_$width load_avx load_sse; do
        likwid-bench -t "$kernel" -w N:16kB:1 -i 2000000 2>/dev/null | awk '/^MByte\/s/ { print $2 / 1000 }' >>"$work/likwid"
    done
done
get_max() { sort -g "$work/$1" | tail -n 1; }
awk -v ours="$(get_max ours)" -v likwid="$(get_max likwid)" \
    'BEGIN { printf "L1 read bandwidth, best of each: %.1f GB/s; likwid-bench %.1f GB/s; ratio %.2f\n", ours, likwid, likwid ? ours / likwid : 0 }'
