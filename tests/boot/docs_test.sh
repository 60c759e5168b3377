#!/usr/bin/env bash
# The manual's commands run, its link targets exist, and the examples for other systems are valid.
source tests/lib.sh
export PATH=$build:$PATH

extract_blocks() { sed -n "/^\`\`\`$2\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$1"; }
run_blocks() { (cd "$work/page" && bash -e -o pipefail "$work/commands"); }
list_link_targets() {
    grep -oP '\]\(\K[^)#]+' "$1" | while read -r target; do ls "$(dirname "$1")/$target" || exit; done
}

for page in README.md docs/*.md; do
    rm -rf "$work/page" && mkdir "$work/page" && cp -r examples "$work/page"
    extract_blocks "$page" sh >"$work/commands"
    [ ! -s "$work/commands" ] || assert_success "$page: its commands run" run_blocks
    if [ -n "$(extract_blocks "$page" plan)" ]; then
        extract_blocks "$page" plan | run_plan --on sim
        assert_equal "$page: its plan runs without an error or a failed check" \
            '.[-1] | {type, errors, failed}' '{type: "end", errors: 0, failed: 0}'
    fi
    ! grep -q '](' "$page" || assert_success "$page: its link targets exist" list_link_targets "$page"
done

job=examples/fleet/lava.yaml
assert_success "the LAVA job fits LAVA's schema" /usr/share/lava-common/lava-schema.py job --strict $job
pmuboot --plan examples/fleet/fleet.plan --on sim --log "$work/fleet.log"
for key in start end pattern; do
    pattern=$(sed -n "s/^ *$key: '\(.*\)'/\1/p" $job)
    assert_value "the LAVA job's $key expression is not empty" "$pattern" != ''
    assert_success "the LAVA job's $key expression matches a real log" grep -P -- "$pattern" "$work/fleet.log"
done
