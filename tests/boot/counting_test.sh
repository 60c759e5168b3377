#!/usr/bin/env bash
# Exact counts on every PMU model, the harness's overhead, and machines whose counters do not work.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh
source tests/boot/hardware_sim_options.sh

declare -A counters=([intel-v1]='[2,0]' [intel-v2]='[2,3]' [intel-v3]='[4,3]' [intel-v4]='[4,3]' [intel-v5]='[8,4]'
    [intel-v6]='[10,4]' [amd-legacy]='[4,0]' [amd-ext]='[6,0]' [amd-v2]='[6,0]' [hygon]='[6,0]')
for pmu_model in "${!counters[@]}"; do
    run_plan --on sim --pmu "$pmu_model" --guest-memory 128m "${stats_options[@]}" "${hardware_options[@]}" <<'PLAN'
run counted_loop --events instructions,branches
run counted_loop --events instructions,branches --window read
run counted_loop --events instructions:u,branches:u --ring 3 --unroll 7 --loop 5
selftest
PLAN
    assert_equal "$pmu_model: the PMU is reported as simulated" machine.pmu '"simulated"'
    assert_equal "$pmu_model: the probe selects the driver" machine.driver '"'"${pmu_model/hygon/amd-ext}"'"'
    assert_equal "$pmu_model: the probe finds the counters" \
        'machine | [.general_counters, .fixed_counters]' "${counters[$pmu_model]}"
    assert_equal "$pmu_model: 31 instructions and 10 branches, in each window and ring" \
        'records("result") | map(.value)' '[31, 10, 31, 10, 31, 10]'
    assert_all "$pmu_model: each count is the declared one" 'records("result")[]' '.value == .expected'
    assert_all "$pmu_model: no count has a spread" 'records("result")[].spread' '. == 0'
    assert_equal "$pmu_model: the self-test gives full trust" 'records("verdict")[0].trust' '"full"'
    assert_number "$pmu_model: the self-test passes over 25 checks" 'records("verdict")[0].passed' '>' 25
    assert_status "$pmu_model: nothing fails" 0
    records_file=$work/stats assert_number "$pmu_model: under 50 million instructions in total" \
        'records("stretch")[1:] | map(.instructions) | add' '<' 50000000
    assert_msrs_restored "$pmu_model"
done

seven_events=instructions,cycles,ref-cycles,branches,branch-misses,loads,stores
run_plan --on sim "${stats_options[@]}" --sim watch=4d0fafed <<PLAN
run --code 90 --name gate --window gate --unroll 100 --events $seven_events --verbose
run --code 90 --name setup --init 90 --window gate --unroll 100 --events $seven_events --verbose
run --code 90 --name read --window read --unroll 100 --events $seven_events --verbose
run --code 480fafc0 --name last --events tsc
run --code 4d0fafed --events instructions,branches,loads,stores
run --code 90 --name timed
PLAN
# get_overhead_filter KERNEL: the instructions in its short window, apart from its 100 copies.
get_overhead_filter() { echo "records(\"sample\") | map(select(.kernel == \"$1\" and .event == \"instructions\").short - 100) | max"; }
assert_equal "a gate window has 4 instructions of overhead" "$(get_overhead_filter gate)" 4
assert_equal "a gate window with setup code has 7" "$(get_overhead_filter setup)" 7
assert_equal "a read window of seven counters has 23" "$(get_overhead_filter read)" 23
assert_all "seven events are scheduled in one pass" 'records("event")[].pass' '. == 1'
records_file=$work/stats assert_number "exact events take at most 30,000 executions" \
    'records("stretch") | map(.watched) | add' '<=' 30000
records_file=$work/stats assert_number "exact events take at most 120,000 instructions" '
    records("stretch") | (map(.watched > 0) | [index(true), rindex(true)]) as [$first, $last]
    | .[$first - 1:$last + 1] | map(.instructions) | add' '<=' 120000
assert_equal "the unit of cycles is core cycles" 'result("timed"; "cycles").unit' '"core cycles"'
assert_equal "the unit of tsc is ticks" 'result("timed"; "tsc").unit' '"ticks"'
assert_near "nanoseconds follow from the TSC frequency" 'result("timed"; "tsc").ns' \
    'value("timed"; "tsc") * 1000 / machine.tsc_mhz' 0.000999
assert_number "a value is at least its minimum" 'value("timed"; "tsc")' '>=' 'result("timed"; "tsc").min'
assert_number "a value is at most its maximum" 'value("timed"; "tsc")' '<=' 'result("timed"; "tsc").max'

for pmu_model in intel-v4 amd-ext; do
    run_plan --on sim --pmu $pmu_model --sim scale=1000003 <<'PLAN'
run counted_loop --events instructions --unroll 1000
run counted_loop --events instructions --unroll 1000 --window read
PLAN
    assert_equal "$pmu_model: counts past 2^32 are exact" 'records("result") | map(.value)' '[31000093, 31000093]'

    run_plan --on sim --pmu $pmu_model --sim scale=4000000000 <<'PLAN'
run --code 90 --name short --events instructions --unroll 1000 --samples 60
run counted_loop --events instructions --unroll 10000
run --code 90 --name after --events instructions --unroll 10
PLAN
    assert_number "$pmu_model: a sample in which a counter wraps is discarded" \
        'result("short"; "instructions").discarded' '>' 0
    assert_equal "$pmu_model: the remaining samples are exact" \
        'result("short"; "instructions") | [.min, .max]' '[4000000000, 4000000000]'
    assert_equal "$pmu_model: a discarded sample is repeated" 'result("short"; "instructions").samples' 60
    assert_error "$pmu_model: a window that is too long for the counter is an error" counted_loop wrap
    assert_equal "$pmu_model: that window has no result" 'results("counted_loop")' '[]'
    assert_equal "$pmu_model: the next count is exact" 'value("after"; "instructions")' 4000000000
done

for interrupt_case in 'intel-v4 smi' 'amd-v2 smi' 'intel-v4 nmi'; do
    run_plan --on sim --pmu "${interrupt_case% *}" --sim "${interrupt_case#* }-every=20000" <<<'run counted_loop --events instructions --samples 40 --unroll 50'
    assert_number "$interrupt_case: interrupted samples are discarded" 'records("result")[0].discarded' '>' 0
    assert_equal "$interrupt_case: the remaining samples are exact" 'records("result")[0] | [.min, .max]' '[31, 31]'
    assert_equal "$interrupt_case: SMIs are checked" 'records("result")[0].smi' '"checked"'
done

run_plan --on sim --sim firmware=0x100000002 --sim aux=fault "${stats_options[@]}" <<'PLAN'
info
run counted_loop --events instructions,branches,loads,stores,rc4 --verbose
PLAN
assert_matches "info lists the counters that firmware uses" 'records("info")[].reserved' '^general1 fixed0$'
assert_all "no event is assigned to a reserved counter" 'records("event")[].counter' 'IN("general1", "fixed0") | not'
assert_equal "counting works when the frequency, SMI and thermal MSRs fault" \
    'records("result") | map(.value)' '[31, 10, 0, 0, 10]'
assert_all "without the SMI counter, SMIs are unchecked" 'records("result")[].smi' '. == "unchecked"'
assert_all "without APERF, no result has a frequency" 'records("result")[].mhz' '. == null'
assert_msrs_restored "firmware's counters"

for machine in '--on tcg' '--on sim --defect dead' '--on sim --sim msrs=fault' '--on sim --pmu amd-v2 --sim msrs=fault'; do
    # shellcheck disable=SC2086 # Several arguments.
    run_plan $machine <<'PLAN'
run imul_latency --events instructions,tsc
run imul_latency --evnts tsc
run counted_loop
selftest
PLAN
    assert_equal "$machine: there is no PMU" machine.pmu '"none"'
    assert_error "$machine: the error for a counted event suggests KVM" imul_latency 'instructions: .*KVM'
    assert_error "$machine: an unknown option is an error" --evnts --evnts
    assert_equal "$machine: the TSC is still measured" 'records("result") | map(.event)' '["tsc", "tsc"]'
    assert_equal "$machine: the plan reaches its end" '.[-1].type' '"end"'
    assert_matches "$machine: the self-test fails" 'verdicts("pmu-alive")[]' '^fail$'
done
