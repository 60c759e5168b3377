#!/usr/bin/env bash
# --on kvm under Linux's real KVM, which passes the simulated PMU through. QEMU emulates AMD's virtualisation alone.
source tests/lib.sh
[ "$VENDOR" = amd ] || exit 0

# The watchdog holds one of the host's six counters while it is on.
for watchdog in 1 0; do
    name="nmi_watchdog=$watchdog"
    assert_success "$name: the host accepts the setting" tee /proc/sys/kernel/nmi_watchdog <<<$watchdog
    run_plan --on kvm --guest-memory 128m --patience 600000 <<'PLAN'
selftest
run counted_loop --events cycles,instructions,branches,loads,stores,conditional-branches --unroll 20
run --name add --code f20f58c1750190 --events flops,cycles,instructions,branches,conditional-branches --unroll 20
PLAN
    assert_status "$name: the plan passes under KVM" 0
    assert_equal "$name: the hypervisor is KVM" machine.hypervisor '"KVMKVMKVM"'
    assert_equal "$name: the simulator beneath it is still named" machine.pmu '"simulated"'
    assert_equal "$name: the guest uses the host's free counters" machine.general_counters "6 - $watchdog"
    assert_equal "$name: a note reports the watchdog only while it is on" \
        'records("note") | map(select(.message | test("NMI watchdog is on"))) | length' "$watchdog"
    assert_equal "$name: the self-test gives full trust" 'records("verdict")[0].trust' '"full"'
    assert_number "$name: the self-test passes over 30 checks" 'records("verdict")[0].passed' '>' 30
    assert_equal "$name: six events are exact" \
        '[value("counted_loop"; "instructions", "branches", "conditional-branches")]' '[31, 10, 10]'
    assert_equal "$name: flops and the events beside it are exact" \
        '[value("add"; "flops", "branches", "conditional-branches")]' '[1, 1, 1]'
done
