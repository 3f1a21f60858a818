#!/bin/sh
# dpkg passes "configure" and the version that was there before, and rpm the number of versions that are installed.
set -e

if ! getent passwd axcrew > /dev/null; then
  useradd --system --user-group --home-dir /var/lib/axcrew --shell /usr/sbin/nologin --comment 'AXCrew gateway' axcrew
fi
# systemd would make it too, but `axcrew restore` comes before the first start.
install -d -m 700 -o axcrew -g axcrew /var/lib/axcrew

# An AppArmor older than 4 needs no profile, and would fail on this one at each boot.
if [ -e /etc/apparmor.d/abi/4.0 ]; then
  [ -e /etc/apparmor.d/axcrew ] || ln -s /usr/share/axcrew/apparmor/axcrew /etc/apparmor.d/axcrew
  if aa-enabled --quiet 2> /dev/null; then
    apparmor_parser --replace /etc/apparmor.d/axcrew || echo 'The AppArmor profile did not load. See what that means with: ax doctor' >&2
  fi
fi

if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl try-restart axcrew.service || echo 'The gateway did not start again. See: journalctl -u axcrew' >&2
fi

# Most machines are devices, so no gateway starts until it is asked for.
case "$1 ${2:-}" in
'configure ' | '1 ')
  cat << 'TEXT'
To make this machine a device:  ax crew pair CODE && ax crew install
To make it the gateway, put its address in /etc/default/axcrew, and then:
  sudo systemctl enable --now axcrew
  sudo -u axcrew axcrew invite
TEXT
  ;;
esac
