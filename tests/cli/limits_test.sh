#!/usr/bin/env bash
# Input past a stated limit is rejected before any boot, in 256 MiB of address space and one second of CPU time.
source tests/lib.sh
truncate -s 4G "$work/huge"{,.bin,.asm,.c}
head -c 70000 /dev/zero | tr '\0' x | sed 's/^/run /' >"$work/long.plan"

# assert_limit PATTERN ARGUMENT...
assert_limit() {
    local pattern=$1
    shift
    local name=${*//$work\//}
    (ulimit -v 262144 -t 1 && PMUBOOT_QEMU=/bin/false exec "$build/pmuboot" "$@") >"$work/out" 2>"$work/err"
    echo $? >"$work/status"
    assert_file_matches "${name:0:70}: the exit status is 1 or 2" "$work/status" '^[12]$'
    assert_file_matches "${name:0:70}: the error names the limit" <(cat "$work/err" "$work/out") "$pattern"
}
assert_limit '1 MiB' --plan "$work/huge"
assert_limit '64 KiB' image --plan "$work/long.plan" -o "$work/x.efi"
assert_limit '64 MiB' run --file "$work/huge.bin"
assert_limit '16 MiB' run --file "$work/huge.asm"
assert_limit '16 MiB' run --file "$work/huge.c"
assert_limit '16 MiB' run --asm 'times 4000000000 nop'
assert_limit '16 MiB' nanobench -asm '4000000000*|nop|'
assert_limit '256 MiB' run --code 9090 --unroll 200000000
assert_limit '4 MiB' run imul_latency --config "$work/huge"
assert_limit '64 KiB' selftest --expect "$work/huge"
assert_limit '16 MiB' events --cpuid "$work/huge"
assert_limit 100000 run imul_latency --samples 100001
assert_limit 4096 run imul_latency --on host --events "$(yes tsc | head -n 4097 | paste -sd,)"
