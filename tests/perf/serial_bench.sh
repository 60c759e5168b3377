#!/usr/bin/env bash
# The time that the default plan and a self-test of 64 cores take on a serial line of 115,200 baud.
source tests/boot/qemu_lib.sh

# print_time NAME BYTE_COUNT [TARGET_SECONDS]
print_time() {
    awk -v name="$1" -v bytes="$2" -v target="${3-}" \
        'BEGIN { printf "%-52s %7d bytes %5.2f s%s\n", name, bytes, bytes / 11520, target ? "  (target: under " target " s)" : "" }'
}

# capture_serial EFI QEMU_ARGUMENT...: boots to the prompt, and writes the terminal's bytes to $work/a.out.
capture_serial() {
    start_qemu -plugin "$build/pmuboot-sim.so" -kernel "$@" "${com1[@]}"
    wait_for_output a ' end results=' && wait_for_output a 'pmuboot> ' || exit
    stop_qemu
}

# count_study_bytes FILE: with the 9 bytes that the terminal adds to a record.
count_study_bytes() { grep -aoE 'PB1:[0-9a-f:]+ (points?|conclusion|progress) .* \*[0-9a-f]{8}' "$1" | awk '{ sum += length + 9 } END { print sum + 0 }'; }

capture_serial "$build/pmuboot.efi"
simulated_bytes=$(wc -c <"$work/a.out")
print_time "the default plan, simulated" "$simulated_bytes"

# Emulation truncates the sweeps, so those of this CPU replace them. The self-test fails on a host with no PMU.
"$build/pmuboot" plan --on host --log "$work/host.log" >/dev/null 2>&1
grep -q ' conclusion .*name=reorder_buffer' "$work/host.log" || { echo "the default plan did not finish on the host" && exit 1; }
print_time "the default plan, with this CPU's complete sweeps" \
    $((simulated_bytes - $(count_study_bytes "$work/a.out") + $(count_study_bytes "$work/host.log"))) 6

echo 'selftest --cpu all' >"$work/plan"
"$build/pmuboot" image --plan "$work/plan" -o "$work/plan.efi" || exit
capture_serial "$work/plan.efi" -smp 64 -m 1G
print_time "selftest --cpu all, 64 simulated cores" "$(wc -c <"$work/a.out")" 10
