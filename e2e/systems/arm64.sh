#!/bin/sh
# arm64.sh ROOT boots the unpacked Debian at ROOT under QEMU, with no network, and has init.sh try the programs there.
set -eu
root=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export GOARCH=arm64
go build -ldflags=-w -o "$root/usr/local/bin/" ./agentd/cmd/ax ./crewd/cmd/axcrew
go test -c -ldflags=-w -o "$root/usr/local/bin/" ./agentd/internal/sandbox/local
install e2e/systems/init.sh "$root/init"
install -D deploy/apparmor/axcrew "$root/etc/apparmor.d/axcrew"
mkdir -p "$root/home/tester/folding"
mke2fs -q -t ext4 -O casefold -d "$root" "$work/disk" 6G
debugfs -w -R 'set_inode_field /home/tester/folding flags 0x40080000' "$work/disk" # It ignores case, as a Mac's disk does.

timeout 1h qemu-system-aarch64 -machine virt -cpu cortex-a72 -smp 2 -m 3G -nic none -nographic -no-reboot \
  -drive "file=$work/disk,format=raw,if=none,id=disk,cache=unsafe" -device nvme,drive=disk,serial=1 \
  -kernel "$root"/boot/vmlinuz-* -append "root=/dev/nvme0n1 rootwait rw init=/init quiet panic=-1" </dev/null | tee "$work/console"
grep -q '^All passed' "$work/console"
