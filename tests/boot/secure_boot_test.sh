#!/usr/bin/env bash
# A signed image runs the code that was signed with it, and no other. Debian's test firmware trusts a published key.
source tests/boot/qemu_lib.sh

flash=(OVMF_CODE_4M.snakeoil.fd OVMF_VARS_4M.snakeoil.fd)
# shellcheck disable=SC2054
smm=(-machine smm=on -global driver=cfi.pflash01,property=secure,value=on)
certificate=/usr/share/ovmf/PkKek-1-snakeoil.pem
openssl pkey -in "${certificate%.pem}.key" -passin pass:snakeoil -out "$work/db.key"
sign_image() { sbsign --key "$work/db.key" --cert "$certificate" --output "$work/signed.efi" "$1" 2>"$work/err"; }
secure_boot_errors='records("error") | map(select(.message | test("Secure Boot"))) | length'
kernel_names='records("result") | map(.kernel) | unique'

print_imul_kernel >"$work/imul.bin"
printf 'run --code 480fafc0 --name inline --events tsc\nrun --file imul.bin --name packed --events tsc\n' >"$work/test.plan"
pmuboot image --plan "$work/test.plan" -o "$work/test.efi"
sign_image "$work/test.efi"
assert_value "sbsign has no warning for the image" "$(grep -ci warning "$work/err")" -eq 0
assert_success "the signature is valid" sbverify --cert "$certificate" "$work/signed.efi"
LC_ALL=C sed 's/--name inline/--name inlinf/' "$work/signed.efi" >"$work/changed.efi"
sbverify --cert "$certificate" "$work/changed.efi" >"$work/out" 2>"$work/err"
assert_value "the signature covers the plan" $? -ne 0

create_usb_image
write_usb_file EFI/BOOT/BOOTX64.EFI <"$work/signed.efi"
echo 'run --code 480fafc0 --name usb --events tsc' | write_usb_file pmuboot.plan
printf '\017\013' | write_usb_file imul.bin # ud2
start_qemu "${smm[@]}" "${usb_drive[@]}" "${com1[@]}"
wait_for_output a 'pmuboot> '
enter_command 'run --code 480fafc0 --name typed --events tsc\r'
enter_command 'run --file imul.bin --name typed --events tsc\r'
enter_command 'msr 0x1a4 0xf\r'
enter_command 'run imul_latency --msr 0x1a4=0xf --events tsc\r'
enter_command 'serial io:0x2f8\r'
enter_command 'run add_throughput --events tsc\r'
stop_qemu
read_log "$work/a.out"
assert_equal "Secure Boot is detected" machine.secure_boot true
assert_equal "the embedded kernels run, and not the USB drive's plan or its file of the same name" \
    "$kernel_names" '["add_throughput", "inline", "packed"]'
assert_equal "the prompt rejects code, MSR writes and port addresses" "$secure_boot_errors" 5

start_qemu "${smm[@]}" "${com1[@]}" -kernel "$work/signed.efi" \
    -append 'run --code 480fafc0 --events tsc; run --file imul.bin --events tsc; run imul_latency --events tsc; poweroff'
assert_qemu_exits "load options run"
read_log "$work/a.out"
assert_equal "code in load options is rejected" "$secure_boot_errors" 2
assert_equal "only the built-in kernel of the load options runs" "$kernel_names" '["imul_latency"]'

write_usb_file EFI/BOOT/grubx64.efi <"$work/signed.efi"
sign_image /usr/lib/shim/shimx64.efi
write_usb_file EFI/BOOT/BOOTX64.EFI <"$work/signed.efi"
start_qemu "${smm[@]}" "${usb_drive[@]}" "${com1[@]}"
wait_for_output a 'pmuboot> |Security Violation'
stop_qemu
read_log "$work/a.out"
assert_equal "shim: Secure Boot is detected" machine.secure_boot true
assert_equal "shim: the signed image runs its embedded plan" "$kernel_names" '["inline", "packed"]'

sign_image "$build/pmuboot.efi"
write_usb_file EFI/BOOT/BOOTX64.EFI <"$work/signed.efi"
printf 'run --code 480fafc0 --events tsc\nrun --file imul.bin --events tsc\nrun imul_latency --events tsc\npoweroff\n' | write_usb_file pmuboot.plan
start_qemu "${smm[@]}" "${usb_drive[@]}" "${com1[@]}"
assert_qemu_exits "with no plan inside, the USB drive's plan runs"
read_log "$work/a.out"
assert_equal "code in an unsigned plan is rejected" "$secure_boot_errors" 2
assert_equal "only the built-in kernel of an unsigned plan runs" "$kernel_names" '["imul_latency"]'
