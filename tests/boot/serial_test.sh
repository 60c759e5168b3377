#!/usr/bin/env bash
# Which serial port gets the log. The firmware has its console on COM1 wherever there is one.
source tests/boot/qemu_lib.sh

# create_spcr SPACE ACCESS_SIZE ADDRESS: writes an SPCR table, and prints the argument of QEMU's -acpitable.
create_spcr() {
    { printf '00000000 %02x0800%02x %s' "$1" "$2" "$(printf %016x "$3" | fold -w 2 | tac | tr -d '\n')" &&
        printf '000000000000 07 %042d' 0; } | tr -d ' ' | sed 's/../\\x&/g' | xargs -0 printf %b >"$work/spcr"
    echo "sig=SPCR,rev=2,data=$work/spcr"
}

# embed_plan <PLAN
embed_plan() { tee "$work/plan" | "$build/pmuboot" image --plan - -o "$work/pmuboot.efi"; }

# shellcheck disable=SC2054
com2=(-device isa-serial,chardev=b,index=1)

embed_plan <<<$'run imul_latency --events tsc\npoweroff'
start_qemu -kernel "$work/pmuboot.efi" "${com1[@]}" "${com2[@]}" -acpitable "$(create_spcr 1 1 0x2f8)"
assert_qemu_exits "SPCR names COM2"
read_log "$work/b.out"
assert_equal "the port is taken from SPCR" 'machine | [.serial, .serial_source]' '["io:0x2f8", "spcr"]'
assert_present "COM2 receives the result" 'value("imul_latency"; "tsc")'
assert_consecutive_records "COM2 receives each record once" "$work/b.out"
assert_value "COM1 receives no record" "$(extract_record_lines "$work/a.out")" = ''

# QEMU has no memory-mapped UART for a PC. The registers of its test device serve as one once the line status is set
# to "transmitter empty". Writes to the data register are read from QEMU's trace.
embed_plan <<'END'
run --code 480fafc0 --name first --events tsc
serial mmio32:0xff000000
serial mmio:0x100000
serial mmio:0x7fff00000000
serial com4
serial pci
run --code 480fafc0 --name second --events tsc
serial firmware
run --code 480fafc0 --name third --events tsc
serial off
run --code 480fafc0 --name fourth --events tsc
poweroff
END
start_qemu -kernel "$work/pmuboot.efi" "${com1[@]}" -device pci-serial,chardev=b -acpitable "$(create_spcr 1 1 0x3f8)" \
    -device pc-testdev -device loader,addr=0xff000014,data=0x60,data-len=1 -trace memory_region_ops_write -D "$work/trace"
assert_qemu_exits "a plan switches between ports"
sed -n 's/.* addr 0xff000000 value 0x\([0-9a-f]*\) size 4 .*/\\x\1/p' "$work/trace" | tr -d '\n' >"$work/escaped"
printf %b "$(<"$work/escaped")" >"$work/memory.out"
cat "$work"/{memory,b,a}.out >"$work/all"
list_kernels() { grep -ao ' result kernel=[a-z]*' "$work/$1.out" | cut -d= -f2 | xargs; }
assert_file_matches "the first serial command overrides SPCR from the start of the log" \
    "$work/memory.out" '^PB1:.*:1 machine .*serial=mmio32:0xff000000 '
assert_value "the memory-mapped UART receives its part of the log" "$(list_kernels memory)" = first
assert_value "the PCI port and the firmware's driver receive their parts" \
    "$({ list_kernels b && list_kernels a; } | xargs)" = "second third"
assert_consecutive_records "no record is lost or repeated at a switch" "$work/all"
read_log "$work/all"
assert_error "RAM is rejected as a UART" 'mmio:0x100000' 'no UART'
assert_error "unmapped memory is rejected as a UART" 'mmio:0x7fff00000000' 'no UART'
assert_error "an absent port is an error" com4 COM4
