# shellcheck shell=bash
# Shared by every test script. Source it from the top of the checkout. Each assertion prints one line of TAP, followed
# on failure by the expected and the actual value.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
set -u

build=$(realpath "${BUILD:-build}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
jq_functions=$(<tests/records.jq)
: >"$work/plan"

# pmuboot ARGUMENT...: runs the Linux command. Sets $status, and writes $work/out and $work/err.
pmuboot() {
    "$build/pmuboot" "$@" >"$work/out" 2>"$work/err"
    status=$?
}

# run_plan OPTION... <PLAN: writes the plan's records to $work/out as JSON Lines, and its log to $work/log.
run_plan() {
    cat >"$work/plan"
    rm -f "$work/log"
    pmuboot --plan "$work/plan" --format json --log "$work/log" "$@"
}

# report_failure NAME DETAIL...
report_failure() {
    echo "not ok - $1"
    { printf '%s\n' "${@:2}" | head -n 20 && tail -n 3 "$work/err" "$work/out"; } 2>/dev/null | cut -c 1-400 | sed 's/^/# /'
}

# skip_test NAME REASON
skip_test() { echo "ok - $1 # SKIP $2"; }

# Assertions on commands, strings and files.

# assert_success NAME COMMAND...
assert_success() {
    if "${@:2}" >"$work/command_output" 2>&1; then
        echo "ok - $1"
    else
        report_failure "$1" "expected: status 0 from ${*:2}" "actual: status $?" "$(tail -n 16 "$work/command_output")"
    fi
}

# assert_value NAME ACTUAL OPERATOR EXPECTED: OPERATOR is a binary operator of test(1).
assert_value() {
    if test "$2" "$3" "$4"; then echo "ok - $1"; else report_failure "$1" "expected: $3 '$4'" "actual: '$2'"; fi
}

# assert_status NAME EXPECTED: the exit status of the last `pmuboot` or `run_plan`.
assert_status() { assert_value "$1" "$status" -eq "$2"; }

# assert_file_matches NAME FILE PATTERN: a line of FILE matches the extended regular expression.
assert_file_matches() {
    cat "$2" >"$work/actual" # FILE can be a pipe.
    if grep -aqE -- "$3" "$work/actual"; then
        echo "ok - $1"
    else
        report_failure "$1" "expected: a line that matches $3" "actual: $(tail -n 16 "$work/actual" | cat -v)"
    fi
}
assert_stdout_matches() { assert_file_matches "$1" "$work/out" "$2"; }
assert_stderr_matches() { assert_file_matches "$1" "$work/err" "$2"; }

# assert_rejected NAME PATTERN ARGUMENT...: the command reports a usage error without a working QEMU.
assert_rejected() {
    PMUBOOT_QEMU=/bin/false pmuboot "${@:3}"
    assert_status "$1: the exit status is 2" 2
    assert_stderr_matches "$1: the error gives the cause" "$2"
}

# Assertions on records. FILTER, EXPECTED and BOUND are jq filters, which can use the functions of tests/records.jq.
# Their input is the array of the records in $work/out, or in $records_file if that is set.

# query_records FILTER [JQ_OPTION...]
query_records() {
    jq --slurp --raw-output --rawfile plan "$work/plan" "${@:2}" "$jq_functions $1" "${records_file:-$work/out}"
}

# assert_records NAME FILTER EXPECTED CONDITION DESCRIPTION [JQ_OPTION...]: CONDITION tests $actual against $expected.
# A filter that gives no value, or more than one, fails.
assert_records() {
    local output
    output=$(query_records "($2) as \$actual | ($3) as \$expected | if $4 then \"ok\"
        else \"expected: \(\$description)\(\$expected | tojson)\", \"actual: \(\$actual | tojson)\" end" \
        --arg description "$5" "${@:6}" 2>&1)
    if [ "$output" = ok ]; then echo "ok - $1"; else report_failure "$1" "filter: $2" "$output"; fi
}

# assert_equal NAME FILTER EXPECTED
assert_equal() { assert_records "$1" "$2" "$3" '$actual == $expected' ''; }

# assert_number NAME FILTER OPERATOR BOUND: both values are numbers, and the comparison holds.
assert_number() { assert_records "$1" "$2" "$4" "([\$actual, \$expected] | all(type == \"number\")) and \$actual $3 \$expected" "$3 "; }

# assert_near NAME FILTER EXPECTED TOLERANCE: TOLERANCE is absolute, or relative to EXPECTED if it ends in %.
assert_near() {
    assert_records "$1" "$2" "$3" "(\$actual | type) == \"number\" and (\$actual - \$expected | fabs) <= ${4/\%/ * \$expected / 100}" \
        "within $4 of "
}

# assert_present NAME FILTER
assert_present() { assert_records "$1" "$2" null '$actual != $expected' 'not '; }

# assert_matches NAME FILTER PATTERN: at least one of the strings that FILTER gives matches the regular expression.
assert_matches() { assert_records "$1" "[$2]" '$pattern' '$actual | any(strings | test($expected))' 'a match of ' --arg pattern "$3"; }

# assert_all NAME FILTER CONDITION: FILTER gives at least one value, and each satisfies CONDITION.
assert_all() {
    assert_equal "$1" "[$2] | {is_empty: (length == 0), violations: map(select(($3) | not))}" '{is_empty: false, violations: []}'
}

# assert_error NAME SOURCE PATTERN: an error of SOURCE matches. See `errors` in tests/records.jq.
assert_error() { assert_matches "$1" "errors(\"$2\")[].message" "$3"; }

# With these options of `run_plan`, the simulator writes its statistics to $work/stats.
# shellcheck disable=SC2034
stats_options=(--sim "stats=$work/stats")

# assert_msrs_restored NAME
assert_msrs_restored() {
    records_file=$work/stats assert_number "$1: MSRs were written" 'records("core") | map(.msrs_written) | add' '>' 0
    records_file=$work/stats assert_equal "$1: every MSR is restored" 'records("msr")' '[]'
}
