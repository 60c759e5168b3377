#!/usr/bin/env bash
# A run that a signal stops still writes its results, and two runs cannot share a --log file.
source tests/lib.sh
cp tests/data/logs/version1.log "$work/stored.log"
cd "$work" || exit

wait_until() { for _ in $(seq 1200); do "$@" && return; sleep 0.05; done && false; }

# The mock of QEMU prints the stored log up to its first result, and then hangs.
printf '#!/bin/sh\nsed "/ result /q" "%s/stored.log"\nexec sleep 600\n' "$work" >qemu
chmod +x qemu
printf '%s\n' 'run counted_loop --events tsc --samples 5' "run --asm 'jmp \$' --timeout 600000" >hang.plan

# start_run BACKEND FORMAT: returns once the first result is in run.log. The run leads a process group.
start_run() {
    rm -f run.log
    PMUBOOT_QEMU=$work/qemu setsid env --default-signal "$build/pmuboot" --plan hang.plan --on "$1" --format "$2" \
        --log run.log >out 2>err &
    run_pid=$!
    wait_until grep -qs ' result ' run.log
}

# stop_run SIGNAL: signals the process and then its group, as timeout(1) does.
stop_run() {
    kill -s "$1" "$run_pid"
    kill -s "$1" -- "-$run_pid"
    wait "$run_pid"
    status=$?
} 2>/dev/null

for backend in sim host; do
    for case in TERM:csv HUP:junit TERM:html HUP:tap TERM:json HUP:table; do
        signal=${case%:*} format=${case#*:}
        start_run "$backend" "$format"
        stop_run "$signal"
        assert_status "$backend, $format: SIG$signal is the exit status" $((128 + $(kill -l "$signal")))
        assert_stdout_matches "$backend, $format: the result is written" ticks
        assert_stdout_matches "$backend, $format: the signal is named" "stopped by SIG$signal"
        [ "$format" != junit ] || assert_success "$backend: the XML is complete" xmllint --noout out
    done
done

mkfifo stream
for signal in TERM HUP; do
    env --default-signal "$build/pmuboot" report - --format csv <stream >out 2>err &
    exec 3>stream
    # The padding exceeds the pipe's capacity, so the records have been read when the write returns.
    { sed '/ result /q' stored.log && yes padding | head -c 300K; } >&3
    kill -s "$signal" $!
    wait $!
    assert_value "report -: SIG$signal gives the status of an incomplete log" $? -eq 3
    assert_stdout_matches "report -: SIG$signal writes the result" '^result,.*counted_loop'
    exec 3>&-
done

start_run sim json
cp run.log before.log
ln -s run.log alias.log
for path in run.log alias.log; do
    pmuboot info --on host --log "$path"
    assert_status "a second run with --log $path is rejected" 2
    assert_stderr_matches "the error names $path" "'$path' is in use"
done
assert_success "the first run's log is unchanged" cmp before.log run.log
stop_run KILL
wait_until flock --nonblock run.log true
pmuboot info --on host --log run.log
assert_status "a killed run leaves no lock" 0
