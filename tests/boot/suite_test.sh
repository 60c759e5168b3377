#!/usr/bin/env bash
# The whole built-in suite in the image: declared counts against the simulator's, skips, and truncated sweeps.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh

run_plan --on sim --cores 2 --guest-memory 128m <<'PLAN'
list kernels
run all --events instructions,branches
PLAN
assert_status "the whole suite runs in 128 MiB" 0
# The kernels that are neither studies nor skipped, each with its measured counts.
measured_kernels='(records("skip") | map(.kernel)) as $skipped | (records("result") | INDEX(.kernel + " " + .event)) as $results
    | records("kernel") | map(select((.study | not) and (.name | IN($skipped[]) | not))
        | {name, instructions, branches, actual: {instructions: $results[.name + " instructions"].value,
                                                  branches: $results[.name + " branches"].value}})'
assert_number "over 350 kernels run" "$measured_kernels | length" '>' 350
for event in instructions branches; do
    assert_all "every kernel retires the $event that it declares" "$measured_kernels | .[]" ".actual.$event == .$event"
done
assert_equal "the ring-0 kernel wrmsr runs" 'value("wrmsr"; "instructions")' 1
assert_equal "the ring-0 kernel exception_round_trip runs" 'value("exception_round_trip"; "instructions")' 2
assert_equal "the ring-0 kernel syscall_round_trip runs" 'value("syscall_round_trip"; "instructions")' 5
assert_all "a kernel is skipped only for a feature that it needs, which is named" \
    '(records("kernel") | INDEX(.name)) as $kernels | records("skip")[] | {kernel, message, needs: $kernels[.kernel].needs}' \
    '(.message | ltrimstr("this CPU lacks ")) as $feature | .needs | split(" ") | index($feature)'
assert_equal "every study logs its measurements" \
    'records("point") + records("pair") | map(.study) | unique' 'records("kernel") | map(select(.study).name) | sort'
assert_number "the studies log their conclusion records" 'count("conclusion")' '>' 20
assert_all "no conclusion has a value under emulation" 'records("conclusion")[]' '.value == null'
assert_all "each conclusion names emulation as the reason" \
    'records("conclusion")[].message' '. == "withheld under emulation"'
assert_equal "a long run logs progress, with the kernel count as its total" \
    'records("progress") | map(.total) | unique' '[count("kernel")]'
assert_all "progress is below its total" 'records("progress")[]' '.done < .total'

run_plan --on sim --guest-memory 64m <<'PLAN'
run wrmsr rdtsc --ring 3 --events instructions
run saxpy_pair --events instructions
run quick
PLAN
assert_status "skips fail nothing" 0
assert_matches "ring 3 skips a kernel that needs ring 0" \
    'records("skip")[] | select(.kernel == "wrmsr").message' '--ring 3'
assert_equal "ring 3 runs the other kernel" 'value("rdtsc"; "instructions")' 1
assert_matches "a kernel that needs more than the free memory is skipped" \
    'records("skip")[] | select(.kernel == "saxpy_pair").message' '[0-9]+ contiguous KiB.* KiB are free'
assert_equal "quick includes kernels" 'value("counted_loop"; "instructions")' 31
assert_number "quick includes sweeps" 'records("conclusion") | map(select(.name == "l1_size").cpuid) | max' '>' 0
