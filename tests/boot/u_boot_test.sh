#!/usr/bin/env bash
# U-Boot's UEFI, which shares no code with EDK II and has no MP Services.
source tests/boot/qemu_lib.sh

create_usb_image
write_usb_file pmuboot.plan <<'PLAN'
run counted_loop --events instructions
run counted_loop --events instructions --ring 3
run --name hang --code faebfe --timeout 50
run --name user_hang --code ebfe --ring 3 --timeout 50
run --name fault --code 0f0b
run counted_loop --cpu 1
reboot
PLAN
start_u_boot -plugin "$build/pmuboot-sim.so" -smp 2 -drive "if=virtio,format=raw,file=$usb_image" "${com1[@]}"
assert_qemu_exits "the plan ends"
assert_consecutive_records "the serial port carries each record once" "$work/a.out"
read_usb_file pmuboot-0001.log >"$work/log"
read_log "$work/log"
assert_equal "both rings count exactly" 'records("result") | map([.ring, .value])' '[[0, 31], [3, 31]]'
assert_error "a hang in ring 0 times out" hang 'past --timeout'
assert_error "a hang in ring 3 times out" user_hang 'past --timeout'
assert_error "a fault is reported" fault 'invalid opcode'
assert_matches "the MADT shows the missing core" 'records("note")[].message' 'the firmware offers 1 of 2 CPUs'
assert_matches "the error for that core gives the cause" 'records("error")[].message' 'no CPU 1: the firmware offers 1 of 2'
