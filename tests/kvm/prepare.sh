#!/usr/bin/env bash
# prepare.sh DIRECTORY: writes Debian's kernel there as vmlinuz, and an initrd that chroots into the host's files.
# Packages are downloaded once and unpacked. Nothing is installed, and no root is needed.
set -euo pipefail

init=$(realpath "$(dirname "$0")/init.sh")
mkdir -p "$1"
cd "$1"

download_packages() {
    local apt=(-o "Dir::State::lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache" -o Acquire::Languages=none
        -o "APT::Sandbox::User=$(id -un)")
    rm -rf apt root
    mkdir -p apt/lists/partial apt/cache root/bin root/modules
    # A source that is not Debian's may fail to update; the download fails if that source is required.
    apt-get "${apt[@]}" -qq update || true
    local kernel
    kernel=$(apt-cache "${apt[@]}" depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
    (cd apt && apt-get "${apt[@]}" -qq download "$kernel" busybox-static)

    dpkg-deb --extract apt/busybox-static_*.deb apt/busybox
    find apt/busybox -type f -path '*/bin/busybox' -exec cp {} root/bin/ \;
    dpkg-deb --fsys-tarfile apt/linux-image-*.deb | tar -x -C apt --wildcards '*/vmlinuz-*' '*/kernel/arch/x86/*' \
        '*/kernel/virt/*' '*/9p/*' '*/kernel/fs/*fs*' '*/drivers/virtio/*' '*/crypto/ccp/*' '*/hw_random/*'
    find apt -name '*.ko*' \( -not -path '*/kernel/fs/*' -o -name '9p.*' -o -name 'netfs.*' -o -name 'fscache.*' \) \
        -exec mv -t root/modules {} +
    find root/modules -name '*.xz' -exec root/bin/busybox unxz {} +
    mv apt/boot/vmlinuz-* vmlinuz
    rm -rf apt
}

[ -f vmlinuz ] || download_packages
install -m 755 "$init" root/init
(cd root && find . | bin/busybox cpio -o -H newc >../initrd)
