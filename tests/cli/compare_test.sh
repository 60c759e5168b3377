#!/usr/bin/env bash
# The verdicts of `compare`, and the names and columns that reports give to results.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh
source tests/cli/log_lib.sh
cd "$work" || exit

machine='machine cpu="Intel Test" pmu=hardware fixed_counters=4'
# write_log RECORDS: the records are separated by semicolons.
write_log() { tr ';' '\n' <<<"$machine;$1;end" | frame_records PB1:00000a; }

# assert_compare_status NAME STATUS OLD NEW [OPTION...]
assert_compare_status() {
    write_log "$3" >old.log
    write_log "$4" >new.log
    pmuboot compare old.log new.log --format json "${@:5}"
    assert_status "$1" "$2"
}
assert_gate_status() { assert_compare_status "$@" --fail-above 2; }

cycles='result kernel=k event=cycles unit="core cycles" line=1'
ticks='result kernel=k event=tsc unit=ticks line=1'
count='result kernel=k event=loads line=1'
stable='uncertainty=0.5 stable=true'
busy='stable=false sibling=busy'

assert_gate_status "an exact count over the limit fails" 1 "$count value=100 uncertainty=0" "$count value=103 uncertainty=0"
assert_gate_status "a 5 % change fails despite a wide spread" 1 "$cycles value=100 spread=9 $stable" "$cycles value=105 $stable"
assert_gate_status "a 1.5 % change passes" 0 "$cycles value=100 $stable" "$cycles value=101.5 $stable"
assert_gate_status "a stable value that differs by its resolution passes" 0 \
    "$cycles value=20 uncertainty=1 stable=true" "$cycles value=21 uncertainty=1 stable=true"

bimodal='spread=3000 samples=200 stable=false'
assert_gate_status "an old log's unstable value that clearly changed fails" 1 \
    "$count value=300 min=300 max=3300 $bimodal" "$count value=2700 min=2700 max=5700 $bimodal"
assert_gate_status "an old log's unstable value that may have changed is undecided" 3 \
    "$count value=300 $bimodal" "$count value=900 $bimodal"
assert_gate_status "an old log's stable value changed by less than its spread fails" 1 \
    "$cycles value=100 spread=6 samples=257 stable=true" "$cycles value=105 spread=6 samples=257 stable=true"

assert_gate_status "a difference that a busy sibling explains is undecided" 3 \
    "$cycles value=100 $stable" "$cycles value=190 uncertainty=95 $busy"
assert_equal "the change is marked undecided" 'records("change")[0].undecided' true
assert_equal "the change names the busy sibling" 'records("change")[0].sibling_busy' true
assert_equal "the gate's verdict is skip" 'records("check")[0].verdict' '"skip"'
pmuboot compare old.log new.log --fail-above 2 --format junit
assert_success "an undecided comparison is an error in JUnit" xmllint --xpath '//testcase[@name="undecided"]/error' out
assert_gate_status "a difference that a busy sibling cannot explain fails" 1 \
    "$cycles value=100 $stable" "$cycles value=900 uncertainty=450 $busy"
assert_gate_status "equal values with a wide uncertainty are undecided" 3 \
    "$cycles value=190 uncertainty=95 $busy" "$cycles value=190 uncertainty=95 $busy"
assert_gate_status "a failure outranks an undecided result" 1 \
    "$cycles value=100 $stable;$count value=1" "$cycles value=190 uncertainty=95 $busy;$count value=2"
assert_gate_status "an unstable count near zero passes" 0 \
    "$count value=0.001 uncertainty=0.002 stable=false" "$count value=0.002 uncertainty=0.002 stable=false"

assert_gate_status "time has no verdict beside cycles" 0 \
    "$ticks value=80 $stable;$cycles value=100 $stable" "$ticks value=90 uncertainty=20 stable=false;$cycles value=100 $stable"
assert_gate_status "time has a verdict beside another line's cycles" 1 \
    "${ticks/=1/=2} value=80 $stable;$cycles value=100 $stable" "${ticks/=1/=2} value=90 $stable;$cycles value=100 $stable"
assert_gate_status "time that follows the frequency passes" 0 "$ticks value=100 mhz=3300 $stable" "$ticks value=110 mhz=3000 $stable"
assert_gate_status "time that changed at the same frequency fails" 1 "$ticks value=100 mhz=3000 $stable" "$ticks value=105 mhz=3000 $stable"
assert_gate_status "equal time at another frequency is undecided" 3 "$ticks value=100 mhz=3000 $stable" "$ticks value=100 mhz=3300 $stable"

assert_gate_status "a change between core types is undecided" 3 "$cycles value=100 core_type=p" "$cycles value=150 core_type=e"
assert_equal "the core types are named" 'records("mismatch") | map([.field, .old, .new])' '[["core_type", "p", "e"]]'
assert_compare_status "equal results on one core type pass" 0 "$cycles value=1 core_type=p cpu=0" "$cycles value=1 core_type=p cpu=2"
assert_equal "one core type is no mismatch" 'records("mismatch")' '[]'
assert_compare_status "a mismatch alone is no failure" 0 "$cycles value=1 cpu=0" "$cycles value=1 cpu=12"
assert_matches "an old log's CPU index suggests another core type" 'records("mismatch")[0].message' 'core type'
pmuboot compare old.log <(machine=${machine/=4/=3} write_log "$cycles value=1 cpu=0") --format json
assert_equal "a different counter count is a mismatch" 'records("mismatch")[0].field' '"fixed_counters"'
assert_matches "an old log's counter count suggests another core type" 'records("mismatch")[0].message' 'core type'

result="$count value=1"
assert_compare_status "an error in the new log fails" 1 "$result" "$result;error line=2 message=fault"
assert_equal "the error is shown with its line number" 'records("error") | map([.line, .message])' '[[2, "fault"]]'
assert_compare_status "an error in the old log passes" 0 "$result;error line=2 message=fault" "$result"
assert_gate_status "a failed check in the new log fails" 1 "$result" "$result;check name=a verdict=fail"
assert_equal "a failed check fails the gate" 'records("check") | map([.name, .verdict])' \
    '[["a", "fail"], ["fail-above", "fail"]]'
assert_compare_status "a missing result fails" 1 "$result;$cycles value=1" "$result"
assert_compare_status "an added result passes" 0 "$result" "$result;$cycles value=1"
assert_compare_status "an old log's flops match those with a unit" 0 "${result/loads/flops}" \
    "${result/loads/flops} unit=\"SSE and AVX operations\""
pmuboot compare old.log <(head -n -1 new.log) --format json --fail-above 2
assert_status "a new log with no end is incomplete" 3
assert_equal "the gate does not pass an incomplete log" 'records("check")[0].verdict' '"skip"'

passed='check name=a verdict=pass;check name=b verdict=pass'
assert_check_changes() { assert_equal "$1" 'records("check_change") | map([.name, .old, .new])' "$2"; }
assert_compare_status "equal self-tests pass" 0 "$passed" "$passed"
assert_check_changes "equal self-tests have no changes" '[]'
per_counter="$passed;check name=b/general1 verdict=fail;check name=b/fixed0 verdict=fail known=true"
assert_compare_status "a check that now fails is a failure" 1 "$passed" "$per_counter"
assert_check_changes "a check's counters give one change" '[["b", "pass", "fail"]]'
assert_compare_status "a check that now passes is no failure" 0 "$per_counter" "$passed"
assert_check_changes "the fixed check is listed" '[["b", "fail", "pass"]]'
assert_compare_status "a known failure is no failure" 0 "$passed" "${passed%pass}fail known=true"
assert_check_changes "the known failure is listed" '[["b", "pass", "known"]]'
assert_compare_status "a passed check that is missing fails" 1 "$passed" "${passed%;*}"
assert_check_changes "the missing check is listed" '[["b", "pass", "absent"]]'

size='conclusion study=s name=l1_size unit=bytes value=32768'
assert_compare_status "conclusions with and without a CPU can be compared" 0 "$size;$size" "$size cpu=0 line=1;$size cpu=2 line=1"
assert_equal "conclusions without a CPU match in order" 'records("comparison")[0] | [.compared, .missing]' '[2, 0]'
assert_compare_status "conclusions of different CPUs can be compared" 0 "$size cpu=0;$size cpu=2" "$size cpu=2"
assert_equal "conclusions match by CPU" 'records("change") | map(.on)' '[null]'

# list_tests RECORDS: the class and the name of each JUnit test.
list_tests() { "$build/pmuboot" report <(write_log "$1") --format junit | grep -o '<testcase [^>]*>'; }
assert_success "an event's error has the name of its result" diff <(list_tests "$count value=1 cpu=3 ring=3") \
    <(list_tests 'error line=1 kernel=k event=loads message=starved')
assert_success "a check's name does not depend on the host's CPU" diff <(list_tests 'check name=a verdict=pass cpu=0') \
    <(list_tests 'check name=a verdict=fail cpu=5')
assert_value "two CPUs give two names" "$(list_tests "$result cpu=0;$result cpu=1" | sort -u | wc -l)" -eq 2

write_log "$cycles value=0.49 spread=0.01 uncertainty=0.25 $busy" >busy.log
pmuboot report busy.log
assert_stdout_matches "the table has a column for the uncertainty" 'value +\+/- unit$'
assert_stdout_matches "the row has the uncertainty and the busy sibling" ' 0.5 +0.3 core cycles +unstable \(busy sibling\)$'
