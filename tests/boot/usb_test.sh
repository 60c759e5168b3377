#!/usr/bin/env bash
# Booting from a USB drive on xHCI: hand-edited plans, log files, keyboard and screen.
source tests/boot/qemu_lib.sh

create_usb_image
echo old_contents | write_usb_file PMUBOOT-0007.LOG
mmd -i "$volume" ::kernels
print_nop_kernel | write_usb_file kernels/nop.bin
poweroff_code=66ba040666b8002066efebfe # mov dx, 0x604; mov ax, 0x2000; out dx, ax; jmp $
{
    printf '\xef\xbb\xbf# d\xc3\xa9j\xc3\xa0 vu\r\n\r\nRUN\timul_latency --events tsc\r\nrnu imul_latency\r\n'
    printf 'run --file Kernels/NOP.bin --name stored --events tsc\r\nrun --file absent.bin --events tsc\r\n'
    yes flood | head -n 1000
    printf 'run --code %s --name fatal --events tsc --timeout 60000' "$poweroff_code"
} | write_usb_file pmuboot.plan
start_qemu "${usb_drive[@]}" "${com1[@]}" -device VGA
assert_qemu_exits "the last line, with no newline, runs a kernel that powers off"
assert_value "the log takes the next number" "$(list_usb_logs)" = "PMUBOOT-0007.LOG pmuboot-0008.log"
assert_value "an old log is unchanged" "$(read_usb_file pmuboot-0007.log)" = old_contents
read_usb_file pmuboot-0008.log >"$work/saved"
assert_file_matches "the USB drive has every record before the power-off" \
    <(tail -n 1 "$work/saved") ' start kernel=fatal'
assert_success "the serial port has the same records" cmp <(extract_record_lines "$work/saved") <(extract_record_lines "$work/a.out")
assert_consecutive_records "with the console redirected, each record is sent once" "$work/a.out"
assert_value "the serial port gets a table row once, although there is a screen" \
    "$(grep -av PB1: "$work/a.out" | grep -ac 'imul_latency  ')" -eq 1
read_log "$work/saved"
assert_equal "the machine record names the port" 'machine | [.serial, .serial_source]' '["io:0x3f8", "console"]'
assert_equal "the machine record names the log file" machine.log '"pmuboot-0008.log"'
assert_equal "the machine record shows that Secure Boot is off" machine.secure_boot false
assert_present "a byte-order mark, CRLF, tabs and capitals are accepted" 'value("imul_latency"; "tsc")'
assert_matches "an unknown command is named, with its line number" 'records("error")[] | select(.line == 4).message' rnu
assert_matches "a missing file is named, with its line number" \
    'records("error")[] | select(.line == 6).message' 'absent.bin.*no such file'
assert_equal "the plan continues after each of 1,002 errors" 'count("error")' 1002
assert_present "a kernel is read from a directory on the USB drive" 'value("stored"; "tsc")'

# Prints the number of pixel rows that are not black, and the width of their contents in characters.
measure_text_area() {
    rm -f "$work/screen"
    send_input monitor "screendump $work/screen\n"
    send_input monitor "info status\n"
    wait_for_output monitor 'VM status' "$((++screendump_count))"
    local width height
    read -r width height < <(sed -n '2{p;q}' "$work/screen")
    tail -c $((3 * width * height)) "$work/screen" | od -An -v -tx1 -w$((3 * width)) | awk '
        match($0, /[1-9a-f].*[1-9a-f]/) { rows++; if (!left || RSTART < left) left = RSTART; if (RSTART + RLENGTH > right) right = RSTART + RLENGTH }
        END { print rows + 0, int((right - left) / 9 / 8) }'
}
has_saved_end_records() { [ "$(read_usb_file pmuboot-0009.log 2>/dev/null | grep -c ' end ')" -ge "$1" ]; }

mdel -i "$volume" ::pmuboot.plan
printf 'list kernels\ninfo\nrun imul_latency --events tsc\n' | write_usb_file pmuboot.plan.txt
start_qemu "${usb_drive[@]}" -device VGA -device usb-kbd -machine i8042=off
assert_success "with no serial port, the log is on the USB drive by the time of the prompt" wait_until has_saved_end_records 1
press_keys b a x backspace d ret
wait_until has_saved_end_records 2
press_keys up home x ret
wait_until has_saved_end_records 3
screendump_count=0
measure_text_area >"$work/area"
read -r rows columns <"$work/area"
assert_value "the screen has rows of text" "$rows" -gt 100
assert_value "the text uses the largest mode, which is wider than 100 columns" "$columns" -gt 100
press_keys p o w e r o f f ret
assert_qemu_exits "poweroff works from the keyboard"
read_usb_file pmuboot-0009.log >"$work/saved"
read_log "$work/saved"
assert_equal "the machine record shows that there is no serial port" machine.serial '"none"'
assert_present "a plan named pmuboot.plan.txt runs" 'value("imul_latency"; "tsc")'
assert_equal "the keyboard edits and recalls lines" \
    'records("error") | map(.message | split("\u0027")[1])' '["bad", "xbad"]'
assert_status "the log is complete" 1

# fill_usb_drive FREE_KIB
fill_usb_drive() {
    head -c $(($(mdir -i "$volume" :: | sed -n 's/bytes free//p' | tr -d ' ') - $1 * 1024)) /dev/zero | write_usb_file filler
}

create_usb_image
{ yes flood | head -n 300 && printf 'run imul_latency --events tsc\npoweroff\n'; } | write_usb_file pmuboot.plan
start_qemu "${usb_drive[@]/format=raw/format=raw,readonly=on}" "${com1[@]}"
assert_qemu_exits "a read-only USB drive boots, with no screen"
read_log "$work/a.out"
assert_matches "a read-only drive is reported" 'records("note")[].message' 'not being saved.*read-only'
assert_present "the run continues on a read-only drive" 'value("imul_latency"; "tsc")'

fill_usb_drive 8
start_qemu "${usb_drive[@]}" "${com1[@]}"
assert_qemu_exits "a USB drive that fills up boots"
read_log "$work/a.out"
assert_equal "a full drive is reported once" \
    'records("note") | map(select(.message | test("not being saved.*full"))) | length' 1
assert_present "the run continues on a full drive" 'value("imul_latency"; "tsc")'
read_usb_file pmuboot-0001.log >"$work/saved"
assert_success "the saved part of the log matches the serial port's" \
    cmp -n "$(extract_record_lines "$work/saved" | head -c -1 | wc -c)" <(extract_record_lines "$work/saved") <(extract_record_lines "$work/a.out")
assert_consecutive_records "the saved part starts at the first record" "$work/saved"
