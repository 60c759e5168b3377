#!/usr/bin/env bash
# Lints the files given, or all of them: formatting, clang-tidy, shellcheck, and the order of the layers.
set -u

if [ $# -gt 0 ]; then
    files=("$@")
else
    mapfile -t files < <(find boot bench pmu lib tools tests examples .ci -type f 2>/dev/null | sort)
fi
filter_files() { printf '%s\n' "${files[@]}" | grep -E "$1"; }

run_clang_tidy() { xargs -r -P "$(nproc)" -I{} clang-tidy-22 --quiet {} -- -std=c23 -D_GNU_SOURCE -I. "$@" 2> >(grep -v 'warnings\? generated' >&2); }

read -ra image_flags <<<"${IMAGE_FLAGS:?run make lint}"
status=0
filter_files '\.[ch]$' | xargs -r clang-format-22 --dry-run --Werror || status=1
filter_files '\.(sh|bash)$|^\.ci/run$' | xargs -r shellcheck --external-sources || status=1
tests/check_layers.sh || status=1
filter_files '^((tests/)?boot|lib/libc)/.*\.c$' | run_clang_tidy "${image_flags[@]}" || status=1
filter_files '\.c$' | grep -Ev '^((tests/)?boot|lib/libc)/' | run_clang_tidy -isystem tools/sdk/include || status=1
exit "$status"
