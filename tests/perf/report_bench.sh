#!/usr/bin/env bash
# `report` on logs of 10 kB and 1 GB (or REPORT_BENCH_BYTES), beside `cat` and `wc -l` on the same file.
source tests/lib.sh
large=${REPORT_BENCH_BYTES:-1000000000}

# fill_file FILE BYTES <SEED: repeats the seed, and cuts it off at that size.
fill_file() {
    cat >"$work/seed"
    while [ "$(stat -c %s "$work/seed")" -lt 10000000 ]; do
        cat "$work/seed" "$work/seed" >"$work/twice" && mv "$work/twice" "$work/seed"
    done
    while cat "$work/seed"; do :; done 2>/dev/null | head -c "$2" >"$1"
}

# time_command_us RUNS COMMAND...: the best time. A log that is cut off gives status 3.
time_command_us() {
    local runs=$1 best=0 start time
    shift
    while ((runs--)); do
        start=${EPOCHREALTIME/[.,]/}
        "$@" >/dev/null 2>"$work/err" || [ $? -eq 3 ] || { cat "$work/err" >&2 && return 1; }
        time=$((${EPOCHREALTIME/[.,]/} - start))
        ((best && best < time)) || best=$time
    done
    echo "$best"
}

# measure_report NAME RUNS FORMAT...: every run has 64 MiB of address space.
measure_report() (
    name=$1 runs=$2
    shift 2
    size=$(stat -c %s "$work/log")
    cat_us=$(time_command_us "$runs" cat "$work/log")
    wc_us=$(time_command_us "$runs" wc -l "$work/log")
    ulimit -v 65536
    for format; do
        time=$(time_command_us "$runs" "$build/pmuboot" report "$work/log" --format "$format") || exit
        LC_ALL=C awk -v name="$name" -v format="$format" -v size="$size" -v time="$time" -v cat="$cat_us" -v wc="$wc_us" \
            'BEGIN { printf "report, %-8s %11d bytes, %-5s %9.1f ms %6.0f MB/s %6.1f x cat %6.1f x wc -l\n",
                     name, size, format, time / 1000, size / time, time / cat, time / wc }'
    done
)

set -e
fill_file "$work/log" 10000 <tests/data/logs/version1.log
measure_report records 20 table json csv tap junit html
fill_file "$work/log" "$large" <tests/data/logs/version1.log
measure_report records 2 table json csv tap junit html
{ cat tests/data/logs/version1.log && seq 1000000 | gzip; } | fill_file "$work/log" "$large"
measure_report binary 2 json
{ cat tests/data/logs/version1.log && seq -f '[%.3f] BdsDxe: loading Boot0001 "UEFI Misc Device" from PciRoot(0x0)' 30000; } |
    fill_file "$work/log" "$large"
measure_report firmware 2 json
