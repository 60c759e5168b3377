#!/usr/bin/env bash
# Cores that agree share the self-test's records, patterns select checks, and the default plan packs its points.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh

count_log_lines() { grep -acE -- "$1" "$work/log"; }

run_plan --on sim --cores 4 --defect no-interrupt@2 <<<'selftest --cpu all'
check_count=$(query_records 'records("check") | map(select(.cpu == 0)) | length')
assert_value "only the check that differs has a second record" "$(count_log_lines ' check ')" -eq $((check_count + 1))
assert_file_matches "the cores that pass share a record" "$work/log" 'overflow-interrupt verdict=pass .* cpu=0 cpu_list=0-1,3 '
assert_file_matches "the core that fails has its own" "$work/log" 'overflow-interrupt verdict=fail .* cpu=2 message='
assert_value "the cores that agree share a verdict" "$(count_log_lines ' verdict cpu=')" -eq 2
assert_value "four cores log under 9,000 bytes" "$(wc -c <"$work/log")" -lt 9000
assert_equal "JSON has every check of every core" 'records("check") | group_by(.cpu) | map(length)' "[range(4) | $check_count]"
assert_equal "JSON has every core's verdict" 'records("verdict") | sort_by(.cpu) | map(.trust)' '["full", "full", "partial", "full"]'
cp "$work/log" "$work/shared.log"
pmuboot report "$work/shared.log" --format tap
assert_value "TAP has a test for every check of every core" "$(grep -cE '^(not )?ok ' "$work/out")" -eq $((4 * check_count))
pmuboot report "$work/shared.log" --format junit
assert_value "JUnit has a test for every check of every core" "$(xmllint --xpath 'count(//testcase)' "$work/out")" -eq $((4 * check_count))

printf 'overflow-interrupt\nedge/general0\n' >"$work/known"
run_plan --on sim --cores 4 --defect no-interrupt@2 --defect no-interrupt@3 <<<"selftest 'OVERFLOW-*' --cpu all --expect $work/known"
assert_status "a shared known failure passes, and so does one of a check that is not selected" 0
assert_equal "a known failure accounts for each core" 'records("check") | map(select(.known).cpu)' '[2, 3]'
assert_equal "a pattern selects its checks" 'records("check") | map(.name) | unique' \
    '["overflow-interrupt", "overflow-status-clears", "overflow-status-sets"]'
assert_all "a subset does not give full trust" 'records("verdict")[]' ".trust == \"partial\" and .unselected == $check_count - 3"
pmuboot compare "$work/shared.log" "$work/log" --format json
assert_equal "compare finds the change of a core that shared its records" \
    'records("check_change") | map(select(.name == "overflow-interrupt" and .old == "pass") | [.on, .new])' '[["cpu 3", "known"]]'

run_plan --on sim --cores 2 --defect dead@0 --defect taken-only@1 <<<'selftest exact-branches --cpu all'
assert_matches "a prerequisite that fails is reported" 'records("check")[] | select(.cpu == 0 and .verdict == "fail").name' '^pmu-alive$'
assert_equal "a subset disables a defective event, and not the counters" \
    'records("verdict")[] | select(.cpu == 1) | [.failed_events, .failed_counters]' '["branches", null]'
assert_rejected "a misspelled check" "no check matches 'no-crep': did you mean 'no-creep'" selftest cycles no-crep
assert_rejected "a pattern with no match" "no check matches 'zz\*'" selftest 'zz*'

pmuboot plan --on sim --format json --log "$work/log"
assert_equal "the default plan is marked" 'records("plan") | map(.default)' '[true]'
assert_value "the default plan logs no single point" "$(count_log_lines ' point ')" -eq 0
assert_equal "report restores the points" 'records("point") | map(select(.study == "reorder_buffer") | [.x, .x_unit, .value > 0])' \
    '[[16, "entries", true], [24, "entries", true]]'
assert_value "the default plan logs under 36,000 bytes" "$(wc -c <"$work/log")" -lt 36000
