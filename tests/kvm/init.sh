#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: mounts the host's files read-only, and runs the `job` of the one directory it may write.
/bin/busybox --install -s /bin
export PATH=/bin

load_module() {
    local file dependency
    file=$(find /modules -name "$(echo "$1" | sed 's/[-_]/[-_]/g').ko")
    # A module that has no file is built into the kernel.
    [ -n "$file" ] || return 0
    for dependency in $(strings "$file" | sed -n 's/^depends=//p' | tr , ' '); do
        load_module "$dependency"
    done
    insmod "$file"
    rm "$file"
}

mkdir /proc /host
mount -t proc proc /proc
for module in virtio_pci 9pnet_virtio 9p msr; do
    load_module $module
done
! grep -qw svm /proc/cpuinfo || load_module kvm_amd

mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000,cache=loose,ro host /host
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t devtmpfs devtmpfs /host/dev
ln -s /proc/self/fd /host/dev/fd
# The checkout can be anywhere, even under /tmp, so these mounts are under /dev, where they cannot hide it.
mkdir /host/dev/shm /host/dev/exchange
mount -t tmpfs tmpfs /host/dev/shm
mount -t 9p -o trans=virtio,version=9p2000.L exchange /host/dev/exchange

chroot /host /bin/bash /dev/exchange/job
poweroff -f
