#!/usr/bin/env bash
# The image explains each option that only the Linux command has.
source tests/boot/qemu_lib.sh

pmuboot help run
grep -oE '^ +(-[a-z], )?--[a-z-]+' "$work/out" | grep -oE -- '--[a-z-]+' | sort -u >"$work/options"
create_usb_image
{ sed 's/.*/run & x x=/' "$work/options" && printf '%s\n' 'run --on sim' 'report a.log' poweroff; } >"$work/plan"
write_usb_file pmuboot.plan <"$work/plan"
start_qemu "${usb_drive[@]}" "${com1[@]}"
assert_qemu_exits "the plan completes"
read_log "$work/a.out"
assert_error "--asm needs the Linux command's compiler" '--asm x' '^--asm needs the Linux command, which compiles sources'
assert_error "--on belongs to the Linux command" '--on sim' '^--on works only in the Linux command'
assert_error "report belongs to the Linux command" 'report a.log' 'works only in the Linux command'
assert_all "no option of the Linux command is unknown to the image" 'records("error")[].message' 'test("has no option") | not'
