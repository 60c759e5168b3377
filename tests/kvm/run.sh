#!/usr/bin/env bash
# Boots Debian's Linux on the simulator, once for each vendor, and runs every script of tests/kvm/guest/ in it as root.
# Those are ordinary test scripts: they see this machine's files read-only, and have $VENDOR (intel or amd).
# GUEST_TESTS and VENDORS narrow the run.
# shellcheck source=tests/lib.sh
source tests/lib.sh

read -ra guest_tests <<<"${GUEST_TESTS:-$(echo tests/kvm/guest/*.sh)}"
read -ra vendors <<<"${VENDORS:-intel amd}"
# Server models: a client's MPERF needs the base frequency of leaf 16H, which Linux would use as QEMU's TSC frequency.
declare -A pmu_models=([intel]=intel-v5 [amd]=amd-v2)

write_job() {
    printf 'export VENDOR=%q BUILD=%q PATH=%q TMPDIR=/dev/shm\n' "$1" "$build" "$PATH:/usr/sbin:/sbin"
    printf 'cd %q || exit\nexec >/dev/exchange/tap 2>&1\n' "$PWD"
    for script in "${guest_tests[@]}"; do
        printf 'bash %q || echo not ok - %q ended with status $?\n' "$script" "$script"
    done
    echo 'touch /dev/exchange/finished'
}

# QEMU's nested paging does not work with 5-level paging.
run_guest() {
    local exchange=$work/$1
    mkdir "$exchange"
    write_job "$1" >"$exchange/job"
    timeout --foreground 1200 qemu-system-x86_64 -machine q35 -accel tcg -cpu max,la57=off -m 1024 -nodefaults \
        -display none -no-reboot -serial "file:$exchange/console" \
        -object memory-backend-ram,id=near,size=768M -object memory-backend-ram,id=far,size=256M \
        -numa node,cpus=0,memdev=near -numa node,memdev=far \
        -plugin "$build/pmuboot-sim.so,pmu=${pmu_models[$1]},aperf-ratio=1.5" \
        -kernel "$build/kvm/vmlinuz" -initrd "$build/kvm/initrd" \
        -append 'console=ttyS0 loglevel=5 panic=-1 nmi_watchdog=0 intel_pstate=disable mitigations=off tsc=reliable no_timer_check cryptomgr.notests' \
        -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
        -virtfs "local,path=$exchange,mount_tag=exchange,security_model=none" >"$exchange/qemu" 2>&1
}

has_guest_finished() { test -e "$work/$1/finished" || ! tail -n 30 "$work/$1/qemu" "$work/$1/console"; }

assert_success "Debian's kernel is unpacked" tests/kvm/prepare.sh "$build/kvm"
[ -f "$build/kvm/initrd" ] || exit 1

for vendor in "${vendors[@]}"; do
    run_guest "$vendor" &
done
wait
for vendor in "${vendors[@]}"; do
    sed -E "s/^(not )?ok - /&$vendor: /" "$work/$vendor/tap"
    assert_success "$vendor: Linux boots on the simulator and runs every script" has_guest_finished "$vendor"
done
