#!/usr/bin/env bash
# Other cores, clock rates, the last-level cache, controls and noise.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh

run_plan --on sim --cores 8 --qemu-arg=-smp --qemu-arg 8,sockets=2,threads=2 "${stats_options[@]}" <<'PLAN'
info
run counted_loop --events instructions --cpu 6,1-2,2
run counted_loop --events instructions --cpu 1 --sibling imul_latency
run counted_loop --cpu 8
run counted_loop --cpu e
control --prefetch off --cpu 2-3
msr 0x1a4 --cpu 1-2
run counted_loop --events instructions --cpu 2 --prefetch l1=on --turbo off --pstate 12
msr 0x1a4 --cpu 2
msr 0x199
msr 0x1a4 0x3 --cpu 5
run counted_loop --pstate 200
run counted_loop --prefetch l9=off
msr 0x38e 1
PLAN
assert_equal "info shows packages, L3 domains, cores and threads" \
    'records("info") | map(select(.packages) | [.packages, .l3_domains, .cores, .threads])' '[[2, 2, 4, 8]]'
assert_equal "the machine record shows SMT" machine.smt '"on"'
assert_equal "each core has its package" 'records("core") | map(.package)' '[0, 0, 0, 0, 1, 1, 1, 1]'
assert_equal "counts on other cores are exact, with the sibling parked or busy" \
    'records("result") | map([.cpu, .value, .sibling])' \
    '[[1, 31, "parked"], [2, 31, "parked"], [6, 31, "parked"], [1, 31, "busy"], [2, 31, "parked"]]'
assert_error "an absent CPU index is an error" '--cpu 8' 'no CPU 8'
assert_error "an absent core type is an error" '--cpu e' 'no such cores'
controls='(records("control") | INDEX(.name + .value))'
assert_equal "a control lasts for the plan, and an option only for its command" \
    'records("msr")[:3] | map(.value)' '["0x0", "0xf", "0xf"]'
assert_equal "--prefetch changes the named prefetcher" "$controls"'["prefetchl1=on"].now' '"0xb"'
assert_equal "--pstate writes the ratio" "$controls.pstate12.now" '"0x100000c00"'
assert_equal "--turbo is restored after its command" 'records("msr")[3].value' "$controls.turbooff.was"
assert_equal "msr writes a value" 'records("msr")[4].value' '"0x3"'
assert_near "the result shows the frequency that was set" 'records("result")[-1].mhz' 1200 '5%'
assert_error "an unsupported P-state is an error" '--pstate 200' 'P-state 200 is outside'
assert_error "an unknown prefetcher is an error" '--prefetch l9=off' l2-adjacent
assert_error "a write to a read-only MSR is an error" 'msr 0x38e' '0x38e rejects'
assert_msrs_restored "8 cores"
free_kib_with_8_cores=$(jq 'select(.topic == "platform").free_kib' "$work/out")

run_plan --on sim --cores 64 <<<$'info\nrun counted_loop --events instructions --cpu all\nfreq --cpu all --interval 10'
assert_equal "64 cores count exactly" 'records("result") | map(.value)' '[range(64) | 31]'
assert_equal "freq has a record for each of 64 cores, and a total" 'count("freq")' 65
assert_number "each core takes under 1 MiB" 'records("info") | map(.free_kib) | max' '>' \
    "$free_kib_with_8_cores - 56 * 1024"

# QEMU emulates the x2APIC from version 9.0. The first line switches every core to it.
if "${PMUBOOT_QEMU:-qemu-system-x86_64}" --version | grep -qE 'version (9|[1-9][0-9])\.'; then
    run_plan --on sim --cores 4 <<'PLAN'
run --cpu all --timeout 0 --events tsc --asm nop --asm-init-once 'mov ecx, 0x1b; rdmsr; or eax, 0x400; wrmsr'
msr 0x802 --cpu all
run --name hang --code faf4 --cpu 2 --timeout 50
selftest --cpu 3
PLAN
    assert_equal "x2APIC: each core wakes" 'records("msr") | map(.value)' '["0x0", "0x1", "0x2", "0x3"]'
    assert_error "x2APIC: the watchdog ends a hang" hang 'past --timeout'
    assert_equal "x2APIC: the self-test, with its overflow interrupts, passes" 'records("verdict")[0].trust' '"full"'
else
    skip_test "x2APIC" "this QEMU does not emulate it"
fi

for pmu_model in intel-v4 intel-v5; do
    run_plan --on sim --pmu $pmu_model --sim base-mhz=1000 <<<'freq --interval 200 --load imul_latency'
    assert_near "$pmu_model: bzy_mhz allows for a base frequency far from the TSC's" \
        'records("freq")[0].bzy_mhz' 'records("freq")[0].tsc_mhz' '1%'
    assert_near "$pmu_model: busy_percent allows for that base frequency" 'records("freq")[0].busy_percent' 100 '1%'
done

for pmu_model in intel-v4 amd-v2; do
    run_plan --on sim --pmu $pmu_model --cores 2 --sim aperf-ratio=1.5 --sim read-jitter=20000 "${stats_options[@]}" <<'PLAN'
freq --interval 200 --count 2 --load imul_latency --cpu all
freq --interval 200 --cpu 1
run imul_latency --events energy-pkg,energy-cores,aperf,mperf
freq --interval 200 --load imul_latency --turbo off
run counted_loop --events instructions --pstate 200
PLAN
    assert_equal "$pmu_model: each interval has a record for each core, and a total" \
        'records("freq")[:6] | map(.cpu)' '[0, 1, "all", 0, 1, "all"]'
    for field in bzy_mhz avg_mhz; do
        assert_all "$pmu_model: $field is 1.5 times the TSC frequency" \
            'records("freq")[:6][] | .'"$field"' / .tsc_mhz' '. / 1.5 - 1 | fabs <= 0.01'
    done
    assert_all "$pmu_model: a loaded core is busy" 'records("freq")[:6][].busy_percent' '. > 99'
    assert_all "$pmu_model: a loaded core has an IPC" 'records("freq")[:6][].ipc' '. > 0'
    assert_near "$pmu_model: power is correct across a counter wrap" 'records("freq")[0].package_watts' 40 '5%'
    assert_equal "$pmu_model: SMIs are counted" 'records("freq")[0].smis' 0
    assert_number "$pmu_model: an idle core is not busy" 'records("freq")[6].busy_percent' '<' 20
    assert_number "$pmu_model: an idle core has a low average frequency" \
        'records("freq")[6].avg_mhz' '<' 'records("freq")[6].bzy_mhz / 5'
    assert_equal "$pmu_model: energy, APERF and MPERF are events" 'count("result")' 4
    assert_all "$pmu_model: each MSR event counts" 'records("result")[].value' '. > 0'
    assert_all "$pmu_model: each MSR event has a frequency" 'records("result")[].mhz' '. > 0'
    assert_equal "$pmu_model: energy is in nanojoules" 'records("result")[0].unit' '"nJ"'
    assert_near "$pmu_model: with turbo off, the core runs at the base frequency" \
        'records("freq")[7].bzy_mhz' 'records("freq")[7].tsc_mhz' '3%'
    assert_msrs_restored "$pmu_model: freq"
done

run_plan --on sim --pmu amd-v2 --sim locked=turbo+pstate+prefetch <<<$'control --turbo off\ncontrol --pstate 1\nrun imul_latency --prefetch off'
assert_error "locked turbo is an error" 'control --turbo' locked
assert_error "a locked P-state is an error" 'control --pstate' locked
assert_error "a locked prefetcher is an error" imul_latency locked
assert_equal "a command with a locked control does not run" 'records("control") + records("result")' '[]'

run_plan --on sim --sim aux=fault --sim msrs=fault <<'PLAN'
freq --interval 10
llc --interval 10
run imul_latency --events energy-pkg,aperf
control --turbo off
control --pstate 12
control --prefetch off
msr 0xe8
noise --duration 10
PLAN
assert_equal "where the MSRs fault, each command gives an error" 'records("error") | map(command)' \
    '["freq --interval 10", "llc --interval 10", (range(2) | "run imul_latency --events energy-pkg,aperf"),
      "control --turbo off", "control --pstate 12", "control --prefetch off", "msr 0xe8"]'
assert_equal "where the MSRs fault, no command gives a value" \
    'map(select(.type | IN("freq", "llc", "result", "control", "msr")))' '[]'
assert_equal "without the SMI counter, noise has no SMI count" 'records("noise")[0].smis' null
assert_matches "noise reports that it cannot count SMIs" 'records("noise")[0].message' SMIs

llc_plan=$'llc --interval 100 --cpu all --load saxpy_pair\nllc --interval 20 --count 3 --load imul_latency'
run_plan --on sim --cores 2 <<<"$llc_plan"
assert_equal "Intel: llc has a record for each core, and a total" 'records("llc")[:3] | map(.cpu)' '[0, 1, "all"]'
assert_all "Intel: llc counts misses" 'records("llc")[:3][].misses' '. > 100000'
assert_all "Intel: references include misses" 'records("llc")[:3][]' '.references >= .misses'
assert_all "Intel: there is no miss latency" 'records("llc")[:3][].miss_latency' '. == null'
assert_equal "Intel: the total is the sum of the cores" 'records("llc")[2].misses' \
    'records("llc") | .[0].misses + .[1].misses'
for zen in 'hygon 320 core' 'amd-ext 320 core' 'amd-v2 80 ns'; do
    read -r pmu_model latency unit <<<"$zen"
    run_plan --on sim --pmu "$pmu_model" --cores 4 --qemu-arg=-smp --qemu-arg 4,sockets=2 "${stats_options[@]}" <<<"${llc_plan/all/0-1}"
    assert_equal "$pmu_model: each interval has one record for the CCX" 'count("llc")' 4
    assert_equal "$pmu_model: the scope is the CCX" 'records("llc")[0].scope' '"ccx"'
    assert_number "$pmu_model: llc counts misses" 'records("llc")[0].misses' '>' 100000
    assert_number "$pmu_model: references include misses" 'records("llc")[0].references' '>=' 'records("llc")[0].misses'
    assert_near "$pmu_model: llc gives the miss latency" 'records("llc")[0].miss_latency' "$latency" '1%'
    assert_matches "$pmu_model: the miss latency has its unit" 'records("llc")[0].latency_unit' "^$unit"
    assert_number "$pmu_model: an interval without misses has its own counts" 'records("llc")[-1].references' '<' 1000
    assert_all "$pmu_model: there is a hit rate only if there are references" \
        'records("llc")[-1]' '(.references > 0) == (.hit_percent != null)'
    assert_all "$pmu_model: there is a miss latency only if there are misses" \
        'records("llc")[-1]' '.misses > 0 or .miss_latency == null'
    assert_msrs_restored "$pmu_model: L3 PMU"
done
run_plan --on sim --pmu amd-v2 <<<'run saxpy_pair --events l3_lookup_state.l3_miss,l3_lookup_state.all_coherent_accesses_to_l3'
assert_equal "run gives a result for each L3 event" 'count("result")' 2
assert_all "L3 events count the kernel's cache lines" 'records("result")[].value' '. / 750000 - 1 | fabs <= 0.01'
run_plan --on sim --pmu amd-v2 --sim l3=hidden <<<$'llc\nrun imul_latency --events l3_lookup_state.l3_miss'
assert_error "llc reports a hidden L3 PMU" llc 'hypervisor hides'
assert_error "run reports a hidden L3 PMU" imul_latency 'hypervisor hides'
