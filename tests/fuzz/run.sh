#!/usr/bin/env bash
# run.sh SECONDS NAME...: runs those fuzzers, one on each core at a time, with the test data as seed corpus.
set -u
directory=${BUILD:-build}/fuzz
seconds=$1
shift

cp tests/data/cpus/* "$directory/cpuid.corpus" 2>/dev/null
cp tests/data/logs/* "$directory/log.corpus" 2>/dev/null
cp examples/*/*.plan "$directory/plan.corpus" 2>/dev/null

# shellcheck disable=SC2016 # For the inner shell.
printf '%s\n' "$@" | xargs -P "$(nproc)" -I{} bash -c '
    if "$0" -max_total_time="$1" -timeout=5 -max_len=8192 -dict=tests/fuzz/tokens.dict -artifact_prefix="$0." "$0.corpus" >"$0.log" 2>&1; then
        echo "ok   $0: $(grep "^Done" "$0.log")"
    else
        echo "FAIL $0" && tail -n 40 "$0.log" && false
    fi' "$directory/{}" "$seconds"
