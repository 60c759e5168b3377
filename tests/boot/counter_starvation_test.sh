#!/usr/bin/env bash
# A hypervisor whose host has fewer free counters than CPUID enumerates.
source tests/lib.sh

# test_starved_host NAME FREE_COUNT STARVED_COUNTERS OPTION...
test_starved_host() {
    local name=$1 free_count=$2 starved_counters=$3
    shift 3
    run_plan --on sim --sim "host-counters=$free_count" "$@" <<'PLAN'
info
run counted_loop --events branch-misses,cache-misses,cache-references,loads,branches,conditional-branches
run --name add --asm 'addsd xmm0, xmm1; jnz $+3; nop' --events flops,branch-misses,cache-misses,branches,conditional-branches
selftest
PLAN
    assert_equal "$name: info names the starved counters" 'records("info")[1].starved' "$starved_counters"
    assert_equal "$name: the machine record has the free counters" machine.general_counters "$free_count"
    assert_equal "$name: the last of six events is exact" 'value("counted_loop"; "conditional-branches")' 10
    assert_equal "$name: flops is exact" 'value("add"; "flops")' 1
    assert_equal "$name: the events beside flops are exact" \
        '[value("add"; "branches", "conditional-branches")]' '[1, 1]'
    assert_equal "$name: the self-test gives full trust" 'records("verdict")[0].trust' '"full"'
}

test_starved_host "AMD, NMI watchdog on" 5 '"general5"' --pmu amd-v2
test_starved_host "AMD, NMI watchdog off" 6 null --pmu amd-ext
test_starved_host "Intel, hidden hypervisor" 2 '"general2-3"' --pmu intel-v4 --sim hypervisor=hidden
