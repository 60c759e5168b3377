#!/usr/bin/env bash
# `info --verbose`, and the log of `cpuid` as the file of --cpuid.
source tests/lib.sh

dump=tests/data/cpus/hybrid.cpuid
run_plan --on sim --sim hypervisor=hidden --cpuid $dump --cores 4 <<<$'cpuid\ninfo --verbose'
cp "$work/log" "$work/first.log"
assert_equal "cores of one type share a dump" 'records("cpuid") | map([.cpu, .cpus, .core_type]) | unique' '[[0, 2, "p"], [1, 2, "e"]]'
assert_equal "leaf 0xA is decoded for each core type" \
    'records("register") | map(select(.field == "NUM_GP_CTRS") | [.cpu, .bits, .value])' '[[0, "[15:8]", 8], [1, "[15:8]", 6]]'
assert_all "IA32_PERF_CAPABILITIES is decoded" 'records("register")[] | select(.field == "FW_WRITE")' '.value == 1'
registers=$(query_records 'records("register") | map([.cpu, .field, .value]) | tojson')

sed 's/^/\x1b[0m[12:00:01] /; s/$/\r\nnoise/' "$work/first.log" | fold -w 80 >"$work/capture"
list_events() { "$build/pmuboot" events --format json --cpu "$1" --cpuid "$2"; }
for cpu in 0 1; do
    list_events $cpu $dump >"$work/expected"
    assert_success "CPU $cpu: the log gives the dump's events" cmp "$work/expected" <(list_events $cpu "$work/first.log")
    assert_success "CPU $cpu: a noisy capture gives them too" cmp "$work/expected" <(list_events $cpu "$work/capture")
done

run_plan --on sim --cpuid "$work/capture" --cores 2 <<<'info --verbose'
assert_equal "the simulator reproduces both core types from the capture" \
    'records("register") | map([.cpu, .field, .value])' "$registers"

grep -v ' part=2 ' "$work/first.log" >"$work/damaged.log"
assert_rejected "a lost record" 'lost a .cpuid. record' events --cpuid "$work/damaged.log"
assert_rejected "a log without a dump" 'no .cpuid. records' info --on sim --cpuid tests/data/logs/version1.log
