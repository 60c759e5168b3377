#!/usr/bin/env bash
# Start-up stages, the start of other cores on demand, defective firmware, the topology check and `exit`.
source tests/boot/qemu_lib.sh

# boot_with_defect DEFECT QEMU_ARGUMENT... <PLAN: see tests/boot/firmware_shim.c.
boot_with_defect() {
    create_usb_image
    write_usb_file pmuboot.plan
    start_qemu "${usb_drive[@]/bootindex=0/bootindex=1}" "${com1[@]}" -kernel "$build/firmware_shim.efi" -append "$@"
}

has_saved_line() { read_usb_file pmuboot-0001.log >"$work/log" && grep -q "$1" "$work/log"; }

boot_with_defect hanging -smp 2,sockets=2 -global hpet.msi=on -cpu max,vendor=AuthenticAMD <<'PLAN'
run --code 480fafc0 --events tsc --samples 3
run --code 480fafc0 --events tsc --cpu 1
PLAN
assert_success "the stage of a hang is on the serial port" wait_for_output a 'pmuboot: starting the other CPUs'
assert_success "the stage of a hang is on the USB drive" wait_until has_saved_line 'starting the other CPUs'
stop_qemu
assert_value "the banner and the stages precede the machine record" \
    "$(sed '/^PB1:/,$d' "$work/log" | cut -d ' ' -f 2 | xargs)" = 'version probing reading enumerating acquiring calibrating'
assert_consecutive_records "the stages are not records" "$work/log"
read_log "$work/log"
assert_equal "a core without a sibling is measured without starting the others" 'records("result") | map(.cpu)' '[0]'
assert_equal "two sockets are not SMT siblings" 'records("machine")[0].smt' '"off"'
assert_equal "AMD's HPET raises the NMI through the I/O APIC" 'records("start")[0].watchdog' '"hpet-ioapic"'

boot_with_defect ignoring -smp 2 -global hpet.msi=on -cpu max,vendor=GenuineIntel <<'PLAN'
run --code 480fafc0 --events tsc --samples 3 --cpu all
poweroff
PLAN
assert_qemu_exits "StartupAllAPs that ignores its event does not hang the plan"
read_log "$work/a.out"
assert_equal "blocking calls then measure each core" 'records("result") | map(.cpu)' '[0, 1]'
assert_equal "Intel's HPET raises the NMI as an MSI" 'records("start")[0].watchdog' '"hpet-msi"'

printf 'run --code 480fafc0 --events tsc --samples 3\ninfo\nexit\n' >"$work/plan"
"$build/pmuboot" image -o "$work/next.img" --plan <(echo poweroff)
boot_with_defect location -smp 2,threads=2 -drive "if=none,id=next,format=raw,file=$work/next.img" \
    -device virtio-blk-pci,drive=next,bootindex=2 <"$work/plan"
assert_qemu_exits "after exit, the next boot entry runs"
read_log "$work/a.out"
assert_equal "a stale FS selector causes no error" 'count("error")' 0
assert_equal "both boot entries start pmuboot" 'count("machine")' 2
assert_equal "CPUID corrects the firmware's topology" 'records("core") | map([.core, .thread])' '[[0, 0], [0, 1]]'
assert_equal "measuring the boot core parks its sibling" 'records("result") | map(.sibling)' '["parked"]'

boot_with_defect tss <<<poweroff
assert_success "a fault in the release of a core is reported" wait_for_output a 'error .*vector 13, in pmuboot itself'
stop_qemu
