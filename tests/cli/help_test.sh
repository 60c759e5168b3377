#!/usr/bin/env bash
# The help, the manual page and the completion.
source tests/lib.sh

pmuboot --version
assert_stdout_matches "--version prints the version" '^pmuboot [0-9]+\.[0-9]+\.[0-9]+$'
pmuboot
assert_status "no command is a usage error" 2
pmuboot help rnu
assert_status "help on an unknown command is a usage error" 2

pmuboot --help
mapfile -t commands < <(sed -n '/^Commands:/,/^[^ ]/s/^  \([a-z][a-z-]*\) .*/\1/p' "$work/out")
assert_value "--help lists the commands" \
    "$(printf '%s\n' "${commands[@]}" | grep -cxE 'run|info|image|report|compare')" -eq 5

groff -man -ww -Tascii -P-cbou -rLL=400n "$build/pmuboot.1" >"$work/manual" 2>"$work/warnings"
assert_value "groff has no warning for the manual page" "$(<"$work/warnings")" = ''

# Prints each option of the last help output that is not in the manual page.
list_undocumented_options() {
    grep -oE -- '^  (-., )?--[a-z0-9-]+' "$work/out" | grep -oE -- '--.*' | while read -r option; do
        grep -qE -- "^ +(-., )?$option( |\$)" "$work/manual" || echo "$option"
    done
}
for command in "${commands[@]}"; do
    pmuboot "$command" --help
    assert_status "$command has help" 0
    assert_file_matches "$command has examples" <(sed -n '/^Examples:/,$p' "$work/out") '^  pmuboot '
    assert_value "the help of $command has no line of 80 characters" \
        "$(sed '/^Examples:/,$d' "$work/out" | grep '.\{80\}')" = ''
    assert_value "the options of $command are in the manual page" "$(list_undocumented_options)" = ''
done

# shellcheck source=/dev/null
. "$build/pmuboot.bash"
assert_completions() {
    local expected=$1
    shift
    COMP_WORDS=(pmuboot "$@") COMP_CWORD=$#
    _pmuboot
    assert_value "completion of '$*'" "${COMPREPLY[*]}" = "$expected"
}
assert_completions image ima
assert_completions --output image --o
assert_completions --plan --pla
assert_completions "auto kvm sim tcg host" run --on ''
assert_completions "table tap" report --format = ta
assert_completions selftest --on sim self
assert_completions '' run --file ''
