#!/usr/bin/env bash
# Prefetch controls that span several MSRs, on the E-core of a hybrid CPU.
source tests/lib.sh

run_plan --on sim --cpuid tests/data/cpus/hybrid.cpuid --cores 2 "${stats_options[@]}" <<'PLAN'
run counted_loop --events instructions --cpu e --prefetch off
msr 0x1321 --cpu e
control --prefetch off --cpu p
PLAN
assert_equal "the machine record has the boot core's type" machine.core_type '"p"'
assert_equal "an E-core has one record for each of its three MSRs" \
    'records("control")[:3] | map([.msr, .now])' \
    '[["0x1a4", "0x3d"], ["0x1320", "0x80000000000"], ["0x1321", "0x10000000000"]]'
assert_equal "the last MSR is restored after the command" 'records("msr")[0].value' '"0x0"'
assert_equal "a P-core's prefetch controls include AMP" \
    'records("control")[3:] | map([.msr, .now])' '[["0x1a4", "0x2f"]]'
assert_msrs_restored "prefetch controls"
