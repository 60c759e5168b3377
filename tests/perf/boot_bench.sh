#!/usr/bin/env bash
# The time from a command to its printed result, beside bare boots of the image under plain TCG.
source tests/lib.sh
iteration_count=${ROUNDS:-7}
firmware=$(find /usr/share/OVMF /usr/share/edk2 -name 'OVMF_CODE[._]4[Mm].fd' -o -name OVMF_CODE.fd 2>/dev/null | sort | tail -n 1)

echo poweroff >"$work/empty.plan"
"$build/pmuboot" image --plan "$work/empty.plan" -o "$work/empty.img" || exit
seq -f 'run --events instructions --asm "add rax, %.0f"' 100 >"$work/hundred.plan"

# As QEMU's and OVMF's own documents boot a disk.
boot_from_disk() {
    qemu-system-x86_64 -nodefaults -machine q35 -cpu max -m 512 -display none -serial stdio -snapshot \
        -drive "if=pflash,format=raw,readonly=on,file=$firmware" -drive "if=pflash,format=raw,file=${firmware/CODE/VARS}" \
        -drive "if=virtio,format=raw,file=$work/empty.img"
}

names=("bare boot from a disk" "bare boot, by pmuboot's route" "run --asm --on tcg" "run --asm --on sim" "run --asm (auto)"
    "100 lines of --asm, --on sim")
run_case_0() { boot_from_disk; }
run_case_1() { "$build/pmuboot" --plan "$work/empty.plan" --on tcg; }
run_case_2() { "$build/pmuboot" run --asm 'imul rax, rax' --on tcg; }
run_case_3() { "$build/pmuboot" run --asm 'imul rax, rax' --on sim; }
run_case_4() { "$build/pmuboot" run --asm 'imul rax, rax'; }
run_case_5() { "$build/pmuboot" --plan "$work/hundred.plan" --on sim; }

# The cases are interleaved, so that a change in the machine's load affects them equally.
for ((iteration = 0; iteration < iteration_count; iteration++)); do
    for i in "${!names[@]}"; do
        start=${EPOCHREALTIME/[.,]/}
        "run_case_$i" </dev/null >"$work/out" 2>&1 || { cat "$work/out" && exit 1; }
        echo $((${EPOCHREALTIME/[.,]/} - start)) >>"$work/times.$i"
    done
done

get_median() { sort -n "$work/times.$1" | sed -n "$(((iteration_count + 1) / 2))p"; }
printf '%-32s %8s %12s %12s\n' "median of $iteration_count" seconds "/ disk boot" "/ own route"
for i in "${!names[@]}"; do
    awk -v name="${names[i]}" -v time="$(get_median "$i")" -v disk="$(get_median 0)" -v own="$(get_median 1)" \
        'BEGIN { printf "%-32s %8.2f %12.2f %12.2f\n", name, time / 1e6, time / disk, time / own }'
done
echo "Target: run --asm takes at most 1.25 times a bare boot."
