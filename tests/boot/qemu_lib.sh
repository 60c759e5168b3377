# shellcheck shell=bash
# Starts a virtual machine in QEMU, reads its output and sends it input. Source it instead of tests/lib.sh.
source tests/lib.sh

ovmf=/usr/share/OVMF
flash=(OVMF_CODE_4M.fd OVMF_VARS_4M.fd)
usb_image=$work/usb.img
volume=$usb_image@@1M
qemu_pid=
trap 'stop_qemu; rm -rf "$work"' EXIT

# QEMU's arguments for the usual devices.
# shellcheck disable=SC2034,SC2054
{
    usb_drive=(-device qemu-xhci -drive "if=none,id=usb,format=raw,file=$usb_image" -device usb-storage,drive=usb,bootindex=0)
    com1=(-device isa-serial,chardev=a,index=0)
}

# start_qemu ARGUMENT...: the character devices a and b are for serial ports, and write $work/a.out and $work/b.out.
start_qemu() {
    local chardev chardev_options=()
    for chardev in a b monitor; do
        rm -f "$work/$chardev.in"
        mkfifo "$work/$chardev.in"
        : >"$work/$chardev.out"
        chardev_options+=(-chardev "pipe,id=$chardev,path=$work/$chardev")
    done
    cp "$ovmf/${flash[1]}" "$work/variables"
    local firmware_options=(-drive "if=pflash,format=raw,readonly=on,file=$ovmf/${flash[0]}"
        -drive "if=pflash,format=raw,file=$work/variables")
    [ -z "${bios-}" ] || firmware_options=(-bios "$bios")
    timeout 600 qemu-system-x86_64 -nodefaults -no-reboot -display none -machine q35,sata=off -cpu max -m 256M \
        "${firmware_options[@]}" -boot menu=on,splash-time=0 "${chardev_options[@]}" -mon monitor "$@" 2>"$work/qemu.err" &
    qemu_pid=$!
}

# start_u_boot ARGUMENT...: as start_qemu, with U-Boot as the firmware. It drives virtio, IDE and EHCI, but not xHCI.
start_u_boot() { bios=/usr/lib/u-boot/qemu-x86_64/u-boot.rom start_qemu -machine pc "$@"; }

stop_qemu() {
    [ -z "$qemu_pid" ] || { kill "$qemu_pid" 2>/dev/null; wait "$qemu_pid"; }
    qemu_pid=
}

has_qemu_exited() { ! kill -0 "$qemu_pid" 2>/dev/null; }

# wait_until COMMAND...: retries until the command succeeds, QEMU exits, or 120 seconds have passed.
wait_until() {
    local deadline=$((SECONDS + 300))
    until "$@"; do
        if has_qemu_exited || [ "$SECONDS" -ge "$deadline" ]; then
            "$@" || { cat "$work/qemu.err" && tail -n 8 "$work/a.out" | cat -v && false; }
            return
        fi
        sleep 0.1
    done
}

# assert_qemu_exits NAME: the guest powers off or resets.
assert_qemu_exits() {
    assert_success "$1" wait_until has_qemu_exited
    stop_qemu
}

# has_output CHARDEV PATTERN [MIN_COUNT]
has_output() { [ "$(grep -acE "$2" "$work/$1.out")" -ge "${3:-1}" ]; }
wait_for_output() { wait_until has_output "$@"; }

# send_input CHARDEV STRING: expands backslash escapes. Opening the FIFO read-write cannot block if QEMU has exited.
send_input() { printf %b "$2" 1<>"$work/$1.in"; }

# enter_command STRING: sends a command to the character device a, and waits for its end record.
enter_command() {
    local end_count
    end_count=$(grep -ac ' end results=' "$work/a.out")
    send_input a "$1"
    wait_for_output a ' end results=.*\*' $((end_count + 1))
}

# press_keys KEY...: takes QEMU's key names.
press_keys() {
    local key
    for key; do
        send_input monitor "sendkey $key 50\n"
        sleep 0.1
    done
}

# read_log FILE: writes its records to $work/out, for the assertions.
read_log() { pmuboot report "$1" --format json; }

extract_record_lines() { LC_ALL=C grep -ao '^PB1:[ -~]*' "$1"; }

# assert_consecutive_records NAME FILE: there are records, and their sequence numbers are 1, 2, 3 and so on.
assert_consecutive_records() {
    assert_value "$1" "$(grep -aoE 'PB1:[0-9a-f]+:[0-9]+ ' "$2" | awk -F: '
        $3 + 0 != NR && !error { error = "record " NR " has the number " $3 }
        END { print error ? error : NR ? "consecutive" : "no records" }')" = consecutive
}

create_usb_image() { "$build/pmuboot" image -o "$usb_image"; }
# write_usb_file PATH <CONTENTS
write_usb_file() { cat >"$work/usb_file" && mcopy -o -i "$volume" "$work/usb_file" "::$1"; }
read_usb_file() { mtype -i "$volume" "::$1"; }
list_usb_logs() { mdir -b -i "$volume" :: | sed -n 's|^::/\(.*\.log\)$|\1|Ip' | LC_ALL=C sort | xargs; }

# Makes the USB drive start the UEFI shell, and moves the application to \pmuboot.efi.
install_uefi_shell() {
    mmove -i "$volume" ::EFI/BOOT/BOOTX64.EFI ::pmuboot.efi
    local shell=/usr/share/efi-shell-x64/shellx64.efi # Older firmware has one built in.
    [ ! -f $shell ] || write_usb_file EFI/BOOT/BOOTX64.EFI <$shell
}

print_nop_kernel() { printf '\220'; }

# imul rax, rax, which is also --code 480fafc0. TCG drops a NOP, so its time can be below the resolution and withheld.
print_imul_kernel() { printf '\110\017\257\300'; }
