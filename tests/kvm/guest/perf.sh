#!/usr/bin/env bash
# Validates the simulator against programs written for real hardware: Linux's PMU drivers, and perf.
# shellcheck source=tests/lib.sh
source tests/lib.sh

dmesg >"$work/kernel"
case $VENDOR in
intel) driver='Sapphire Rapids events.*full-width counters, Intel PMU driver' loads=r81d0 stores=r82d0 ;;
*) driver='Fam17h\+ core perfctr, AMD PMU driver' loads=r0129 stores=r0229 ;;
esac
assert_file_matches "Linux's PMU driver binds" "$work/kernel" "Performance Events: .*$driver"

# count_events EVENTS: perf's counts of the loop, in user mode, as "COUNT EVENT" lines.
count_events() {
    perf stat --field-separator , --output "$work/perf" --event "$1" "$BUILD/kvm/loop" 2>"$work/err"
    awk -F , '/^[0-9<]/ { print $1, $3 }' "$work/perf" >"$work/out"
}

count_events "instructions:u,branches:u,$loads:u,$stores:u"
assert_stdout_matches "perf stat counts the loop's instructions exactly" "^6000004 instructions:u\$"
assert_stdout_matches "perf stat counts its branches exactly" "^1000001 branches:u\$"
assert_stdout_matches "perf stat counts its loads exactly" "^2000000 $loads:u\$"
assert_stdout_matches "perf stat counts its stores exactly" "^1000000 $stores:u\$"

perf record --quiet --no-buildid --no-bpf-event --synth no --output "$work/samples" --event instructions:u \
    --count 500000 "$BUILD/kvm/loop" 2>"$work/err"
perf script --input "$work/samples" --fields ip >"$work/out"
assert_file_matches "overflow interrupts give perf record 11 or 12 samples, one for each period" \
    <(wc -l <"$work/out") '^1[12]$'
assert_value "no PMU MSR faulted in the kernel" "$(dmesg | grep -A 6 -E 'unchecked MSR|Uhhuh')" = ''
