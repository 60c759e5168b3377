#!/usr/bin/env bash
# What a person sees on a serial terminal, and what a capture of that terminal contains.
source tests/boot/qemu_lib.sh

# render_terminal CHARDEV: writes the rows that an 80 by 24 tmux has shown to $work/rows, and with colours to
# $work/colored_rows. The title is set last, so it marks the end of the input.
render_terminal() {
    local tmux=(tmux -S "$work/tmux" -f /dev/null) attempt
    "${tmux[@]}" new-session -d -x 80 -y 24 "stty raw -echo; cat $work/$1.out; printf '\033]2;rendered\a'; sleep 60"
    for ((attempt = 0; attempt < 300; attempt++)); do
        [ "$("${tmux[@]}" display-message -p '#{pane_title}')" != rendered ] || break
        sleep 0.1
    done
    "${tmux[@]}" capture-pane -p -S - >"$work/rows"
    "${tmux[@]}" capture-pane -p -e -S - >"$work/colored_rows"
    autowrap=$("${tmux[@]}" display-message -p '#{wrap_flag}')
    "${tmux[@]}" kill-server
    rm -f "$work/tmux"
}

count_rows() { grep -cE -- "$1" "$work/rows"; }
is_at_prompt() { [ "$(tail -c 9 "$work/a.out")" = 'pmuboot> ' ]; }
read_lava_pattern() { sed -n "s/^ *$1: '\(.*\)'$/\1/p" examples/fleet/lava.yaml; }
list_records() { "$build/pmuboot" report "$1" --format json; }

# complete_word STRING PATTERN: types STRING and Tab, and waits for PATTERN.
complete_word() { send_input a "$1\t" && wait_for_output a "$2"; }

create_usb_image
mmove -i "$volume" ::EFI/BOOT/BOOTX64.EFI ::pmuboot.efi
write_usb_file EFI/BOOT/BOOTX64.EFI <"$build/console_shim.efi"
write_usb_file pmuboot.plan <<'END'
selftest
run imul_latency --events tsc
run --code 480fafc0 --name PB1:abcdef:1 --events tsc
no_such_command
END
start_qemu -plugin "$build/pmuboot-sim.so" "${usb_drive[@]}" "${com1[@]}" -device isa-serial,chardev=b,index=1
assert_success "the plan reaches the prompt" wait_for_output a 'pmuboot> '
assert_file_matches "ConsoleControl is switched to text mode" "$work/a.out" 'shim: text'

read_usb_file pmuboot-0001.log >"$work/saved"
assert_success "the capture has the records of the log file" cmp <(list_records "$work/a.out") <(list_records "$work/saved")
sed 's/\x1b\[[0-9;=?]*[A-Za-z]//g; s/\r//g' "$work/a.out" >"$work/printable"
assert_success "so has a capture without control sequences, as minicom's" \
    cmp <(list_records "$work/printable") <(list_records "$work/saved")
assert_value "each record begins a line of the capture" "$(grep -ac '^PB1:' "$work/a.out")" -eq "$(grep -c '^PB1:' "$work/saved")"
for key in start end pattern; do
    assert_value "LAVA's $key matches as often as in the log file" "$(grep -acP "$(read_lava_pattern $key)" "$work/a.out")" \
        -eq "$(grep -cP "$(read_lava_pattern $key)" "$work/saved" || echo none)"
done

render_terminal a
assert_value "the terminal shows no part of a record" "$(count_rows 'PB1:|\*[0-9a-f]{8}')" -eq 0
assert_file_matches "the terminal shows a table row" "$work/rows" '^imul_latency  '
assert_file_matches "the summary's verdict is red" "$work/colored_rows" $'\e\\[31m.*FAIL'
assert_file_matches "the capture has a status line" "$work/a.out" 'running selftest'
assert_value "no status line remains" "$(count_rows '^(running|measured) ')" -eq 0
assert_value "autowrap is on at the prompt" "$autowrap" = 1

wait_for_output b 'pmuboot> '
assert_file_matches "the second console names the log's port" "$work/b.out" 'the log is on serial port io:0x3f8'
assert_file_matches "the second console gets the tables" "$work/b.out" 'imul_latency  '
assert_value "the second console gets no record" "$(grep -ac PB1: "$work/b.out")" -eq 0

assert_success "a command with long output ends without a key" enter_command 'list kernels\r'
wait_for_output a 'more lines: Space'
render_terminal a
assert_file_matches "the first page keeps the command on the terminal" <(tail -n 24 "$work/rows") '^pmuboot> list kernels'
row_count=$(wc -l <"$work/rows")
send_input a ' '
wait_for_output a 'more lines: Space' 2
render_terminal a
assert_value "Space shows the next page" "$(wc -l <"$work/rows")" -eq $((row_count + 22))
assert_value "only the last row has the hint" "$(count_rows 'more lines: Space')" -eq 1

assert_success "Tab lists ambiguous commands" complete_word se 'selftest  +serial'
assert_success "Tab completes a command" complete_word '\x15ru' 'pmuboot> run '
assert_success "Tab completes a kernel" complete_word add_throughp 'pmuboot> run add_throughput '
assert_success "Tab completes an option" complete_word --even 'add_throughput --events '
enter_command 'tsc\r'
enter_command 'run\tadd_latency\t--events\ttsc\r'
read_log "$work/a.out"
assert_present "the completed command runs" 'value("add_throughput"; "tsc")'
assert_present "a tab in pasted text separates words" 'value("add_latency"; "tsc")'

enter_command 'serial auto --raw\r'
wait_until is_at_prompt
raw_offset=$(stat -c %s "$work/a.out")
enter_command 'run imul_latency --events tsc\r'
assert_value "a raw port gets only the command and records" \
    "$(tail -c +$((raw_offset + 1)) "$work/a.out" | grep -acvE $'^PB1:[ -~]*\r$|^run imul|pmuboot> ')" -eq 0
stop_qemu

# test_echo NAME SERIAL_INDEX: returns all output to the port, as a Linux tty does by default.
test_echo() {
    create_usb_image
    write_usb_file pmuboot.plan <<<'run imul_latency --events tsc'
    start_qemu "${usb_drive[@]}" -device "isa-serial,chardev=a,index=$2"
    tail -c +1 -f -s 0.02 --pid "$qemu_pid" "$work/a.out" | sed -u '0,/pmuboot: version/{//!d}; s/\x1b/^[/g' 1<>"$work/a.in" &
    assert_success "$1: the echo is reported" wait_for_output a 'serial port echoes'
    wait_for_output a 'pmuboot> '
    press_keys e x i t ret
    assert_success "$1: the keyboard still works" wait_until has_saved_records ' end ' 2
    stop_qemu
    read_log "$work/a.out"
    assert_equal "$1: no echoed line runs as a command" 'count("error")' 0
}
has_saved_records() { [ "$(read_usb_file pmuboot-0001.log | grep -c "$1")" -ge "$2" ]; }
test_echo "firmware's terminal" 0
test_echo "COM3" 2

start_u_boot -drive "format=raw,file=$usb_image,if=virtio" "${com1[@]}" -device VGA
wait_for_output a 'pmuboot> '
assert_success "U-Boot: the prompt reads the serial port" enter_command 'run add_latency --events tsc\r'
wait_for_output a 'pmuboot> ' 2
assert_consecutive_records "U-Boot: each record is sent once" "$work/a.out"
render_terminal a
assert_value "U-Boot: the terminal shows a row once" "$(count_rows '^imul_latency  ')" -eq 1
assert_value "U-Boot: the terminal shows the prompt once" "$(count_rows 'pmuboot> .*add_latency')" -eq 1
assert_value "U-Boot: the terminal shows no part of a record" "$(count_rows 'PB1:|\*[0-9a-f]{8}')" -eq 0
