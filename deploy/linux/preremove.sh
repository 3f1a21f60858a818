#!/bin/sh
# The user and /var/lib/axcrew stay, even on a purge: they hold the crew's keys and history.
set -e

# dpkg passes "remove", and rpm 0, unless this is an upgrade.
[ "$1" = remove ] || [ "$1" = 0 ] || exit 0

if [ -d /run/systemd/system ]; then
  systemctl disable --now axcrew.service
fi
if [ -L /etc/apparmor.d/axcrew ]; then
  apparmor_parser --remove /etc/apparmor.d/axcrew 2> /dev/null || true # it may not be loaded
  rm /etc/apparmor.d/axcrew
fi
