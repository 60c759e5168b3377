#!/usr/bin/env bash
# The disk image and the ISO on each kind of drive, under OVMF, U-Boot and a legacy BIOS.
# shellcheck disable=SC2054
source tests/boot/qemu_lib.sh

# attach_drive FILE MEDIA DEVICE: sets $drive to QEMU's arguments. MEDIA is disk or cdrom.
attach_drive() { drive=(-drive "if=none,id=medium,format=raw,file=$1,media=$2" -device "$3,drive=medium,bootindex=0"); }
get_partition_offset() { echo $(($(/usr/sbin/sgdisk --print "$1" | awk '$1 == 1 { print $2 }') * 512)); }

# assert_summary NAME LOG_FIELD: the running default plan ends in its summary.
assert_summary() {
    assert_success "$1: the prompt appears" wait_for_output a 'pmuboot> '
    stop_qemu
    assert_file_matches "$1: the summary says PASS" <(grep -av PB1: "$work/a.out") 'PASS'
    read_log "$work/a.out"
    assert_equal "$1: the machine record describes the log file" machine.log "\"$2\""
    assert_equal "$1: no plan is reported missing" 'records("note") | map(select(.message | test("no plan")))' '[]'
    assert_equal "$1: there is no error" 'records("error")' '[]'
}

machine=(-plugin "$build/pmuboot-sim.so" "${com1[@]}" -device usb-ehci)
read_only='none: the volume is read-only'
iso=$work/cd.iso
cp "$build/pmuboot.iso" "$iso"

attach_drive "$iso" cdrom usb-storage
start_qemu "${machine[@]}" "${drive[@]}"
assert_summary "OVMF, USB CD" "$read_only"

attach_drive "$iso" disk usb-storage
start_qemu "${machine[@]}" "${drive[@]}"
assert_summary "OVMF, USB disk" pmuboot-0001.log
start_u_boot "${machine[@]}" "${drive[@]}"
assert_summary "U-Boot, USB disk" pmuboot-0002.log
for log in pmuboot-0001.log pmuboot-0002.log; do
    read_log <(mtype -i "$iso@@$(get_partition_offset "$iso")" "::$log")
    assert_status "the ISO's partition holds the complete $log" 0
done

pmuboot image --sector-size 2048 -o "$iso"
attach_drive "$iso" cdrom usb-storage
start_u_boot "${machine[@]}" "${drive[@]}"
assert_summary "U-Boot, USB CD" "$read_only"

print_imul_kernel >"$work/imul.bin"
printf 'run --file imul.bin --name stored --events tsc\npoweroff\n' >"$work/test.plan"
pmuboot image --plan "$work/test.plan" -o "$iso"
attach_drive "$iso" cdrom ide-cd
start_qemu -machine sata=on "${com1[@]}" "${drive[@]}"
assert_qemu_exits "SATA CD: the plan ends"
read_log "$work/a.out"
assert_present "SATA CD: the plan's kernel runs" 'value("stored"; "tsc")'
assert_equal "SATA CD: one note says that the log is not saved" \
    'records("note") | map(select(.message | test("not being saved.*read-only"))) | length' 1
assert_status "SATA CD: the run succeeds" 0

pmuboot image --plan "$work/test.plan" --sector-size 4096 -o "$usb_image"
attach_drive "$usb_image" disk nvme,serial=1,logical_block_size=4096,physical_block_size=4096
start_qemu "${com1[@]}" "${drive[@]}"
assert_qemu_exits "4Kn disk: the plan ends"
read_log <(read_usb_file pmuboot-0001.log)
assert_present "4Kn disk: the saved log has the result" 'value("stored"; "tsc")'

# assert_missing_plan NAME REASON QEMU_ARGUMENT...
assert_missing_plan() {
    start_qemu "${com1[@]}" "${@:3}"
    wait_for_output a 'PB1:[0-9a-f:]+ plan |grub> '
    stop_qemu
    read_log "$work/a.out"
    assert_matches "$1: a note says that no plan could be read" 'records("note")[].message' "^no plan could be read.*: $2"
}

create_usb_image
grub-mkimage -O x86_64-efi -p /EFI/BOOT -o "$work/grub.efi" normal part_gpt fat iso9660 loopback chain boot
write_usb_file EFI/BOOT/BOOTX64.EFI <"$work/grub.efi"
head -c "$(get_partition_offset "$iso")" "$iso" | write_usb_file cd.iso
printf 'loopback loop /cd.iso\nchainloader (loop)/EFI/BOOT/BOOTX64.EFI\nboot\n' | write_usb_file EFI/BOOT/grub.cfg
assert_missing_plan "GRUB's loopback" 'the boot volume does not contain this application' "${usb_drive[@]}"
assert_missing_plan PXE 'this boot has no volume' -netdev "user,id=network,restrict=on,ipv6=off,tftp=$build,bootfile=pmuboot.efi" \
    -device virtio-net-pci,netdev=network,romfile=,bootindex=0 -device virtio-rng-pci

# assert_bios_message NAME FILE MEDIA DEVICE: SeaBIOS copies the screen to COM1 if there is no graphics.
assert_bios_message() {
    attach_drive "${@:2}"
    bios=bios-256k.bin start_qemu -machine pc,graphics=off "${com1[@]}" "${drive[@]}"
    assert_success "legacy BIOS, $1: the message asks for UEFI" wait_for_output a 'pmuboot needs UEFI'
}
assert_bios_message "the ISO as a CD" "$iso" cdrom ide-cd
stop_qemu
assert_bios_message "the ISO as a disk" "$iso" disk ide-hd
stop_qemu
assert_bios_message "the disk image" "$usb_image" disk ide-hd
assert_success "the legacy BIOS continues with its other boot entries" wait_for_output a 'No bootable device'
