#!/usr/bin/env bash
# Firmware with blocking or absent MP Services, firmware with real SMIs, and the release of cores to the firmware.
source tests/boot/qemu_lib.sh

simulator=(-plugin "$build/pmuboot-sim.so")
create_usb_image
tee "$work/plan" <<'PLAN' | write_usb_file pmuboot.plan
run counted_loop --events instructions --cpu all
run counted_loop --cpu 1 --sibling imul_latency
run --name hang --code ebfe --cpu 1 --timeout 50
freq --interval 20 --cpu all --load imul_latency
poweroff
PLAN
for mp_mode in blocking absent; do
    start_qemu "${simulator[@]}" -smp 4,threads=2 "${usb_drive[@]/bootindex=0/bootindex=1}" "${com1[@]}" \
        -kernel "$build/firmware_shim.efi" -append $mp_mode
    assert_qemu_exits "MP Services $mp_mode: the plan ends"
    read_log "$work/a.out"
    if [ $mp_mode = blocking ]; then
        assert_equal "every core counts, and the sibling of the spinning boot core is busy" \
            'records("result") | map([.value, .sibling])' \
            '[[31, "unknown"], [31, "busy"], [31, "unknown"], [31, "unknown"]]'
        assert_error "--sibling is rejected without concurrent cores" --sibling 'one core at a time'
        assert_error "a hang on another core times out" hang 'past --timeout'
        assert_equal "freq measures the cores sequentially" 'count("freq")' 5
    else
        assert_equal "without MP Services, the boot core counts" \
            'records("result") | map([.value, .sibling])' '[[31, "unknown"]]'
        assert_error "without MP Services, another core is an error" --sibling 'no CPU 1'
    fi
done

# The first line's write to the APM port shows the simulator that this firmware handles SMIs.
flash=(OVMF_CODE_4M.secboot.fd OVMF_VARS_4M.fd)
write_usb_file pmuboot.plan <<'PLAN'
run --code b000e6b2ebfe --timeout 20
run counted_loop --events instructions --unroll 500 --samples 60
noise --duration 1000
poweroff
PLAN
start_qemu -plugin "$build/pmuboot-sim.so,smi-every=400000,stats=$work/stats" -machine smm=on \
    -global driver=cfi.pflash01,property=secure,value=on "${usb_drive[@]}" "${com1[@]}"
assert_qemu_exits "OVMF's SMM build runs the plan"
read_log "$work/a.out"
assert_number "samples with a real SMI are discarded" 'records("result")[0].discarded' '>' 0
assert_equal "the remaining samples are exact" 'records("result")[0] | [.min, .max]' '[31, 31]'
assert_number "noise counts SMIs" 'records("noise")[0].smis' '>' 0
assert_number "noise finds a gap for each SMI" 'records("noise")[0].gaps' '>=' 'records("noise")[0].smis'
assert_number "noise times the longest SMI" 'records("noise")[0].longest_smi_us' '>' 0

flash=(OVMF_CODE_4M.fd OVMF_VARS_4M.fd)
install_uefi_shell
for _ in 1 2; do echo 'fs0:\pmuboot.efi run counted_loop --events instructions --cpu all'; done | write_usb_file startup.nsh
start_qemu "${simulator[@]}" -smp 3 "${usb_drive[@]}" "${com1[@]}"
wait_for_output a 'startup.nsh.* any other key' && send_input a ' '
assert_success "a second start finds the cores free again" wait_for_output a ' end results=3 errors=0' 2
stop_qemu
