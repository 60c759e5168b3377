#!/usr/bin/env bash
# `report` and `compare`, on logs written here as docs/log.md describes them.
# shellcheck disable=SC2016
source tests/lib.sh
source tests/cli/log_lib.sh

pmuboot report tests/data/logs/version1.log --format json
assert_status "a stored log of format version 1 opens" 0
assert_equal "version 1: every record is read" length 97
assert_equal "version 1: a result is read" 'value("counted_loop"; "instructions")' 31
assert_equal "version 1: a quoted name is read" 'value("a \"name\", with =signs"; "instructions")' 1
assert_equal "version 1: the verdict is read" 'records("verdict")[0].trust' '"full"'
assert_equal "version 1: the freq records are read" 'count("freq")' 9
assert_equal "version 1: the end record is read" '.[-1].results' 18
cd "$work" || exit

# assert_failure NAME STATUS PATTERN
assert_failure() {
    assert_status "$1: exit status" "$2"
    assert_stderr_matches "$1: message" "$3"
}
# assert_xpath NAME XPATH EXPECTED
assert_xpath() { assert_value "$1" "$(xmllint --xpath "$2" out)" = "$3"; }

frame_records PB1:00000a >clean <<'END'
machine cpu="Test CPU" pmu=simulated general_counters=4 fixed_counters=3
check name=width verdict=pass expected=48 seen=48
check name=edge verdict=fail known=true expected=1 seen=2
check name=anythread verdict=skip message="not on this CPU"
start kernel=loop cpu=0
result kernel=loop event=instructions value=31 expected=31 spread=0 samples=5 stable=true smi=checked sibling=parked window=gate unroll=100 loop=10 ring=0 cpu=0
result kernel=loop event=tsc value=100 unit=ticks spread=2 stable=false drift=true unverified=true errata=SKL057
result kernel=big event=cycles value=18446744073709551615 spread=0
novelty colour=blue type=round weight=-2.5
end results=3 errors=0
END

pmuboot report clean --format json
cp out clean.json
assert_status "a known failure does not fail a run" 0
assert_equal "JSON has numbers" 'value("loop"; "instructions")' 31
assert_equal "JSON has booleans" 'result("loop"; "tsc").stable' false
assert_equal "an unknown record keeps its type and its fields" \
    'records("novelty")[0] | [.weight, .type_]' '[-2.5, "round"]'
assert_stdout_matches "JSON keeps 64 bits" '"value":18446744073709551615,'

pmuboot report clean
assert_stdout_matches "the table has an exact count" '^loop +instructions +31$'
assert_stdout_matches "the table has unit, flags and an old log's spread" '^loop +tsc +100 ticks +unstable, drift, unverified, errata SKL057, spread 2$'
assert_stdout_matches "the table shows an unknown record" '^blue +round +-2.5$'
for format in table csv json tap junit html; do
    pmuboot report clean --format "$format"
    assert_stdout_matches "$format says simulated" simulated
done

# assert_same_records DESCRIPTION <LOG
assert_same_records() {
    pmuboot report - --format json
    assert_status "a log with $1 is complete" 0
    assert_success "a log with $1 has the same records" diff clean.json out
}
assert_same_records CRLF < <(sed 's/$/\r/' clean)
assert_same_records "CR alone" < <(tr '\n' '\r' <clean)
assert_same_records "no line ends" < <(tr -d '\n' <clean)
assert_same_records "time stamps" < <(sed 's/^/[2026-01-05 10:00:00.123] /' clean)
assert_same_records "echoed lines" < <(sed p clean)
assert_same_records "a damaged echo" < <(sed 'h; s/=/:/; p; g; p; s/=/:/' clean)
assert_same_records "an echo that lags" < <(awk '{ print; print last; last = $0 } END { print last }' clean)
assert_same_records "escape sequences" < <(sed 's/^/\x1b[2J\x1b[01;01H/; s/=/=\x1b[0m/; s/$/\x1b[K/' clean)
assert_same_records "firmware output and binary noise" < <(while read -r line; do seq 3000 | gzip && echo "BdsDxe: PB1 * $line"; done <clean)
assert_same_records "wrapped lines" < <(fold -w 40 clean)
assert_same_records "wrapped, trimmed and stamped lines" < <(fold -s -w 60 clean | sed 's/ $//; s/^/12:00:00 /')
assert_same_records "no-break spaces" < <(sed 's/ /\xc2\xa0/g' clean)
assert_same_records UTF-16 < <(sed 's/$/\r/' clean | iconv -t UTF-16)
assert_same_records "big-endian UTF-16" < <(iconv -t UTF-16BE clean)

pmuboot report - --format json < <(sed 's/value=31/value=32/' clean)
assert_failure "a changed record is named" 3 'record 6 is damaged or lost'
assert_equal "a damaged record is dropped" 'result("loop"; "instructions")' null
assert_equal "the record after a damaged one is kept" 'value("loop"; "tsc")' 100
pmuboot report - --format json < <(sed 2,3d clean)
assert_equal "lost records are named" 'records("gap")[0] | [.first, .last]' '[2, 3]'
pmuboot report - < <(head -n 5 clean)
assert_failure "a hang names its kernel" 3 'while running loop'
pmuboot report - < <(head -c -3 clean)
assert_failure "a cut end record is no end" 3 'no end record'
pmuboot report - < <(cat clean && head -c 40 clean | sed s/00000a/00000b/)
assert_failure "a boot cut off in its first record is a gap" 3 'record 1 of boot 00000b'
pmuboot report - --format csv < <(sed 1d clean)
assert_stdout_matches "without the machine record the PMU is unknown" '^result,0x00000a,unknown,loop,'

cut -d ' ' -f 2- clean | sed 's/ \*.*//' >bodies
sed 's/value=100 /value=110 /' bodies | frame_records PB1:00000b >slower
pmuboot report - --format json < <(cat clean slower clean clean)
assert_equal "boots are kept separate" \
    '[records("result")[] | select(.event == "tsc") | [.boot, .value]]' \
    '[["00000a", 100], ["00000b", 110], ["00000a", 100], ["00000a", 100]]'
pmuboot report - < <(head -n 6 clean && cat slower)
assert_failure "a reboot in mid-run is a gap" 3 'boot 00000a is incomplete'
{ cat bodies && printf 'note message=more\nend\n'; } | frame_records PB1:00000c >prompt
pmuboot report prompt
assert_status "a boot may have several ends" 0
pmuboot report - < <(head -n -1 prompt)
assert_status "a boot must finish with an end record" 3

pmuboot report /dev/null
assert_failure "an empty file says so" 2 'no records'
pmuboot report bodies --format tap
assert_stdout_matches "a file with no records fails in TAP" '^not ok 1'
pmuboot report absent
assert_failure "a missing file is named" 2 'cannot read absent'
pmuboot report - < <(frame_records PB2:00000a <bodies)
assert_failure "a later format is named" 2 'newer pmuboot'

mkfifo input_fifo output_fifo
"$build/pmuboot" report - --format json <input_fifo >output_fifo 2>/dev/null &
exec 3>input_fifo 4<output_fifo
head -n 1 clean >&3
read -r -t 60 first <&4
assert_value "a live stream is printed as it arrives" "$first" = "$(head -n 1 clean.json)"
kill -INT $!
wait $!
assert_value "Ctrl-C ends a live stream with the exit status 3" $? -eq 3
assert_file_matches "Ctrl-C reports the gap in a live stream" <(cat <&4) gap
exec 3>&- 4<&-
assert_success "memory does not grow with the noise" bash -c 'ulimit -v 65536
    { head -n 5 clean; echo "PB1:00000a:6 result a=\""; yes PB filler | head -c 100M; tail -n +6 clean; } |
    "$0" report - --format json | cmp - clean.json' "$build/pmuboot"

pmuboot report clean --format tap
assert_success "prove accepts the TAP" prove --exec cat out
assert_stdout_matches "a known failure is a TODO" '^not ok 2 - edge .*# TODO'
pmuboot report clean --format junit
assert_xpath "JUnit counts the tests" 'string(/*/@tests)' 6
assert_xpath "JUnit counts the failures" 'string(//testsuite/@failures)' 0
assert_xpath "JUnit counts the skips" 'string(//testsuite/@skipped)' 2

frame_records PB1:00000d >special_characters <<'END'
machine cpu="<script>alert(1)</script>" pmu=hardware
check name="a # SKIP\x0aok 9" verdict=fail expected=1 seen=2 message="]]>\x01\xff"
result kernel="=cmd|'/c calc'!A1,\"" event="caf\xc3\xa9\x1b[2J" value=-1
result kernel="`touch ran`" event=topdown-retiring value=40
point study="</svg><script>" series="';system('touch ran');'" x=4096 x_unit="`touch ran`" value=4
point study="</svg><script>" series="<script>~0" x=8388608 x_unit="`touch ran`" value=14
point study="</svg><script>" series="<script>~0" x=16777216 x_unit="`touch ran`" value=15
point study="</svg><script>" series="<script>~0" x=33554432 x_unit="`touch ran`" value=15
conclusion study="</svg><script>" name="<script>`touch ran`" unit="`touch ran`" value=8388608
freq cpu=0 bzy_mhz=3000
freq cpu=0 bzy_mhz=3100
freq cpu=0 bzy_mhz=3000
pair study=cores from=0 to=1 value=30 unit=ns
pair study=cores from=0 to=2 value=40 unit=ns
pair study=cores from=1 to=2 value=40 unit=ns
error line=3 message=oops
end
END
pmuboot report special_characters --format json
assert_status "a failed check gives 1" 1
assert_equal "JSON keeps UTF-8 and control codes" 'records("result")[0].event' '"café\u001b[2J"'
pmuboot report special_characters
assert_value "no control code reaches a terminal" "$(tr -d ' -~\n' <out)" = ""
pmuboot report special_characters --format csv
assert_stdout_matches "CSV has no formulas, and numbers stay numbers" "^result,0x00000d,hardware,\"'=cmd.*A1,\"\"\",café.*,-1,"
pmuboot report clean --format csv
assert_value "CSV rows are equally long" "$(awk -F, '{ print NF }' out | sort -u | wc -l)" -eq 1
pmuboot report special_characters --format tap
assert_file_matches "a name cannot turn a failure into a skip" <(prove --exec cat out) 'Failed tests: *1, 4'
pmuboot report special_characters --format junit
assert_xpath "JUnit has the failure, despite special characters" 'count(//failure)' 1
assert_xpath "JUnit has the error, despite special characters" 'count(//error)' 1
assert_xpath "JUnit escapes a property" 'string(//property[@name="cpu"]/@value)' "<script>alert(1)</script>"
pmuboot report special_characters --format html
assert_value "the page has the four kinds of plot" "$(grep -c '^<svg' out)" -eq 4
assert_value "gnuplot prints no warning" "$(<err)" = ''
assert_success "gnuplot does not execute a name" test ! -e ran
assert_value "names are escaped in the page" "$(grep -c '<script' out)" -eq 0
assert_stdout_matches "labels reach the plots" '>&lt;script&gt;~0</'
PATH=/nonexistent pmuboot report special_characters --format html
assert_failure "a missing gnuplot is named" 1 'gnuplot-nox'

pmuboot report clean slower
assert_stdout_matches "several logs give a machine a column" '^loop +tsc +ticks +\*100 +\*110$'
pmuboot report clean slower --format json
assert_equal "each machine names its log" 'records("machine") | map(.log)' '["clean", "slower"]'
pmuboot report clean slower --format html
assert_stdout_matches "the HTML page gives each machine a column" '>\*100</td><td class="n">\*110<'

pmuboot compare clean slower --format json
assert_equal "compare shows only the changed result" \
    'records("change") | map([.event, .old, .new, .percent])' '[["tsc", 100, 110, 10]]'
assert_status "a change without --fail-above is no failure" 0
pmuboot compare clean slower --fail-above 9.5
assert_status "--fail-above fails above the limit" 1
pmuboot compare clean slower --fail-above 10%
assert_status "--fail-above passes at the limit" 0
compare_edited_log() { sed "$1" bodies | frame_records PB1:00000e >changed && pmuboot compare clean changed --format json "${@:2}"; }
compare_edited_log 's/value=100 /value=102 /' --fail-above 0
assert_equal "a change within the spread is not reported" 'records("change")' '[]'
assert_equal "a change within the spread passes the gate" 'records("check")[0].verdict' '"pass"'
compare_edited_log s/551615/551614/
assert_stdout_matches "compare sees the last of 64 bits" '"new":18446744073709551614'
compare_edited_log /kernel=big/d --fail-above 50
assert_status "a missing result fails the gate" 1
compare_edited_log 's/kernel=/&other_/'
assert_equal "nothing in common is an error" 'records("error") | length' 1
compare_edited_log s/simulated/hardware/
assert_failure "simulated is not compared with real" 2 'simulated results .* real'
compare_edited_log 's/pmu=simulated/pmu=none hypervisor=TCGTCGTCGTCG/'
assert_failure "simulated is not compared with emulated" 2 emulated
pmuboot compare clean <(sed 1d slower)
assert_failure "a log with no machine record is not compared" 3 'machine record'
pmuboot compare clean <(sed 2d slower)
assert_status "a gap gives 3" 3
# print_log BOOT CPU ENTRY...: a log in which each plan line runs a kernel of one name, and gives a number or an error.
print_log() {
    local line=0 entry
    {
        echo 'machine cpu=x pmu=hardware'
        for entry in "${@:3}"; do
            case $((++line)):$entry in
            *:fault) echo "error line=$line kernel=asm message=fault" ;;
            *:rejected) echo "error line=$line message=rejected" ;;
            *:comment) ;;
            *) echo "result kernel=asm event=instructions value=$entry cpu=$2 line=$line" ;;
            esac
        done
        echo end
    } | frame_records "PB1:00000$1"
}
assert_changes() { assert_equal "$1" 'records("change") | map([.old, .new])' "$2"; }
pmuboot compare <(print_log a 0 1 3) <(print_log b 0 fault 3) --format json
assert_changes "a fault does not shift the results after it" '[[1, null]]'
pmuboot compare <(print_log a 0 1 3) <(print_log b 0 rejected 3) --format json
assert_changes "a rejected line does not shift the results" '[[1, null]]'
pmuboot compare <(print_log a 0 1 fault) <(print_log b 0 fault 3) --format json
assert_changes "a different fault in each log does not shift the results" '[[1, null], [null, 3]]'
pmuboot compare <(print_log a 0 1 3) <(print_log b 0 comment 1 4) --format json
assert_changes "lines may move in the plan" '[[3, 4]]'
pmuboot compare <(print_log a 0 1) <(print_log b 5 2) --format json
assert_changes "logs of one core each match, whatever its index" '[[1, 2]]'
pmuboot report <(print_log a 0 1 3) <(print_log b 0 fault 3)
assert_stdout_matches "the table of several logs keeps a failed line's row" '^asm \(line 2\) +instructions +3 +3$'
pmuboot compare clean slower --fail-above lots
assert_failure "a bad percentage is named" 2 lots
