#!/usr/bin/env bash
# The image on a simulator that has silicon's imperfections, with the hypervisor hidden.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh
source tests/boot/hardware_sim_options.sh

run_plan --on sim --cpuid tests/data/cpus/hybrid.cpuid "${hardware_options[@]}" --sim aperf-ratio=1.5 <<'PLAN'
run counted_loop --events instructions,branches
run --name cold --code 90 --unroll 1000 --loop 1 --events cycles
run --name warm --code 90 --unroll 100 --loop 200 --events cycles,tsc,ref-cycles
run --name rdtscp --asm 'mov ecx, 0xc0000103; mov eax, 7; xor edx, edx; wrmsr; rdtscp; l: loop l' --events branches
run saxpy_pair --events instructions,branches --range saxpy
PLAN
assert_equal "the image sees no hypervisor" machine.hypervisor null
assert_equal "the machine record says that the PMU is simulated" machine.pmu '"simulated"'
assert_equal "exact counts stay exact" '[value("counted_loop"; "instructions", "branches")]' '[31, 10]'
assert_equal "straight-line code is stalled by the front end" 'value("cold"; "cycles")' 3
assert_number "a loop takes at least one cycle an instruction" 'value("warm"; "cycles")' '>=' 1
assert_number "a loop is not stalled by the front end" 'value("warm"; "cycles")' '<' 1.02
for event in tsc ref-cycles; do
    assert_near "$event follows the cycles, at the ratio of the clocks" \
        'value("warm"; "'"$event"'") * 1.5' 'value("warm"; "cycles")' '1%'
done
assert_equal "rdtscp returns IA32_TSC_AUX" 'value("rdtscp"; "branches")' 7
assert_equal "a --range stays exact" \
    'records("result") | map(select(.kernel == "saxpy_pair") | .value)' '[6000004, 1000001]'
for format in table csv json tap junit html; do
    pmuboot report "$work/log" --format $format
    # The pattern excludes "Simulated" in the CPU's name.
    assert_stdout_matches "$format says that the run was simulated" 'simulated|SIMULATED'
done

# count_run_instructions OVERCOUNT: the instructions of a run that ends in one fault, after an identical warm-up run.
count_run_instructions() {
    run_plan --on sim --sim "interrupt-overcount=$1" "${stats_options[@]}" < <(yes 'run --code 0f0b --events instructions' | head -n 2)
    jq --slurp 'map(select(.type == "stretch" and .taken))[-1].instructions' "$work/stats"
}
extra_instructions=$(($(count_run_instructions 1000) - $(count_run_instructions 0)))
assert_value "a fault is overcounted once" $(((extra_instructions + 500) / 1000)) -eq 1
