#!/usr/bin/env bash
# The image started by another program: the UEFI shell, GRUB, and the firmware's PXE client.
source tests/boot/qemu_lib.sh

create_usb_image
install_uefi_shell
echo 'run add_throughput --events tsc' | write_usb_file pmuboot.plan
write_usb_file startup.nsh <<'END'
fs0:
pmuboot run imul_latency --events tsc; bogus
echo "back in the shell"
\pmuboot.efi "run --code 480fafc0 --name 'a;b' --events tsc; info"
pmuboot.efi serial com2
END
start_qemu "${usb_drive[@]}" "${com1[@]}" -device isa-serial,chardev=b,index=1
wait_for_output a 'startup.nsh.* any other key' && send_input a ' '
assert_success "with only a port for arguments, the plan runs and the prompt follows" wait_for_output b 'pmuboot> '
stop_qemu
assert_file_matches "with commands, the image returns to the shell" "$work/a.out" '^[^"]*back in the shell'
assert_value "each start has its own log" "$(list_usb_logs)" = "pmuboot-0001.log pmuboot-0002.log pmuboot-0003.log"
read_log <(read_usb_file pmuboot-0001.log)
assert_present "the shell's arguments run" 'value("imul_latency"; "tsc")'
assert_matches "an unknown command among them is an error" 'records("error")[] | select(.line == 2).message' bogus
assert_equal "the plan does not run when there are arguments" 'results("add_throughput")' '[]'
read_log <(read_usb_file pmuboot-0002.log)
assert_present "a quoted semicolon is part of an argument" 'value("a;b"; "tsc")'
assert_number "the command after a quoted semicolon runs" 'count("info")' '>' 0
read_log "$work/b.out"
assert_equal "COM2 is selected by name" machine.serial '"io:0x2f8"'
assert_present "COM2 receives the plan's result" 'value("add_throughput"; "tsc")'

grub-mkimage -O x86_64-efi -p /EFI/BOOT normal part_gpt fat chain boot | write_usb_file EFI/BOOT/BOOTX64.EFI
write_usb_file EFI/BOOT/grub.cfg <<'END'
chainloader /pmuboot.efi "run imul_latency --events tsc; poweroff"
boot
END
start_qemu "${usb_drive[@]}" "${com1[@]}"
assert_qemu_exits "GRUB's chainloader passes poweroff on"
read_log "$work/a.out"
assert_present "GRUB: the command before poweroff runs" 'value("imul_latency"; "tsc")'
assert_equal "GRUB: the log has the next number" machine.log '"pmuboot-0004.log"'
assert_status "GRUB: the run is complete" 0

mkdir "$work/tftp"
print_imul_kernel >"$work/imul.bin"
printf 'run --file imul.bin --name packed --events tsc\npoweroff\n' >"$work/test.plan"
pmuboot image --plan "$work/test.plan" -o "$work/tftp/pmuboot.efi"
start_qemu "${com1[@]}" -netdev "user,id=network,restrict=on,ipv6=off,tftp=$work/tftp,bootfile=pmuboot.efi" \
    -device virtio-net-pci,netdev=network,romfile=,bootindex=0 -device virtio-rng-pci
assert_qemu_exits "PXE boots one file"
read_log "$work/a.out"
assert_present "PXE: the embedded plan and kernel run" 'value("packed"; "tsc")'
assert_matches "PXE: the absent volume is reported" machine.log '^none: .*no volume'
assert_status "PXE: the run is complete" 0
