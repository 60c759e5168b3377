#!/usr/bin/env bash
# `pmuboot image`, checked with standard disk tools.
source tests/lib.sh
PATH=$PATH:/usr/sbin:/sbin

mkdir -p "$work/source/a" "$work/source/b"
printf '\x90' >"$work/source/a/k.bin"
printf '\x90\x90' >"$work/source/b/K.bin"
printf '\xf8' >"$work/source/ü: [x].bin"
printf '\xef\xbb\xbf# é\r\nRUN --file a/k.bin\r\n\r\nrun --file b/K.bin\r\nrun --asm "nop"\r\nrun --file a/k.bin\r\nrun --file "ü: [x].bin"\r\ninfo' \
    >"$work/source/test.plan"
volume=$work/usb.img@@1M
read_plan_line() { mtype -i "$volume" ::pmuboot.plan | sed -n "$1p"; }
read_file_of_line() { mtype -i "$volume" "::$(read_plan_line "$1" | sed "s/.*--file=//; s/'\$//")"; }

pmuboot image --plan "$work/source/test.plan" -o "$work/usb.img"
assert_status "a plan with files makes an image" 0
assert_file_matches "sgdisk finds no error" <(sgdisk --verify "$work/usb.img") 'No problems found'
assert_file_matches "the partition is basic data, at 1 MiB" <(sgdisk --print "$work/usb.img") '^ +1 +2048 .* 0700 '
dd if="$work/usb.img" of="$work/volume" bs=1M skip=1 count=64 status=none
fsck.vfat -nv "$work/volume" >"$work/out"
assert_value "fsck finds no error" $? -eq 0
assert_stdout_matches "the file system is FAT32" '32 bit entries'
assert_success "the image holds the application as built" cmp "$build/pmuboot.efi" <(mtype -i "$volume" ::EFI/BOOT/BOOTX64.EFI)
assert_value "lines keep their numbers" "$(read_plan_line 1)$(read_plan_line 3)$(read_plan_line 8)" = '# éinfo'
assert_value "a file keeps its name, and is packed once" \
    "$(read_plan_line 2)|$(read_plan_line 6)" = 'run --file=k.bin|run --file=k.bin'
assert_success "two files of one name stay distinct" cmp "$work/source/b/K.bin" <(read_file_of_line 4)
assert_success "a name that FAT cannot hold is replaced" cmp "$work/source/ü: [x].bin" <(read_file_of_line 7)
assert_value "assembly is compiled" "$(read_file_of_line 5 | wc -c)" -gt 0

sleep 2 # The resolution of FAT's time stamps.
(cd "$work/source" && umask 077 && TZ=Asia/Tokyo LC_ALL=C.UTF-8 pmuboot image --plan test.plan -o ../again.img)
assert_success "another time, zone and directory give the same bytes" cmp "$work/usb.img" "$work/again.img"

printf 'info\nrnu x\nrun --file absent.bin\n' >"$work/bad.plan"
pmuboot image --plan "$work/bad.plan" -o "$work/again.img"
assert_status "a bad plan gives 2" 2
assert_value "each invalid line is named" "$(grep -cE 'line (2: .*rnu|3: .*absent.bin)' "$work/err")" -eq 2
assert_success "a failed command keeps the old image" cmp "$work/usb.img" "$work/again.img"

for input in test.plan a/k.bin; do
    cp "$work/source/$input" "$work/before"
    pmuboot image --plan "$work/source/test.plan" -o "$work/source/$input"
    assert_status "-o with the input $input is a usage error" 2
    assert_success "-o does not overwrite the input $input" cmp "$work/before" "$work/source/$input"
done

pmuboot image --plan "$work/source/test.plan" -o "$work/one.EFI"
assert_value "a name that ends in .efi gives an application" "$(head -c 2 "$work/one.EFI")" = MZ
assert_value "the application contains the plan" "$(grep -ac 'run --file=k.bin' "$work/one.EFI")" -eq 2
