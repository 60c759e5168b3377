#!/usr/bin/env bash
# `--on host` with two NUMA nodes: node 0 has the CPU, and node 1 has 256 MiB.
source tests/lib.sh

run_plan --on host <<'PLAN'
run --name local --code 90 --samples 1 --events tsc
run --name full --code 90 --node 1 --memory 300m --events tsc
PLAN
assert_equal "the default is the CPU's node" 'results("local")[0].node' 0
assert_error "a full node is an error" full 'not enough memory on NUMA node 1'
assert_matches "the system comes from sysfs" machine.system '^QEMU Standard PC'

# The mapping of the 20 MiB buffer has 5120 pages.
"$build/pmuboot" run --on host --code ebfe --node 1 --memory 20m --pages 4k --events tsc --timeout 100000 >/dev/null 2>&1 &
for _ in {1..100}; do
    grep -hs 'mapped=5120\|dirty=5120' /proc/[0-9]*/numa_maps >"$work/mapping"
    [ ! -s "$work/mapping" ] || break
    sleep 0.3
done
kill $!
assert_file_matches "Linux has every page of the buffer on the node of --node" "$work/mapping" 'bind:1 .* N1=5120 '
