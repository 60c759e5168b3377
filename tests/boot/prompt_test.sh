#!/usr/bin/env bash
# The prompt on a serial port: one that the firmware's terminal reads, and one that the image reads itself.
source tests/boot/qemu_lib.sh

# test_prompt NAME
test_prompt() {
    assert_success "$1: the prompt follows the plan" wait_for_output a 'pmuboot> '
    enter_command 'onx\x7fe\r\n'
    enter_command 'wo\x1b[D\x1b[Dt\r'
    enter_command '\x1b[A\x1b[A\x08ce\n'
    enter_command 'junk\x03\r  \rrun imul_latency --events tsc\r'
    enter_command 'help\r'
    send_input a "run --code 90 --name long --events tsc --samples 10000 --loop 1000000 --timeout 600000\r"
    wait_for_output a 'start kernel=long'
    assert_success "$1: Esc stops a long command" enter_command '\x1b'
    enter_command 'run add_throughput --events tsc\r'
    read_log "$work/a.out"
    assert_equal "$1: lines are edited and recalled" \
        'records("error")[:3] | map(.message | split("\u0027")[1])' '["one", "two", "once"]'
    assert_matches "$1: Esc gives an error" 'records("error")[].message' '^stopped by the user$'
    assert_equal "$1: a stopped command has no result" 'results("long")' '[]'
    assert_present "$1: a command runs before the stop" 'value("imul_latency"; "tsc")'
    assert_present "$1: a command runs after the stop" 'value("add_throughput"; "tsc")'
    assert_file_matches "$1: help lists the commands" "$work/a.out" '^ *poweroff '
    assert_consecutive_records "$1: each record is sent once" "$work/a.out"
}

create_usb_image
write_usb_file pmuboot.plan </dev/null
start_qemu "${usb_drive[@]}" "${com1[@]}"
test_prompt "firmware's terminal"
send_input a 'exit\r'
assert_success "exit returns to the firmware" wait_for_output a 'BdsDxe: starting' 2
stop_qemu

start_qemu "${usb_drive[@]}" -device isa-serial,chardev=a,index=2 -action reboot=reset
test_prompt "COM3"
assert_equal "a port that the firmware does not know is found" \
    'machine | [.serial, .serial_source]' '["io:0x3e8", "legacy"]'
send_input a 'reboot\r'
assert_success "reboot starts another boot, with a log of its own" wait_for_output a " machine .*log=pmuboot-0003.log"
stop_qemu

# An idle guest's clock advances to its next timer. The firmware's watchdog would reset it after five minutes.
has_guest_minute_reached() {
    send_input monitor 'qom-get /machine rtc-time\n'
    grep -ao '"tm_min": [0-9]*' "$work/monitor.out" | awk -v min_minute="$1" '$2 >= min_minute { found = 1 } END { exit !found }'
}
start_qemu "${usb_drive[@]}" "${com1[@]}" -icount shift=0,sleep=off -rtc base=2030-01-01T00:00:00,clock=vm
assert_success "the machine waits at the prompt for over six minutes" wait_until has_guest_minute_reached 7
assert_success "the prompt accepts a command after the wait" enter_command 'info\r'
assert_consecutive_records "the machine did not reset during the wait" "$work/a.out"
