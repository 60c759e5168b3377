#!/usr/bin/env bash
# setup.sh GOAL...: installs the Debian packages that those Make goals need. Uses sudo only if one is missing.
set -euo pipefail

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu: install what tools/packages.txt lists, and run Make without 'setup'." >&2
    exit 1
fi

missing=() optional=()
while IFS=: read -r goals packages; do
    for goal in all "$@"; do
        [[ " $goals " == *" $goal "* && $goals != '#'* ]] || continue
        for package in $packages; do
            [ "$(dpkg-query --show --showformat '${db:Status-Status}' "${package%\?}" 2>/dev/null)" = installed ] ||
                { [[ $package == *\? ]] && optional+=("${package%\?}"); } || missing+=("$package")
        done
    done
done <"$(dirname "$0")/packages.txt"
list_available_optional() { [ ${#optional[@]} -eq 0 ] || apt-cache show "${optional[@]}" 2>/dev/null | sed -n 's/^Package: //p' || true; }
[ -n "${missing[*]}$(list_available_optional)" ] || exit 0

as_root=()
[ "$(id -u)" -eq 0 ] || as_root=(sudo)
# A source that is not Debian's may fail to update; the installation fails if that source is required.
"${as_root[@]}" apt-get -qq update || true
mapfile -t -O ${#missing[@]} missing < <(list_available_optional)
echo "Installing ${missing[*]}"
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --yes --no-install-recommends "${missing[@]}" >/dev/null
