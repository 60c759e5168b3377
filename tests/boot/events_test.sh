#!/usr/bin/env bash
# Events in every syntax, scheduled and counted in the image.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh

printf '\xef\xbb\xbf# Branches.\r\n\r\nC4.00 all branches\r\nc4.20.CTR=2 taken\r\nD0.81.Bogus typo\r\n' >"$work/events.txt"
eleven_events=branches,conditional-branches,BR_INST_RETIRED.NEAR_TAKEN,BR_INST_RETIRED.NOT_TAKEN,BR_INST_RETIRED.NEAR_CALL
eleven_events+=,BR_INST_RETIRED.NEAR_RETURN,loads,stores,r01c7,r04c7,r10c7
invalid_events=instrutions,cpu/event=0x1c4/,MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4,UOPS_DISPATCHED_PORT.PORT_0,instructions:u,instructions
run_plan --on sim <<PLAN
run --name eleven --events $eleven_events --verbose --asm 'call f; jmp e; f: addsd xmm0, [r14]; mulpd xmm1, xmm2; mulpd xmm1, xmm2; cmp esi, esi; jnz f; jz g; ud2; g: ret; e: mov [r14], rbx'
run counted_loop --events 'br_inst_retired.all_branches,r00c4,cpu/event=0xc4,umask=0,name=mine/k,C4.00,0xc4.0x0:k,{instructions,branches}:k'
run counted_loop --config events.txt
run counted_loop --events $invalid_events
run imul_latency --events ipc,branch-miss-rate,cache-mpki
list events 'mem_load*'
PLAN
assert_equal "eleven events on four counters are exact" 'results("eleven") | map(.value)' \
    '[5, 2, 4, 1, 1, 1, 2, 2, 1, 2, 0]'
assert_equal "each of the eleven events is scheduled" 'records("event") | map(.pass // empty) | length' 11
assert_equal "eleven events take three passes" 'records("event") | map(.pass) | max' 3
assert_equal "every syntax gives the same count, under its own name" 'results("counted_loop")[:9] | map([.event, .value])' \
    '[["br_inst_retired.all_branches", 10], ["r00c4", 10], ["mine", 10], ["C4.00", 10], ["0xc4.0x0:k", 10],
      ["instructions", 31], ["branches", 10], ["all branches", 10], ["taken", 9]]'
assert_error "a config file's invalid line is named" events.txt 'events.txt line 5.*Bogus'
assert_error "a misspelled event gets a suggestion" "$invalid_events" 'nearest: instructions'
assert_error "an event code that exceeds its field is an error" "$invalid_events" 'too wide'
assert_error "an event that needs PEBS is an error" "$invalid_events" PEBS
assert_error "an event that the PMU rejects is an error" "$invalid_events" 'PORT_0: .*rejected'
assert_error "a user-mode event in ring 0 is an error" "$invalid_events" '--ring 3'
assert_equal "the valid event among invalid ones is counted" \
    'results("counted_loop")[9:] | map([.event, .value])' '[["instructions", 31]]'
assert_equal "a result names its errata" 'result("counted_loop"; "br_inst_retired.all_branches").errata' '"SKL091"'
assert_equal "ipc is computed" 'value("imul_latency"; "ipc")' 0.3333
assert_equal "a metric with a zero numerator is 0" 'value("imul_latency"; "cache-mpki")' 0
assert_equal "a metric with a zero denominator has no result" 'result("imul_latency"; "branch-miss-rate")' null
assert_matches "a note reports the zero denominator" 'records("note")[].message' denominator
assert_number "list events finds the events that match a pattern" \
    'records("event") | map(select(.pass == null)) | length' '>' 10
assert_all "list events lists no other event" 'records("event")[] | select(.pass == null).name' 'startswith("MEM_LOAD")'

run_plan --on sim --cpuid tests/data/cpus/hybrid.cpuid --cores 2 <<'PLAN'
info
run counted_loop --cpu p --events BR_INST_RETIRED.COND,TOPDOWN.SLOTS_P
run counted_loop --cpu e --events BR_INST_RETIRED.COND,TOPDOWN.SLOTS_P,cpu_core/instructions/,cpu_atom/instructions/
selftest --cpu all
PLAN
assert_equal "each core of a hybrid has its own counters and table" \
    'records("info") | map(select(.topic == "pmu") | [.core_type, .counters, .event_table])' \
    '[["p", "general0-7 fixed0-3", "alderlake/cpu_core"], ["e", "general0-5 fixed0-2", "alderlake/cpu_atom"]]'
assert_equal "one name has each core's encoding" \
    'records("result") | map(select(.event == "BR_INST_RETIRED.COND") | [.cpu, .value])' '[[0, 10], [1, 10]]'
assert_error "an event of the other core type is an error" '--cpu e' 'SLOTS_P: .*another core type'
assert_error "the PMU prefix of the other core type is an error" '--cpu e' cpu_core/
assert_equal "a hybrid CPU gives no other error" 'count("error")' 2
assert_equal "the PMU prefix of the same core type is accepted" 'value("counted_loop"; "cpu_atom/instructions/")' 31
assert_equal "both core types pass the self-test" 'records("verdict") | map(.trust)' '["full", "full"]'

# On the simulator, counted_loop takes 46 cycles and retires 31 operations. Its misprediction costs 10 cycles of bad
# speculation and 5 of the front end, and each of its 9 taken branches costs one front-end slot.
declare -A issue_widths=([intel-v4]=4 [intel-v5]=6 [amd-v2]=6)
for pmu_model in "${!issue_widths[@]}"; do
    width=${issue_widths[$pmu_model]}
    run_plan --on sim --pmu "$pmu_model" <<'PLAN'
run counted_loop --events topdown
run vfmadd231pd_ymm_throughput --events flops,instructions,branches
PLAN
    for class_slots in retiring:31 bad-spec:$((10 * width)) fe-bound:$((5 * width + 9)) be-bound:$((31 * width - 40)); do
        class=topdown-${class_slots%:*}
        assert_near "$pmu_model: $class has its fraction of the slots" \
            'value("counted_loop"; "'"$class"'")' "100 * ${class_slots#*:} / (46 * $width)" 0.01
    done
    assert_near "$pmu_model: the top-down classes add up to 100 %" 'results("counted_loop") | map(.value) | add' 100 0.01
    assert_equal "$pmu_model: FLOPs are exact" 'value("vfmadd231pd_ymm_throughput"; "flops")' 96
done

run_plan --on sim --sim events=any <<<'run --code 90 --events all --unroll 4'
assert_number "a whole event table runs" 'count("result")' '>' 500
assert_all "under a hypervisor, some results are unverified, and only those of 0" \
    'records("result")[] | select(.unverified)' '.value == 0'
assert_equal "a nonzero count is verified" \
    'result("code"; "INST_RETIRED.ANY_P") | {value, unverified}' '{value: 1, unverified: null}'
assert_equal "no event of the table gives an error" 'records("error")' '[]'

run_plan --on sim --pmu amd-legacy <<<'run counted_loop --events rc2,ex_ret_instr'
assert_equal "a CPU with no event table counts raw events" 'value("counted_loop"; "rc2")' 10
assert_matches "a note reports the missing event table" 'records("note")[].message' 'no event table'

pmuboot events --cpuid tests/data/cpus/hybrid.cpuid --cpu 1 --format json br_inst_retired.cond ocr.demand_data_rd.any_response nonsense
assert_equal "the events command gives encodings, extra MSRs and counters" \
    'map([.config, .msr, .counters]) | .[:2]' '[["0x7ec4", null, "general0-5"], ["0x1b7", "0x1a6", "general0-5"]]'
assert_status "the events command fails on an unknown name" 1
