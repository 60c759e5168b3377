#!/usr/bin/env bash
# Runs test programs that print TAP, one on each core at a time, and prints the totals.
set -u

if [ "${1:-}" = --one ]; then
    output=$results/$(tr / _ <<<"$2")
    CMOCKA_MESSAGE_OUTPUT=TAP "$2" >"$output" 2>&1 </dev/null
    status=$?
    # cmocka prints a skip as a failure.
    sed -i -E 's/^not ok (.*# SKIP)/ok \1/' "$output"
    if ! grep -q '^not ok' "$output" && { [ "$status" -ne 0 ] || ! grep -q '^ok' "$output"; }; then
        echo "not ok - $2 exited with status $status, or made no assertion" >>"$output"
    fi
    if grep -q '^not ok' "$output"; then
        printf 'FAIL %s\n%s\n' "$2" "$(grep -v '^ok' "$output")"
    else
        echo "ok   $2: $(grep -c '^ok' "$output") in $SECONDS s"
        grep '^ok.*# SKIP' "$output"
    fi
    exit 0
fi

results=$(mktemp -d)
export results
trap 'rm -rf "$results"' EXIT
printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" "$0" --one

count_lines() { cat "$results"/* | grep -c "$1"; }
skipped=$(count_lines '^ok.*# SKIP')
failed=$(count_lines '^not ok')
echo "$(($(count_lines '^ok') - skipped)) passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ]
