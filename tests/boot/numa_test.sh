#!/usr/bin/env bash
# NUMA allocation, checked with QEMU's own address translation, and the provenance in the machine record.
# shellcheck disable=SC2054 # Commas belong to QEMU.
source tests/boot/qemu_lib.sh

# Writes a line to the UART at 0x3e8, and waits for a byte from it.
handshake='mov edx, 0x3e8; mov al, 10; out dx, al; mov dl, 0xed; poll: in al, dx; test al, 1; jz poll; mov dl, 0xe8; in al, dx'
options="--memory 4m --asm nop --asm-init-once '$handshake' --samples 1 --timeout 100000"
cat >"$work/plan" <<PLAN
run --name local --cpu 0,1 $options
run --name remote --cpu 1 --node 0 $options
run --name absent --node 3 --code 90
run --name memoryless --node 2 --code 90
run --name full --node 0 --code 90 --memory 150m
run --name fits --node 1 --code 90 --memory 150m --samples 1
run --name cpu_without_memory --cpu 2 --code 90 --samples 1
run load_latency_by_size --cpu 1
freq --cpu 0,1 --load load_latency --interval 10
info
poweroff
PLAN
"$build/pmuboot" image --plan "$work/plan" -o "$work/plan.efi"
start_qemu -plugin "$build/pmuboot-sim.so" -kernel "$work/plan.efi" "${com1[@]}" -device isa-serial,chardev=b,index=2 -m 448M -smp 3,sockets=3 \
    -object memory-backend-ram,id=low,size=128M -object memory-backend-ram,id=high,size=320M \
    -numa node,cpus=0,memdev=low -numa node,cpus=1,memdev=high -numa node,cpus=2 -rtc base=2031-02-03T04:00:00 \
    -smbios type=0,vendor=Vendor,version=1.2,date=05/06/2030 \
    -smbios 'type=1,manufacturer=Maker,product= Server 9 ,serial=SECRET,uuid=5ec2e700-0000-4000-8000-000000000000' \
    -smbios type=2,manufacturer=Boards,product=B1,serial=SECRET,asset=SECRET

stop_count=0 translation_count=0
# assert_nodes NAME CPU NODE: at the next handshake, the code, the buffer and a scratch area are on NODE.
assert_nodes() {
    local register address
    wait_for_output b '^' $((++stop_count))
    send_input monitor "cpu $2\ninfo registers\n"
    wait_for_output monitor '^EFER=' $stop_count
    for register in RIP R14 RDI; do
        address=$(grep -aoE "$register=[0-9a-f]{16}" "$work/monitor.out" | tail -n 1)
        send_input monitor "gva2gpa 0x${address#*=}\n"
        wait_for_output monitor '^gpa: 0x[0-9a-f]+.$' $((++translation_count))
        address=$(grep -aoE 'gpa: 0x[0-9a-f]+' "$work/monitor.out" | tail -n 1)
        assert_value "$1: $register points into node $3" $((${address#gpa: } >= 128 << 20)) -eq "$3"
    done
    send_input b x
}
assert_nodes "CPU 0" 0 0
assert_nodes "CPU 1, in the same command" 1 1
assert_nodes "CPU 1 with --node 0" 1 0
assert_qemu_exits "the plan ends"
read_log "$work/a.out"

assert_equal "results have the node of their core" 'results("local") | map([.cpu, .node]) | unique' '[[0, 0], [1, 1]]'
assert_all "results have the node of --node" 'results("remote")[]' '.node == 0'
assert_all "points have the node" 'records("point")[]' '.node == 1'
assert_all "points have the CPU" 'records("point")[]' '.cpu == 1'
assert_all "memory of another node is marked remote" 'results("remote")[]' .remote
assert_all "memory of the core's node is not" 'results("local")[]' '.remote == null'
assert_error "an unknown node is an error" "--node 3" 'no NUMA node 3: this machine has 3'
assert_error "a node without memory is an error" "--node 2" 'node 2 has no memory'
assert_error "a full node is an error" full 'not enough memory on NUMA node 0'
assert_all "the same size fits on the larger node" 'results("fits")[]' '.node == 1'
assert_equal "there are no other errors" 'count("error")' 3
assert_all "a core without memory gives results without a node" 'results("cpu_without_memory")[]' '.node == null'
assert_matches "a note says that its memory can be remote" 'records("note")[].message' 'CPU 2 can be remote'
assert_equal "a load runs on both nodes" 'records("freq") | map(.cpu | numbers)' '[0, 1]'
assert_equal "info gives the node of each CPU" 'records("core") | map(.node)' '[0, 1, 2]'

assert_equal "the BIOS is recorded" machine.bios '"Vendor 1.2 05/06/2030"'
assert_equal "the system is recorded" machine.system '"Maker Server 9"'
assert_equal "the board is recorded" machine.board '"Boards B1"'
assert_matches "the date is that of the RTC" machine.date '^2031-02-03T04:..:..$'
assert_value "no serial number, asset tag or UUID is logged" "$(grep -aciE 'SECRET|5ec2e700' "$work/a.out")" -eq 0
