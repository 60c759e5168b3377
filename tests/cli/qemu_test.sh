#!/usr/bin/env bash
# How the Linux command starts, monitors and stops QEMU. A script mocks QEMU, so nothing boots.
source tests/lib.sh

export TMPDIR=$work/tmp PMUBOOT_QEMU=$work/qemu MOCK_DIRECTORY=$work
mkdir "$TMPDIR"
cat >"$PMUBOOT_QEMU" <<'END'
#!/usr/bin/env bash
echo $$ >"$MOCK_DIRECTORY/pid"
printf '%s\n' "$@" >"$MOCK_DIRECTORY/arguments"
# A gzip stream ends in the CRC-32 of its contents.
print_record() {
    local line="PB1:00abcd:$((++sequence)) $*"
    printf '%s *%s\r\n' "$line" "$(printf %s "$line" | gzip | tail -c 8 | od -An -tx4 -N4 | tr -d ' ')"
}
print_machine() { printf '\033[2Jfirmware output\r\n\033[1;1H' && print_record machine cpu=Test "pmu=${1:-simulated}" general_counters=4 fixed_counters=3; }
print_result() { print_record result kernel=k event=instructions value=31; }
print_end() { print_record end "results=${1:-0}" errors=0 passed=0 failed=0 skipped=0; }
hang() { exec sleep 600; }
. "$MOCK_DIRECTORY/script"
END
chmod +x "$PMUBOOT_QEMU"

# mock_qemu SCRIPT
mock_qemu() { echo "$1" >"$work/script" && rm -f "$work/pid"; }
has_qemu_exited() { ! grep -qs '^State:.[^Z]' "/proc/$(cat "$work/pid")/status"; }
wait_until() { for _ in $(seq 600); do "$@" && return; sleep 0.05; done && false; }

# assert_qemu_argument NAME ARGUMENT
assert_qemu_argument() { assert_success "$1" grep -xF -- "$2" "$work/arguments"; }

# assert_cleaned_up NAME
assert_cleaned_up() {
    assert_success "$1: QEMU has exited" has_qemu_exited
    assert_value "$1: no temporary file is left" "$(ls -A "$TMPDIR")" = ''
}

mock_qemu 'print_machine; print_result; print_end 1; hang'
run_plan --on sim <<<info
assert_status "a plan that reaches its end gives 0" 0
assert_cleaned_up "after the end record"
assert_success "the log holds only records" test "$(grep -c '^PB1:' "$work/log")" -eq "$(wc -l <"$work/log")"

printf 'info\n\nfrobnicate\ninfo --on tcg\nrun --file absent.bin\nrun --name bad_assembly --asm "not an instruction"\nreport x\n' >"$work/bad.plan"
run_plan --on sim <"$work/bad.plan"
assert_status "bad lines give 1" 1
assert_equal "the machine record precedes the errors" '.[0].type' '"machine"'
assert_equal "the valid lines run" 'value("k"; "instructions")' 31
assert_equal "each error has its line number" 'records("error") | map(.line)' '[3, 4, 5, 6, 7]'
assert_error "an unknown command is an error" frobnicate frobnicate
assert_error "--on in a plan is an error" 'info --on' --on
assert_error "a missing file is an error" absent.bin absent.bin
assert_error "invalid assembly is an error" bad_assembly .
assert_error "a command of the Linux side in a plan is an error" report report
assert_equal "the end record counts the errors" '.[-1].errors' 5
mv "$work/out" "$work/live"
pmuboot report "$work/log" --format json
assert_status "the saved log gives the same status" 1
assert_success "the saved log gives the same records" cmp "$work/out" "$work/live"

mock_qemu 'print_machine; ((sequence++)); print_result; print_end 2; hang'
run_plan --on sim <"$work/bad.plan"
assert_status "a lost record stays a gap when errors are inserted" 3

mock_qemu 'print_machine; print_record start kernel=spin cpu=0; while echo output; do sleep 0.1; done'
run_plan --on sim --patience 1500 <<<info
assert_status "a guest that logs nothing is stopped with 3" 3
assert_error "the error names the hung kernel" spin hung
assert_cleaned_up "after a hang"

mock_qemu 'print_machine; for _ in {1..20}; do sleep 0.2; print_record progress; done; print_end; hang'
run_plan --on sim --patience 3000 <<<info
assert_status "a guest that keeps logging may run for longer than --patience" 0

mock_qemu 'print_machine; print_result'
run_plan --on sim <<<info
assert_status "a reset before the end gives 3" 3
assert_equal "a reset keeps the earlier results" 'value("k"; "instructions")' 31
assert_equal "a reset adds no end record" 'count("end")' 0

mock_qemu 'echo "!!!! X64 Exception Type - 0E(#PF - Page-Fault)"; hang'
pmuboot info --on tcg
assert_stderr_matches "a crash in the firmware is reported at once" 'crashed.*#PF'

mock_qemu 'echo "KVM internal error. Suberror: 1" >&2; hang'
pmuboot info --on tcg
assert_status "a KVM error that leaves QEMU alive gives 3" 3
assert_stderr_matches "the KVM error is reported" 'KVM cannot run a guest'

if [ -r /dev/kvm ] && [ -w /dev/kvm ]; then
    mock_qemu 'print_machine none; print_end; hang'
    run_plan --on kvm <<<info
    assert_qemu_argument "--on kvm passes the PMU through" host,pmu=on
    assert_equal "a KVM guest without counters has no PMU" machine.pmu '"none"'
    assert_equal "a note explains the missing counters" 'count("note")' 1
else
    pmuboot info --on kvm
    assert_status "--on kvm does not fall back without /dev/kvm" 3
    assert_value "the error names /dev/kvm" "$(grep -c /dev/kvm "$work/err")" -eq 1
fi

mock_qemu 'print_machine; print_end; hang'
special_directory="$work/a, b's \"c\""
mkdir "$special_directory" && echo dump >"$special_directory/x,y=z.cpuid"
pmuboot --on sim --cpuid "$special_directory/x,y=z.cpuid" info --cores 3 --guest-memory 128m --qemu-arg -d --qemu-arg 'a b'
assert_success "a comma in a path is escaped" grep -qF -- ",cpuid=$work/a,, b's \"c\"/x,,y=z.cpuid" "$work/arguments"
assert_qemu_argument "--cores reaches QEMU" 3
assert_qemu_argument "--guest-memory reaches QEMU" 128M
assert_qemu_argument "--qemu-arg reaches QEMU" 'a b'

for signal in INT TERM HUP KILL; do
    mock_qemu 'print_machine; hang'
    env --default-signal "$build/pmuboot" run --asm nop --on sim >"$work/out" 2>&1 &
    wait_until test -s "$work/pid"
    kill -s "$signal" $!
    wait $! 2>/dev/null
    if [ "$signal" = KILL ]; then
        assert_success "QEMU does not outlive SIGKILL" wait_until has_qemu_exited
    else
        assert_cleaned_up "after SIG$signal"
    fi
done

mock_qemu 'print_machine; print_result; hang'
env --default-signal "$build/pmuboot" info --on sim --format csv --log "$work/stopped" >"$work/out" 2>&1 &
wait_until grep -qs result "$work/stopped"
kill -s INT $!
wait $!
assert_value "Ctrl-C gives the exit status 130" $? -eq 130
assert_value "Ctrl-C keeps the results so far" "$(grep -c ^result "$work/out")" -eq 1
assert_value "Ctrl-C is logged as an error" "$(grep -c '^error.*Ctrl-C' "$work/out")" -eq 1

cp "$work/stopped" "$work/earlier"
mock_qemu 'exit 1'
pmuboot info --on sim --log "$work/earlier"
assert_success "a run that never starts leaves the earlier log" cmp "$work/stopped" "$work/earlier"
mock_qemu 'print_machine; print_end; hang'
pmuboot info --on sim --log "$work/earlier"
assert_value "a run that starts replaces the log" "$(wc -l <"$work/earlier")" -eq 2

pmuboot run imul_latency --events instructions, branches --on sim
assert_stderr_matches "a space after a comma is no kernel's name" 'leave out the space'
run_plan --on sim <<<$'run\xc2\xa0imul_latency \xc2\xa0--events tsc'
assert_status "a no-break space is a space" 0

mock_qemu 'print_machine; print_end; hang'
# assert_rejected_before_boot PATTERN ARGUMENT...
assert_rejected_before_boot() {
    pmuboot "${@:2}"
    assert_status "rejected: $1: the exit status is 2" 2
    assert_stderr_matches "rejected: $1: the error gives the cause" "$1"
    assert_success "rejected: $1: QEMU does not start" test ! -e "$work/pid"
}
assert_rejected_before_boot rnu rnu imul_latency
assert_rejected_before_boot --evnts run imul_latency --evnts cycles
assert_rejected_before_boot moon info --on moon
assert_rejected_before_boot 'needs --on sim' info --defect stuck
assert_rejected_before_boot 'host has none' info --on host --cores 2
assert_rejected_before_boot KEY=VALUE info --on sim --sim scale
assert_rejected_before_boot absent.plan --plan "$work/absent.plan"
assert_rejected_before_boot absent.bin run --file "$work/absent.bin"
assert_rejected_before_boot '1 MiB' --plan /dev/zero
assert_rejected_before_boot 'one line' run --code 90 --name $'a\npoweroff'
assert_rejected_before_boot 'cannot write' info --log "$work/absent/x.log"

echo nop >"$work/k.asm"
ln -s k.asm "$work/alias"
assert_rejected_before_boot overwrit run --file "$work/k.asm" --log "$work/alias"
assert_rejected_before_boot overwrit --plan "$work/bad.plan" --log "$work/bad.plan"
assert_value "--log does not overwrite a kernel file" "$(cat "$work/k.asm")" = nop
assert_value "--log does not overwrite the plan" "$(wc -l <"$work/bad.plan")" -eq 7

pmuboot info --on sim --log "$work/log"
assert_status "--log replaces an earlier log" 0
pmuboot info --on sim --log /dev/full
assert_status "a log that cannot be written gives 3" 3

PMUBOOT_QEMU=absent-qemu pmuboot info --on sim
assert_stderr_matches "a missing QEMU names its package" 'install.*qemu-system-x86'
PMUBOOT_OVMF=$work/absent.fd pmuboot info --on sim
assert_stderr_matches "a missing firmware is named" absent.fd
