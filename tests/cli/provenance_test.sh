#!/usr/bin/env bash
# The compiler of a kernel in the log, and what `compare` names.
source tests/lib.sh
source tests/cli/log_lib.sh

echo 'int main(void) { return 0; }' >"$work/main.c"
cp tests/data/kernels/version1.pbk "$work"
run_plan --on host <<'PLAN'
run --file main.c --cc 'gcc -m64' --cflags '-O1 "-DTEXT=a b"' --samples 1 --events tsc
run --asm nop --samples 1 --events tsc --node 0
run --file version1.pbk --name stored --samples 1 --events tsc
run --code 90 --node 1023
PLAN
assert_equal "the C compiler has its version" 'records("start")[0].compiler' "\"$(gcc --version | head -n 1)\""
assert_matches "the flags are those of the command" 'records("start")[0].flags' "^-m64 -O2 .* -O1 '-DTEXT=a b' -fPIE [^/]*$"
assert_equal "the assembler has its version" 'records("start")[1].compiler' "\"$(nasm -v)\""
assert_present "a kernel file without a compiler runs" 'value("stored"; "tsc")'
assert_equal "its compiler is absent" 'records("start")[2].compiler' null
assert_equal "a result on the host has its node" 'results("asm")[0].node' 0
assert_error "an unknown node is an error on the host" "--node 1023" 'no NUMA node 1023'
assert_matches "the host's date is in UTC" machine.date '^2...-..-..T..:..:..Z$'

# write_log BOARD DATE COMPILER FLAGS NODE
write_log() {
    frame_records PB1:00000a <<RECORDS
machine cpu=Test pmu=hardware bios=same board=$1 date=$2
start kernel=a compiler=$3 flags=-O2
result kernel=a event=loads value=1 node=$5
start kernel=b compiler=$3 flags=-O2
start kernel=b compiler=$3 flags=$4
end
RECORDS
}
write_log A 2030-01-01T00:00:00 gcc-16 -O2 0 >"$work/old.log"
write_log B 2031-01-01T00:00:00 gcc-17 -O3 1 >"$work/new.log"
pmuboot compare "$work/old.log" "$work/new.log" --format json
assert_equal "compare names each difference once" 'records("mismatch") | map([.field, .old, .new])' \
    '[["node", "0", "1"], ["board", "A", "B"], ["compiler", "gcc-16", "gcc-17"], ["flags", "-O2", "-O2; -O3"]]'
assert_equal "compare names the kernels" 'records("mismatch")[2:] | map(.message)' '["in the build of a, b", "in the build of b"]'
assert_equal "compare gives both dates" 'records("machine") | map(.date[:4])' '["2030", "2031"]'
