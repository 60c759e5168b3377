#!/usr/bin/env bash
# Two builds of the same source give the same bytes, and the archive works once its source is gone.
source tests/lib.sh

copy="$work/another directory"
mkdir "$copy"
cp -r Makefile README.md LICENSE bench boot docs examples lib pmu tests tools "$copy"
assert_success "a copy builds, in another directory, time zone and umask" \
    bash -c "umask 077 && TZ=Asia/Tokyo MAKEFLAGS= make -s -j2 -C '$copy' dist"
for product in pmuboot.efi pmuboot.img pmuboot.iso pmuboot pmuboot-sim.so; do
    assert_success "$product is the same" cmp "$build/$product" "$copy/build/$product"
done

tar -C "$work" -xf "$copy"/build/pmuboot-*.tar.gz
rm -rf "$copy"
assert_success "the archive has the ISO" cmp "$build/pmuboot.iso" "$work"/pmuboot-*/share/pmuboot/pmuboot.iso
cd / && build=$(echo "$work"/pmuboot-*/bin)
pmuboot run --asm 'nop; nop' --events instructions --on sim --format json
assert_equal "the archive runs without its source" 'value("asm"; "instructions")' 2
