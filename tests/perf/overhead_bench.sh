#!/usr/bin/env bash
# What a result costs in the image, in instructions counted by the simulator, and how each cost grows with the work.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh
export LC_ALL=C
print_row() { printf '%-58s %12s   %s\n' "$@"; }
query_stats() { jq --slurp 'map(select(.type == "stretch")) | '"$1" "$work/stats"; }
get_overhead() { jq --slurp --arg kernel "$1" 'map(select(.type == "sample" and .kernel == $kernel and .event == "instructions").short - 100) | max' "$work/out"; }

seven_events=instructions,cycles,ref-cycles,branches,branch-misses,loads,stores
run_plan --on sim "${stats_options[@]}" --sim watch=4d0fafed <<PLAN
run --code 90 --name gate --window gate --unroll 100 --events $seven_events --verbose
run --code 90 --name setup --init 90 --window gate --unroll 100 --events $seven_events --verbose
run --code 90 --name read --window read --unroll 100 --events $seven_events --verbose
run --code 90 --events tsc
run --code 4d0fafed --events instructions,branches,loads,stores
PLAN
echo "The peers' values were counted once, on a simulated PMU: they cannot run here."
print_row "Harness instructions in a gate window" "$(get_overhead gate)" "floor 4"
print_row "  with setup code" "$(get_overhead setup)" "floor 7"
print_row "Harness instructions in a read window, 7 counters" "$(get_overhead read)" "libpfc 37; nanoBench 45, or 30 with -no_mem"
print_row "Executions of one instruction for a result of exact events" "$(query_stats 'map(.watched) | add')" "nanoBench 90,000"
print_row "All instructions for that result, output aside" \
    "$(query_stats '(map(.watched > 0) | [index(true), rindex(true)]) as [$first, $last] | .[$first - 1:$last + 1] | map(.instructions) | add')" "nanoBench 356,000"
for pmu_model in intel-v4 intel-v6 amd-v2; do
    run_plan --on sim --pmu $pmu_model "${stats_options[@]}" <<<selftest
    print_row "Instructions of the self-test, $pmu_model" "$(query_stats '.[1:] | map(.instructions) | add')" "kvm-unit-tests: 10,000,000 a check"
done

# measure_cost TITLE UNITS ARGUMENT... <PLAN: the time and, on the simulator, the image's instructions, in all and for each unit.
measure_cost() {
    local title=$1 units=$2 start instructions=
    shift 2
    cat >"$work/cost.plan"
    start=$EPOCHREALTIME
    pmuboot --plan "$work/cost.plan" "$@"
    [ "$status" -eq 0 ] || { cat "$work/err" && tail -n 3 "$work/out" && exit 1; }
    awk -v title="$title" -v units="$units" -v start="$start" -v end="$EPOCHREALTIME" \
        'BEGIN { printf "%-36s %9.3f s %10.2f ms each", title, end - start, 1000 * (end - start) / units }'
    if [ "$2" = sim ]; then
        pmuboot --plan "$work/cost.plan" "$@" "${stats_options[@]}"
        instructions=$(query_stats 'map(.in_image) | add')
        printf ' %12d instructions %10d each' "$instructions" $((instructions / units))
    fi
    echo
}
print_event_list() { seq "$1" | awk '{ printf "%sr%02x00%02xc4", (NR > 1 ? "," : ""), NR % 256, int(NR / 256) + 128 }'; }
print_plan() { seq -f "run --code 90 --events $2 --name line%.0f" "$1"; }

echo
measure_cost "sim: an empty plan" 1 --on sim <<<poweroff
for count in 1 200 2000; do
    measure_cost "sim: $count events" $count --on sim --sim events=any <<<"run counted_loop --unroll 8 --events $(print_event_list $count)"
done
for count in 1 100 1000; do print_plan $count instructions | measure_cost "sim: $count lines" $count --on sim; done
for count in 1 8 64; do measure_cost "sim: $count cores" $count --on sim --cores $count <<<'run counted_loop --events instructions --cpu all'; done
measure_cost "sim: the default plan" 1 --on sim <<<$'info\nselftest\nrun quick'
for count in 1 100 1000; do print_plan $count cycles | measure_cost "host: $count lines" $count --on host; done
echo
"$build/schedule_time"
