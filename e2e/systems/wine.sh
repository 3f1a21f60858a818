#!/bin/sh
# wine.sh ROOT COMMAND... runs a command with only a loopback, where Wine can be started in the unpacked Debian at ROOT.
set -eu
exec unshare --mount --net --pid --fork --kill-child --mount-proc sh -ec '
ip link set lo up
for folder in /proc /dev /sys /tmp; do mount --rbind $folder "$0$folder"; done
WINE_ROOT=$0 "$@"' "$@"
