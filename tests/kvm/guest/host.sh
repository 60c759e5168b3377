#!/usr/bin/env bash
# --on host where Linux has a PMU: counting through perf_event_open and RDPMC, and APERF through both sources.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh

run_plan --on host <<'PLAN'
run counted_loop --events instructions,branches,loads,stores,conditional-branches,cycles,branch-misses,cache-misses --unroll 20
run --name invalid_opcode --code 0f0b
run saxpy_pair --events instructions:k
freq --interval 300 --load imul_latency --source perf
freq --interval 300 --load imul_latency --source msr
PLAN
assert_equal "--on host reports the simulated PMU" machine.pmu '"simulated"'
assert_equal "--on host gives a result for each event" 'count("result")' 8
assert_equal "--on host counts exactly through perf" 'records("result")[:5] | map(.value)' '[31, 10, 0, 0, 10]'
assert_error "a fault is an error" invalid_opcode '#UD'
assert_error "a kernel-mode event is an error" saxpy_pair 'ring 3'
assert_equal "freq gives a record from each source" 'count("freq")' 2
assert_all "freq reads APERF at 1.5 times MPERF" 'records("freq")[] | .bzy_mhz / .tsc_mhz' '. / 1.5 - 1 | fabs < 0.01'

chmod a+rx "$work"
cp "$build/pmuboot" "$work"
echo 2 >/proc/sys/kernel/perf_event_paranoid
(cd / && setpriv --reuid 65534 --regid 65534 --clear-groups "$work/pmuboot" run counted_loop --on host --events instructions \
    --unroll 20 --format json) >"$work/out" 2>"$work/err"
assert_equal "--on host needs no root" 'value("counted_loop"; "instructions")' 31
