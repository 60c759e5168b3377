#!/usr/bin/env bash
# The self-test has no false failure on any core type of any CPUID dump. Each core of a boot simulates one of them.
# shellcheck disable=SC2016 # Single-quoted variables belong to jq.
source tests/lib.sh

# test_dumps FILE...: one boot for all of their CPU blocks.
test_dumps() {
    local core_names cpu
    mapfile -t core_names < <(grep --with-filename '^CPU' "$@" | sed 's|.*/||; s/:/ /; s/:$//')
    cat "$@" >"$work/dumps.cpuid"
    run_plan --on sim --sim hypervisor=hidden --cpuid "$work/dumps.cpuid" --cores "${#core_names[@]}" <<<'selftest --cpu all'
    for cpu in "${!core_names[@]}"; do
        assert_equal "${core_names[cpu]}: no check fails" \
            'records("verdict") | map(select(.cpu == '"$cpu"').trust)' '["full"]'
    done
}

test_dumps tests/data/cpus/recent.cpuid
assert_equal "the ring filter check covers the top-down counters of an E-core" \
    'records("check") | map(select(.cpu == 1 and .name == "ring-filter-3").counters)' \
    '["general0-7 fixed0-2 fixed4-6"]'
assert_equal "both Panther Lake core types are checked with their own event encodings" \
    'records("verdict") | sort_by(.cpu)[:2] | map(.unchecked_events)' '[null, null]'

if [ -d ../shared/cpus ]; then
    test_dumps ../shared/cpus/*.cpuid
else
    skip_test "every dump passes" "../shared/cpus is missing"
fi
