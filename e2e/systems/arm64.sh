#!/bin/sh
# arm64.sh ROOT boots the unpacked Debian at ROOT under QEMU, with no network, and has trials.sh try the programs there.
set -eu
root=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export GOARCH=arm64
go build -ldflags=-w -o "$root/usr/local/bin/" ./agentd/cmd/ax ./crewd/cmd/axcrew
go test -c -ldflags=-w -o "$root/usr/local/bin/" ./agentd/internal/sandbox/local
install e2e/systems/init.sh e2e/systems/trials.sh "$root"
install -D deploy/apparmor/axcrew "$root/etc/apparmor.d/axcrew"
mke2fs -q -t ext4 -d "$root" "$work/disk" 6G
# The second disk ignores case, as a Mac's does. Linux puts no overlay on such a disk.
mke2fs -q -t ext4 -O casefold "$work/folding" 6G
debugfs -w -R 'mkdir top' "$work/folding"
debugfs -w -R 'set_inode_field top flags 0x40080000' "$work/folding"

# The kernel has NVMe built in, but numbers two such disks in any order.
timeout 2h qemu-system-aarch64 -machine virt -cpu cortex-a72 -smp "$(nproc)" -m 3G -nic none -nographic -no-reboot \
  -drive "file=$work/disk,format=raw,if=none,id=disk,cache=unsafe" -device nvme,serial=1,drive=disk \
  -drive "file=$work/folding,format=raw,if=virtio,cache=unsafe" \
  -kernel "$root"/boot/vmlinuz-* -append "root=/dev/nvme0n1 rootwait rw init=/init.sh systemd.show_status=no quiet panic=-1" </dev/null | tee "$work/console"
grep -q '^All passed' "$work/console"
