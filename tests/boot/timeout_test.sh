#!/usr/bin/env bash
# --timeout counts the time that a guest runs, and not the time that QEMU spends off the host's CPUs.
source tests/lib.sh

# Records the process ID of QEMU.
cat >"$work/qemu" <<END
#!/bin/sh
echo \$\$ >"$work/pid"
exec "${PMUBOOT_QEMU:-qemu-system-x86_64}" "\$@"
END
chmod +x "$work/qemu"

# Stops QEMU for longer than the timeout, from the start of the first kernel until its next record.
suspend_qemu() {
    for _ in {1..3000}; do
        grep -qs ' start ' "$work/log" && break
        sleep 0.02
    done
    for _ in {1..10}; do
        sleep 0.3
        grep -qE ' (result|note|error) ' "$work/log" && break
        kill -STOP "$(cat "$work/pid")"
        sleep 1.3
        kill -CONT "$(cat "$work/pid")"
    done
}

# Spins until the TSC jumps by 2^30 ticks, so the stop falls inside one call. 0xf4 is also the opcode of HLT.
wait_for_stop='rdtsc; l: mov ebx, eax; mov esi, edx; add cl, 0xf4; rdtsc; mov edi, eax; mov ebp, edx; sub edi, ebx; sbb ebp, esi; shr edi, 30; or edi, ebp; jz l'
for backend in tcg sim; do
    rm -f "$work/log"
    suspend_qemu &
    PMUBOOT_QEMU=$work/qemu run_plan --on $backend <<PLAN
run --asm 'imul rax, rax' --asm-init-once '$wait_for_stop' --name valid --timeout 1000 --samples 5 --events tsc
run --name endless --asm 'jmp $' --timeout 100
run --name halted --asm 'hlt' --unroll 1 --timeout 100
PLAN
    wait $!
    assert_equal "$backend: valid code gives no error" error_sources '["endless", "halted"]'
    assert_error "$backend: an endless loop times out" endless 'past --timeout, 100 ms'
    assert_error "$backend: HLT times out" halted 'past --timeout, 100 ms'
done
