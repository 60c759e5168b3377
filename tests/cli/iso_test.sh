#!/usr/bin/env bash
# `pmuboot image -o NAME.iso` and --sector-size, checked with standard disk tools.
source tests/lib.sh
PATH=$PATH:/usr/sbin:/sbin

long_name="a=b $(printf 'k%.0s' {1..90}).bin"
printf '\x90' >"$work/$long_name"
echo "run --file '$long_name'" >"$work/test.plan"
iso=$work/cd.IsO
pmuboot image --plan "$work/test.plan" -o "$iso"
assert_status "the extension can have any letter case" 0
assert_value "nothing is printed" "$(cat "$work/out" "$work/err")" = ''
xorriso -osirrox on -indev "$iso" -report_el_torito plain -extract / "$work/tree" >"$work/out" 2>"$work/err"
chmod -R u+w "$work/tree"
assert_stdout_matches "the UEFI boot entry states its size" 'boot img : +2 +UEFI +y +none +0x0000 +0x00 +[1-9][0-9]{3} '
assert_success "the ISO 9660 tree has the application" cmp "$build/pmuboot.efi" "$work/tree/EFI/BOOT/BOOTX64.EFI"
assert_success "the ISO 9660 tree has the plan's file" cmp "$work/$long_name" "$work/tree/$long_name"
assert_success "fsck finds no error in the CD's boot image" fsck.vfat -n "$work/tree/EFI/BOOT/CDBOOT.IMG"
assert_file_matches "sgdisk finds no error" <(sgdisk --verify "$iso") 'No problems found'

sleep 2 # The resolution of FAT's time stamps.
mkdir "$work/x=y"
(umask 077 && TMPDIR=$work/x=y TZ=Asia/Tokyo SOURCE_DATE_EPOCH=5 LC_ALL=C.UTF-8 pmuboot image --plan "$work/test.plan" -o "$work/again.iso")
assert_success "another time, zone, umask and locale give the same bytes" cmp "$iso" "$work/again.iso"

mkdir "$work/bin"
ln -s "$(command -v mformat)" "$(command -v mcopy)" "$work/bin"
PATH=$work/bin pmuboot image -o "$iso"
assert_stderr_matches "a missing xorriso names its package" 'install the package xorriso'
assert_success "a failed command keeps the old ISO" cmp "$iso" "$work/again.iso"

pmuboot image --sector-size 4096 -o "$work/4kn.img"
dd if="$work/4kn.img" of="$work/volume" bs=1M skip=1 count=64 status=none
fsck.vfat -nv "$work/volume" >"$work/out"
assert_value "4Kn: fsck finds no error" $? -eq 0
assert_stdout_matches "4Kn: the volume has the disk's sector size" '4096 bytes per logical sector'
assert_rejected "a sector size of 1000" '512.*2048.*4096' image --sector-size 1000 -o "$work/x.img"
assert_rejected "a sector size for an application" 'applies to a disk image' image --sector-size 4096 -o "$work/x.efi"
