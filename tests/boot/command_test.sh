#!/usr/bin/env bash
# The Linux command with the real QEMU, from an unpacked archive in a directory whose name has special characters.
source tests/lib.sh

assert_success "make dist" make -s BUILD="$build" dist
special_directory="$work/a, b's \"c\""
mkdir "$special_directory" "$work/tmp" "$work/elsewhere"
tar -C "$special_directory" -xf "$build"/pmuboot-*.tar.gz
ln -s "$special_directory"/pmuboot-*/bin/pmuboot "$work/pmuboot"
assert_success "make install gives the archive's tree" \
    bash -c "make -s BUILD='$build' install DESTDIR='$work/st age' PREFIX=/opt && diff -r '$work/st age/opt' \"\$0\"" "$special_directory"/pmuboot-*

cd "$work/elsewhere" || exit
export TMPDIR=$work/tmp
build=$work

pmuboot run --asm 'add rax, rbx; add rbx, rax' --name pair --events instructions --on sim --format json --guest-memory 128m
assert_status "the installed command assembles, boots and counts" 0
assert_equal "the installed command finds the simulator" machine.pmu '"simulated"'
assert_equal "the installed command counts exactly" 'value("pair"; "instructions")' 2

run_plan --on tcg <<'END'
serial off
rnu
run --code 480fafc0 --name after --events tsc
run --code 90 --name counted --events instructions
END
assert_equal "--on tcg has no PMU" machine.pmu '"none"'
assert_error "an error before the boot is logged" rnu rnu
assert_error "an error in the guest is logged" counted .
assert_equal "errors from before and after the boot keep their line numbers" 'records("error") | map(.line)' '[2, 4]'
assert_present "the log stays on its port after serial off" 'result("after"; "tsc")'
assert_equal "the end record counts both errors" '.[-1].errors' 2
assert_status "errors give the exit status 1" 1

# The wrapper makes KVM fail, so that --on auto falls back to the simulator on every host.
printf '#!/bin/sh\ncase "$*" in *"-accel kvm"*) echo "KVM internal error" >&2; exec sleep 600;; esac\nexec "%s" "$@"\n' \
    "${PMUBOOT_QEMU:-qemu-system-x86_64}" >"$work/qemu"
chmod +x "$work/qemu"
PMUBOOT_QEMU=$work/qemu run_plan <<'END'
run --asm nop --name default
run --asm nop --name mixed --events cycles,instructions,tsc,cache-misses
selftest
run --asm nop --name timed --expect cycles=1
run issue_width
END
assert_equal "without KVM, auto uses the simulator" machine.pmu '"simulated"'
assert_matches "a note names KVM as the reason" 'records("note")[].message' KVM
assert_equal "auto gives exact counts and no other result" 'records("result") | map([.kernel, .event, .value])' \
    '[["default", "instructions", 1], ["default", "branches", 0], ["mixed", "instructions", 1],
      ["timed", "instructions", 1], ["timed", "branches", 0]]'
assert_equal "auto evaluates no check" 'records("check")' '[]'
assert_equal "everything else is an error" error_sources \
    '["mixed", "mixed", "mixed", "selftest", "timed", "run issue_width"]'
assert_all "each error suggests --on host" 'records("error")[].message' 'test("--on host")'
assert_all "each error suggests --on sim" 'records("error")[].message' 'test("--on sim")'

pmuboot run --code faf4 --name stuck --timeout 0 --on sim --patience 8000 --format json
assert_status "cli; hlt with no timeout is stopped from outside" 3
assert_error "the error names the hung kernel" stuck .

pmuboot info --on sim --defect imaginary
assert_status "a setting that the simulator rejects is a usage error" 2
assert_stderr_matches "the error names the setting" imaginary
assert_value "no temporary file is left" "$(ls -A "$TMPDIR")" = ''
