#!/usr/bin/env bash
# Typographic characters, typos and empty files give the result of a clean file, or an error with the cause.
# shellcheck disable=SC1111,SC1112 # The typographic quotes are the input.
source tests/lib.sh

no_break_space=$'\xc2\xa0'
printf '%s\n' "C4.00${no_break_space}fine" 'QQ.01 typo' >"$work/typo.txt"
printf '\220' >"$work/it’s–a.bin"
run_plan --on sim <<PLAN
run --asm ‘nop; nop’ --name single --events instructions
run --asm=“nop; nop; nop” --name “two words”${no_break_space}--events$(printf '\xe2\x80\xaf')instructions
run --file it’s–a.bin --name apostrophe --events instructions
run counted_loop –events tsc
run --asm 'mov rax, −1'
run --asm 'inc${no_break_space}rax'
run counted_loop --events branch‑misses
run counted_loop --config typo.txt
run counted_loop --events 0x4200C4,BR_INST_RETIRED:ALL_BRANCHES:k=1,msr/tsc/ --expect BR_INST_RETIRED:ALL_BRANCHES:k=1=10
PLAN
assert_equal "single typographic quotes group words" 'value("single"; "instructions")' 2
assert_equal "double typographic quotes and Unicode spaces work as in ASCII" 'value("two words"; "instructions")' 3
assert_equal "a file name keeps its typographic characters" 'value("apostrophe"; "instructions")' 1
assert_error "a dash in place of an option's hyphens is named" '–events' 'an en dash'
assert_error "a minus sign in assembly is named" "−1'" 'minus sign'
assert_error "a no-break space in assembly is named" "'inc${no_break_space}rax'" 'no-break space'
assert_error "a non-breaking hyphen in an event is named" 'branch‑misses' 'non-breaking hyphen'
assert_error "a typo in a config file is named" typo.txt "line 2: the event code 'QQ' is not a hexadecimal number"
assert_equal "a no-break space separates a config line's label" 'value("counted_loop"; "fine")' 10
assert_equal "an event select and libpfm4's spelling are counted" 'results("counted_loop")[1:3] | map(.value)' '[10, 10]'
assert_number "msr/tsc/ is counted" 'value("counted_loop"; "msr/tsc/")' '>' 0
assert_equal "--expect takes an event whose modifier has a value" 'records("end")[0] | [.passed > 0, .failed]' '[true, 0]'

assert_rejected "a pasted dash on the command line" 'an em dash' run counted_loop —events tsc
printf 'run counted_loop \x96events tsc\n' >"$work/windows.plan"
assert_rejected "a Windows-1252 dash" 'contains an en dash' image --plan "$work/windows.plan" -o "$work/out.efi"

printf '\n# A comment.\n' >"$work/empty.plan"
assert_rejected "a plan without commands" 'has no commands' --plan "$work/empty.plan"
assert_rejected "an image of a plan without commands" 'has no commands' image --plan "$work/empty.plan" -o "$work/out.efi"
pmuboot --plan /dev/null --on host
assert_status "--plan /dev/null runs no commands" 0

echo no_such_check >"$work/known.txt"
echo 'selftest --expect known.txt' >"$work/known.plan"
assert_rejected "an image with an invalid known failure" "known.txt: line 1: 'no_such_check' names no check" \
    image --plan "$work/known.plan" -o "$work/out.efi"
echo 'run counted_loop --config typo.txt' >"$work/config.plan"
assert_rejected "an image with a typo in a config file" "typo.txt line 2: the event code 'QQ'" \
    image --plan "$work/config.plan" -o "$work/out.efi"

cat >"$work/zen3.cpuid" <<'DUMP'
CPU 0:
   0x00000000 0x00: eax=0x00000001 ebx=0x68747541 ecx=0x444d4163 edx=0x69746e65
   0x00000001 0x00: eax=0x00a00f11 ebx=0x00000800 ecx=0x7ef8320b edx=0x178bfbff
DUMP
pmuboot events --cpuid "$work/zen3.cpuid" --format json topdown ref-cycles 'branche?:c1'
assert_matches "topdown on Zen 3 gives the cause" 'records("error")[].message' '^topdown: .*amdzen3.*pipeline slots.*Zen 4'
assert_equal "a message names its event once" 'records("error")[1].message' '"ref-cycles: this CPU has no such event"'
assert_equal "a pattern's modifiers apply to its matches" 'records("event") | map(.fields)' '["event=0xc2,umask=0x00,cmask=1"]'
