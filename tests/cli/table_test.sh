#!/usr/bin/env bash
# The layout of the table and the page, on logs written here.
source tests/lib.sh
source tests/cli/log_lib.sh
cd "$work" || exit
export LC_ALL=C

# write_boot FILE <RECORDS
write_boot() {
    { echo 'machine cpu="Test CPU" pmu=hardware general_counters=4 fixed_counters=3 microcode=0x2a' && cat; } |
        frame_records PB1:00000a >"$1"
}

# report_on_terminal VARIABLES LOG: at 80 columns.
report_on_terminal() {
    script -qec "stty cols 80; env -u NO_COLOR TERM=xterm $1 '$build/pmuboot' report $2" /dev/null </dev/null | tr -d '\r' >out
}

assert_stdout_lacks() { assert_value "$1" "$(grep -acE -- "$2" out)" -eq 0; }

write_boot single <<'END'
result kernel=k region=inner event=tsc value=30123.4 unit=ticks uncertainty=52 ns=12049.36 discarded=2 stable=true cpu=0
result kernel=k region=inner event=cycles value=3.0012 unit="core cycles" uncertainty=0.024 per_operation=0.2501 cpu=0
result kernel=k region=inner event=instructions value=1234567 expected=1234567 uncertainty=0 cpu=0
result kernel=k region=inner event=branches value=11 expected=10 uncertainty=0 cpu=0
result kernel=k region=inner event=ref-cycles value=2.4 unit="ref cycles" uncertainty=0.024 operations=12 cpu=0
end results=5 commands=1
END
pmuboot report single
assert_value "the header is one line" "$(head -n 2 out | tr -s ' \n' ' ')" = \
    'Test CPU. 4 general and 3 fixed counters. kernel event value +/- unit time '
assert_stdout_matches "the region is in the kernel column, and the digits match the uncertainty" '^k@inner +tsc +30,120 +50 ticks +12.05 us$'
assert_stdout_matches "a throughput kernel's value is for one instruction" ' cycles +0.250 +0.002 cycles/instruction$'
assert_stdout_matches "its times are for one instruction too" ' ref-cycles +0.200 +0.002 ref cycles/instruction$'
assert_stdout_matches "an exact count has every digit and no flags" ' instructions +1,234,567$'
assert_stdout_matches "a declared count is shown if it differs" ' branches +11 +expected 10$'
assert_stdout_lacks "one command has no summary" Summary
LC_ALL=C.UTF-8 pmuboot report single
assert_stdout_matches "a UTF-8 locale gets the micro sign" '12.05 µs$'
pmuboot report single --format junit
assert_stdout_matches "JUnit keeps the logged fields" '>value 30123.4, unit ticks, uncertainty 52, region inner, ns 12049.36, discarded 2<'

write_boot several <<'END'
result kernel=a event=cycles value=3 unit="core cycles" cpu=0 line=1
error kernel=a event=loads message="loads: no counter"
result kernel=a event=instructions value=1 errata=X1 cpu=0 line=1
start kernel=b
result kernel=b event=cycles value=3 unit="core cycles" per_operation=0.25 stable=false cpu=0 line=1
result kernel=b event=instructions value=12 errata=X1 cpu=0 line=1
result kernel=b event=cycles value=4 unit="core cycles" unverified=true cpu=1 line=1
result kernel=b event=instructions value=12 unverified=true cpu=1 line=1
end results=6 errors=1 commands=2
END
pmuboot report several
assert_value "several kernels share one heading, with a column for each event" "$(grep -cE '^kernel +cycles +instructions$' out)" -eq 1
assert_stdout_matches "an error does not split a kernel's row" '^a +3 +1$'
assert_stdout_matches "an error names its event once" '^error: kernel a: loads: no counter$'
assert_stdout_matches "a flag names its event" '^b +0.25/instr +12 +unstable: cycles$'
assert_stdout_matches "a row names conditions that are not the heading's" '^b +4 +12 +\(cpu 1\) unverified$'
assert_value "an erratum is named once" "$(grep -c 'errata X1: instructions' out)" -eq 1
assert_stdout_matches "several commands end in the summary" '^FAIL '
assert_stdout_lacks "a file has no colour" $'\e'
report_on_terminal '' several
assert_stdout_matches "a terminal gets FAIL in red" $'\e\\[1;31mFAIL '
assert_stdout_matches "a terminal gets an unstable row in yellow" $'\e\\[33mb .*unstable'
report_on_terminal NO_COLOR=1 several
assert_stdout_lacks "NO_COLOR turns colour off" $'\e'

write_boot notes <<'END'
result kernel=a event=cycles value=1249000 uncertainty=21000 cpu=0
result kernel=a event=loads value=0.04 uncertainty=0.2 errata=X1 cpu=0
result kernel=b event=cycles value=1.49 uncertainty=0.3 cpu=0
result kernel=b event=loads value=13 expected=12 errata=X1 cpu=0
result kernel=c event=cycles value=3 unverified=true sibling=busy cpu=0
result kernel=c event=loads value=3 unverified=true sibling=busy cpu=0
result kernel=d event=cycles value=3 cpu=2 node=0 remote=true
result kernel=d event=loads value=3 cpu=2 node=0 remote=true
points study=s series=a x="1,2,3" value="1,2,3" cpu=0 node=0
points study=s series=a x="1,2,3" value="4,5,6" cpu=2 node=0 remote=true
end results=8 commands=1
END
pmuboot report notes
assert_stdout_matches "a value that is rounded to an integer or to 0 is marked" '^a +~1,250,000 +~0.0$'
assert_stdout_matches "an erratum does not hide the declared count" '^b +1.5 +13 +expected 12: loads$'
assert_stdout_matches "an unverified result names its busy sibling" '^c .*sibling busy\) unverified$'
assert_stdout_matches "a remote node 0 is named" '^d .*\(cpu 2, node 0, remote\)$'
pmuboot report notes --format html
assert_stdout_matches "each core's sweep has its own curve" '>a cpu 2 node 0<'
pmuboot report single several
assert_stdout_matches "the table of several logs names a throughput kernel's instruction count" 'core cycles per 12 instructions'

for kernel in imul_latency add_throughput; do
    for event in tsc cycles instructions ref-cycles branches branch-misses; do
        echo "result kernel=$kernel event=$event value=1"
    done
done | write_boot six_events
report_on_terminal NO_COLOR=1 six_events
assert_stdout_matches "the default events fit in 80 columns" '^add_throughput( +1){6}$'

echo 'end results=0 errors=0 passed=0 failed=0 skipped=0 commands=1' | write_boot help
pmuboot report help
assert_stdout_lacks "a command without results has no totals" '^end'

write_boot default <<'END'
plan default=true
info topic=cpu vendor=Test
check name=first verdict=fail expected=1 seen=2 message="first/general0: Same cause" cpu=0 cpu_list=0-3
check name=second verdict=fail expected=1 seen=3 message="second/general1: Same cause" cpu=0
point study=latency x=16384 x_unit=bytes value=4 unit=cycles
point study=latency x=32768 x_unit=bytes value=4 unit=cycles
point study=latency x=2097152 x_unit=bytes value=14.0312 unit=cycles
conclusion study=latency name=l1_size value=32768 unit=bytes cpuid=32768
conclusion study=latency name=l2_size unit=bytes cpuid=1048576 message="no clear step"
point study=short x=1 value=1
point study=short x=2 value=2
end failed=5 commands=3
END
pmuboot report default
assert_stdout_matches "report shows the default plan's detail, with sizes in MiB" '^latency +2 MiB +14.03$'
assert_stdout_matches "the machine's fields precede its info" '^machine: .*microcode 0x2a'
assert_stdout_matches "a shared check names its CPUs" '^-- check: cpus 0-3$'
grep '^FAIL ' out >verdict_line
pmuboot report default --format html
assert_value "the page opens with the table's summary" "$(grep -m 1 -E 'FAIL |<details|<svg' out | sed 's/<[^>]*>//g')" = "$(<verdict_line)"
assert_stdout_matches "failures of one cause are one group" '<summary>Same cause <small>2</small>'
assert_stdout_matches "a measured cache size is marked" '>l1_size 32 KiB<'
assert_stdout_matches "a size that only CPUID gives is marked" '>CPUID l2_size 1 MiB<'
assert_value "a plot of two points is left out" "$(grep -c '^<svg' out)" -eq 1
