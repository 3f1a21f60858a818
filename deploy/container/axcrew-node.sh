#!/bin/sh
# Runs one node of a gateway in a container.
#
# All nodes start alike, and one with an empty volume waits to be told what it is.
# So none ever becomes a second, empty gateway, not even the first after it has lost its disk.
set -eu
umask 077
order=$AXCREW_HOME/order

up() {
  trap 'exit 0' INT TERM
  has_data || echo '{"level":"INFO","msg":"This node is empty. Run one of these in its container: axcrew-node first, axcrew-node join CODE"}' >&2
  until has_data || [ -e "$order" ]; do sleep 1; done
  # An order is used once, so after a bad code the node waits for another.
  code=
  if [ -e "$order" ]; then
    code=$(cat "$order")
    rm "$order"
  fi
  exec axcrew up --log-format=json --join="$code" "$@"
}

has_data() { [ -d "$AXCREW_HOME/gateway/jetstream" ] || [ -d "$AXCREW_HOME/gateway/cluster" ]; }

# tell gives the waiting node its code, which is empty for the first, and returns when it serves.
tell() {
  if serves; then
    echo 'axcrew-node: this node is part of a gateway already. See which with: axcrew status' >&2
    exit 1
  fi
  mkdir -p "$AXCREW_HOME"
  echo "$1" > "$order.new"
  mv "$order.new" "$order"
  for _ in $(seq 120); do
    sleep 1
    if serves; then exec axcrew status; fi
  done
  echo "axcrew-node: the node does not serve yet. The container's log says why. Restart it if it had tried to join before." >&2
  exit 1
}

serves() { axcrew status > /dev/null 2>&1; }

case "${1:-} ${2:+more}" in
'up '*) shift && up "$@" ;;
'first ') tell '' ;;
'join more') tell "$2" ;;
*)
  echo 'Usage: axcrew-node up FLAG... | first | join CODE, with a CODE from: axcrew invite --role node' >&2
  exit 2
  ;;
esac
