#!/usr/bin/env bash
# The error and run time of `--on host` for known latencies on this CPU, beside Google Benchmark and, if its path is
# the argument or in UARCH_BENCH, uarch-bench. The tools are interleaved, so that noise affects them equally.
source tests/lib.sh
export LC_ALL=C
uarch_bench=${1:-${UARCH_BENCH:-}}
runs=${ACCURACY_RUNS:-20}

# The latencies are those of every Intel Core since Nehalem and every AMD Zen.
snippets=(
    "3 crc32 rax, rax"
    "1 ror rax, 7"
    "6 imul rax, rax; imul eax, eax"
    "4 imul rax, rax; not rax"
)

# Each tool has a command, and a filter from its output to cycles.
run_pmuboot() { "$build/pmuboot" run --on host --format json "$@"; }
parse_pmuboot_cycles() { jq 'select(.type == "result" and (.event == "cycles" or .event == "cycles-estimated")).value'; }
run_google() { "$work/google" --benchmark_format=json; }
parse_google_cycles() { jq '.benchmarks | .[0].cpu_time / .[1].cpu_time'; }
run_uarch() { "$uarch_bench" --test-name=basic/dep-mul64 --precision=4; }
parse_uarch_cycles() { awk '/Dependent imul/ { print $(NF - 1) }'; }

# add_sample FILE EXPECTED TOOL ARGUMENT...: adds a line with the error in percent and the time in milliseconds.
add_sample() {
    local file=$work/$1.samples expected=$2 tool=$3 start end cycles
    shift 3
    start=$EPOCHREALTIME
    "run_$tool" "$@" >"$work/out" 2>"$work/err"
    end=$EPOCHREALTIME
    cycles=$("parse_${tool}_cycles" <"$work/out")
    [ -n "$cycles" ] || { echo "$tool $* gave no cycles:" && cat "$work/err" "$work/out" && exit 1; } >&2
    awk -v c="$cycles" -v e="$expected" -v s="$start" -v t="$end" \
        'BEGIN { printf "%f %f\n", 100 * (c > e ? c - e : e - c) / e, 1000 * (t - s) }' >>"$file"
}

sort_samples() { cut -d' ' -f"$2" "$work/$1.samples" | sort -g; }
get_median() { sort_samples "$@" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }

# print_row FILE TITLE: a peer's row also has its error and time as multiples of ours.
print_row() {
    printf '%-42s %9.3f %% %9.3f %% %9.1f ms' "$2" "$(get_median "$1" 1)" "$(sort_samples "$1" 1 | tail -n 1)" "$(get_median "$1" 2)"
    [[ $2 == pmuboot* ]] || awk -v e="$(get_median "$1" 1)" -v t="$(get_median "$1" 2)" -v oe="$(get_median imul 1)" \
        -v ot="$(get_median imul 2)" 'BEGIN { printf "   error %s, time %.0fx", oe ? sprintf("%.1fx", e / oe) : "(ours is 0)", t / ot }'
    echo
}

"${CXX:-g++}" -std=c++23 -O2 tests/perf/accuracy_peer.cc -lbenchmark -pthread -o "$work/google" || exit
for ((run = 0; run < runs; run++)); do
    add_sample imul 3 pmuboot imul_latency
    add_sample google 3 google
    [ -z "$uarch_bench" ] || add_sample uarch 3 uarch
    for i in "${!snippets[@]}"; do
        add_sample "snippet$i" "${snippets[i]%% *}" pmuboot --asm "${snippets[i]#* }"
    done
done

echo "Error against known latencies, $runs runs, on $(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)"
printf '%-42s %11s %11s %12s\n' '' median worst 'time a run'
print_row imul 'pmuboot imul_latency'
print_row google 'Google Benchmark, imul over an add chain'
[ -z "$uarch_bench" ] || print_row uarch 'uarch-bench dep-mul64'
for i in "${!snippets[@]}"; do
    print_row "snippet$i" "pmuboot '${snippets[i]#* }'"
done
