#!/usr/bin/env bash
# Each fault that the simulator injects fails its check, and later commands avoid the counters and events that failed.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/boot/qemu_lib.sh
source tests/boot/hardware_sim_options.sh
source tests/cli/log_lib.sh

# DEFECT:CHECK, for both vendors.
common_defects=(stuck:not-stuck dead:pmu-alive overcount:exact-instructions undercount:exact-instructions high-2-32:high-bits
    creep:no-creep narrow:width-carry-top no-interrupt:overflow-interrupt spurious-interrupt:no-spurious-interrupt
    no-status:overflow-status-sets sticky-status:overflow-status-clears ring-ignored:ring-filter gate-ignored:global-gate
    enable-ignored:enable-bit cmask-ignored:cmask invert-ignored:invert edge-ignored:edge write-alias:write-isolation
    truncated-write:full-width-write rdpmc-mismatch:rdpmc-matches-rdmsr pce-ignored:rdpmc-pce-forbids
    pce-denied:rdpmc-pce-allows absent-readable:absent-counter-faults missing-counter:cpuid-counters
    taken-only:exact-branches no-mispredicts:branch-misses no-cache-misses:cache-misses)

# assert_summary_names_check NAME CPU CHECK: in the report of a plan that has only the failures of that core.
assert_summary_names_check() {
    query_records '(machine, (.[] | select(.verdict == "fail" and .cpu == '"$2"')), {type: "end", commands: 2})
        | [.type, (del(.type, .boot) | to_entries[] | "\(.key)=\(.value | tojson)")] | join(" ")' |
        frame_records PB1:abcdef >"$work/core.log"
    NO_COLOR=1 script -qc "stty cols 80; '$build/pmuboot' report '$work/core.log'" /dev/null </dev/null |
        tail -n 24 | sed -n '/^== Summary/,$p' | tr '\r\n' ' ' >"$work/summary"
    assert_file_matches "$1" "$work/summary" " FAIL .* Failed .*$3"
}

# test_defects PMU_MODEL DEFECT:CHECK...: core 0 has no defect, and each other core has one.
test_defects() {
    local pmu_model=$1 defect_options=() cpu=0 entry
    shift
    for entry; do defect_options+=(--defect "${entry%:*}@$((++cpu))"); done
    run_plan --on sim --pmu "$pmu_model" --cores $(($# + 1)) "${defect_options[@]}" "${hardware_options[@]}" --sim avx512=count-only <<<'selftest --cpu all'
    assert_equal "$pmu_model: the core with no defect passes" \
        'records("verdict")[0] | {cpu, trust}' '{cpu: 0, trust: "full"}'
    assert_equal "$pmu_model: 512-bit operations are counted in flops" \
        'map(select(.cpu == 0)) | verdicts("exact-flops-avx512")' '["pass"]'
    assert_equal "$pmu_model: every core logs the same check names, whatever fails" \
        'records("check") | group_by(.cpu) | map(map(.name)) | unique | length' 1
    assert_equal "$pmu_model: the verdicts add up to the totals of the end record" \
        'records("verdict") | [map(.passed), map(.failed), map(.skipped)] | map(add)' \
        '.[-1] | [.passed, .failed, .skipped]'
    cpu=0
    for entry; do
        ((++cpu))
        # A failure counts only if it has an expected value and an explanation.
        assert_matches "$pmu_model: ${entry%:*} fails ${entry#*:}" 'records("check")[] | select(.cpu == '$cpu')
            | select(.verdict == "fail" and .expected != null and (.message | length > 30)).name' "^${entry#*:}"
        assert_summary_names_check "$pmu_model: the summary of ${entry%:*} says FAIL and names ${entry#*:}" $cpu "${entry#*:}"
        assert_all "$pmu_model: ${entry%:*} lowers the trust" \
            'records("verdict")[] | select(.cpu == '"$cpu"').trust' '. != "full"'
    done
    assert_status "$pmu_model: a failed check gives the exit status 1" 1
}
test_defects intel-v4 "${common_defects[@]}" stuck-fixed:not-stuck no-sign-extension:width-sign-extension \
    no-avx512-flops:exact-flops-avx512
test_defects amd-v2 "${common_defects[@]}"

run_plan --on sim --defect high-2-32 --defect taken-only --defect gate-ignored <<'PLAN'
selftest --verbose
run counted_loop --events instructions,loads,stores,branch-misses,branches --verbose
run counted_loop --window gate
PLAN
assert_equal "--verbose names the counter in a pass and in a failure" \
    'records("check") | map(select(.name | IN("high-bits/general0", "high-bits/general1")).verdict)' \
    '["pass", "fail"]'
assert_equal "the verdict names the failed counter" 'records("verdict")[0].failed_counters' '"general1"'
assert_equal "the four valid events are scheduled" 'count("event")' 4
assert_all "a failed counter is not used again" 'records("event")[].counter' '. != "general1"'
assert_error "a failed event is an error" counted_loop 'branches: .*self-test'
assert_error "a failed gate makes --window gate an error" '--window gate' 'failed the self-test'
assert_equal "the default window falls back to read" 'result("counted_loop"; "instructions").window' '"read"'
assert_equal "the count after the failures is exact" 'value("counted_loop"; "instructions")' 31

printf '\xef\xbb\xbf# Known.\r\n\r\nOVERFLOW-INTERRUPT\r\n' >"$work/known"
pmuboot selftest --on sim --defect no-interrupt --expect "$work/known" --format json
assert_status "a known failure gives the exit status 0" 0
assert_matches "a known failure is still logged" 'records("check")[] | select(.known).verdict' '^fail$'
pmuboot selftest --on sim --defect no-interrupt --defect creep --expect "$work/known" --format tap
assert_status "a new failure gives the exit status 1" 1
assert_stdout_matches "TAP names the check" '^not ok .*no-creep'
assert_stdout_matches "TAP names the counter" 'no-creep/general1'
echo overflow-interrupt/general0 >"$work/one_counter"
pmuboot selftest --on sim --defect no-interrupt --expect "$work/one_counter" --format json
assert_equal "a known failure of one counter does not cover the others" \
    'records("check") | map(select(.name == "overflow-interrupt") | [.known, .failed_counters])' \
    '[[null, "general0-3 fixed0-2"]]'
pmuboot selftest --on sim --expect "$work/known" --format junit
assert_status "a known failure that passes gives the exit status 1" 1
assert_success "JUnit names the unexpected pass" xmllint --xpath '//testcase[contains(@name, "known-failure")]/failure' "$work/out"

printf 'selftest\ninfo\npoweroff\n' >"$work/plan"
pmuboot image --plan "$work/plan" -o "$work/plan.efi"
start_qemu -plugin "$build/pmuboot-sim.so,defect=creep" -kernel "$work/plan.efi" "${com1[@]}"
assert_qemu_exits "a plan with a defective PMU finishes"
tail -n 24 "$work/a.out" | sed -n '/== Summary/,$p' >"$work/last_screen"
assert_file_matches "the serial terminal's last screen says FAIL" "$work/last_screen" 'FAIL +[0-9]+ checks? failed'
assert_file_matches "the serial terminal's last screen names the check" "$work/last_screen" 'no-creep'
