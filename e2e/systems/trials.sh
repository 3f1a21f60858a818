#!/bin/bash
# What arm64.sh's machine tries. Root sets each scene, and an ordinary user runs each try_ function, under their own systemd.

# try NAME runs try_NAME as the user, in a delegated cgroup. Any command that fails in it fails the trial.
try() {
  echo "=== $1"
  local began=$EPOCHSECONDS
  setpriv --reuid tester --regid tester --clear-groups env HOME=/home/tester XDG_RUNTIME_DIR=/run/user/1000 \
    systemd-run --user --quiet --scope -p Delegate=yes "$0" "try_$1" "${@:2}" < /dev/null 2>&1 ||
    { failed+=" $1"; journalctl --quiet --since "@$began" --lines 20; echo "--- $1 FAILED"; }
  echo "--- $((EPOCHSECONDS - began)) s"
}

# says PATTERN prints its input, and fails unless a line of it matches.
says() {
  local text
  text=$(cat)
  echo "$text"
  grep -qE -- "$1" <<< "$text"
}

# run TASKS [FLAG...] runs a workflow and prints its output, however it ends.
run() {
  printf 'apiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: trial}\nspec:\n  tasks: [%s]\n' "$1" > ~/trial.yaml
  timeout 10m axcrew run ~/trial.yaml "${@:2}" 2>&1 | cat || true
}

# try_proof LEVEL
try_proof() {
  # ax can set limits only from a cgroup that holds nothing else.
  systemd-run --user --quiet --scope -p Delegate=yes ax doctor --report > report
  says "$1 is offered" < report
  test "$(grep -c FAIL report)" = 0
}

try_case_folding() {
  git init -q cases && cd cases
  echo upper > README && echo lower > readme
  git add . && git -c user.name=t -c user.email=t@localhost commit -qm base
  mkdir ~/folding/ax
  test -d ~/folding/AX
  export AX_HOME=~/folding/ax AXCREW_HOME=~/folding/axcrew TMPDIR=~/folding
  run '{name: a, run: "test README -ef readme && echo new > added"}' --local --repo .
  test "$(git diff --name-only HEAD "$(git branch --format '%(refname)' --list 'axcrew/*')")" = added
}

try_gateway() {
  systemd-run --user --quiet --unit gateway axcrew up --listen 127.0.0.1:8765
  timeout 5m sh -c 'until axcrew status 2> /dev/null; do sleep 3; done'
  install -D /usr/local/bin/ax ~/'my bin/ax' # where the packages' profile does not reach
}

# as_on_ubuntu COMMAND... runs it where Ubuntu's own setting says that AppArmor restricts user namespaces.
as_on_ubuntu() {
  cp -r /proc/sys/kernel /run/kernel 2> /dev/null
  echo 1 > /run/kernel/apparmor_restrict_unprivileged_userns
  mount --bind /run/kernel /proc/sys/kernel
  "$@"
  umount /proc/sys/kernel
  rm -r /run/kernel
}

# answer REPLY COMMAND runs the command in a terminal, and types the reply.
answer() { script -qec "$2" /dev/null <<< "$1"; }

try_declining_the_profile() {
  answer n "~/'my bin/ax' crew pair $(axcrew invite 2> /dev/null)" | says 'Run that now'
  test -z "$(find /etc/apparmor.d -name 'axcrew.*')"
}

try_service_under_landlock() {
  ~/'my bin/ax' crew install
  run '{name: a, run: "touch ~/mine && ! cat /home/tester/trial.yaml && echo confined as $(id -un)"}' | says 'confined as tester'
  ~/'my bin/ax' crew uninstall
  rm -r ~/.ax
}

try_accepting_the_profile() {
  answer y "~/'my bin/ax' crew pair --name again $(axcrew invite 2> /dev/null)" | says 'Installed\.'
}

try_service() {
  ~/'my bin/ax' crew install
  systemctl --user is-enabled ax-crew
  run '{name: a, run: "echo confined as $(id -un)"}' | says 'confined as sandbox'
  systemctl --user kill --kill-whom main --signal KILL ax-crew
  run '{name: a, run: "echo back as $(id -un)"}' | says 'back as sandbox'
  systemctl --user show --property NRestarts ax-crew | says '=1$'
}

try_memory_limit() {
  local hold='head -c 100M /dev/zero | tail -c 100M | wc -c'
  run "{name: a, resources: {limits: {memory: 256Mi}}, run: '$hold'}" | says 104857600
  run "{name: a, resources: {limits: {memory: 64Mi}}, run: '$hold'}" | says 'out of memory'
}

try_cpu_limit() {
  local spin='TIMEFORMAT=\"used %P\"; time while ((SECONDS < 15)); do :; done'
  run "{name: a, shell: bash, resources: {limits: {cpu: 100m}}, run: \"$spin\"}" | says 'used ([0-9]|1[0-2])\.'
}

# forks prints a script that starts up to 200 processes, and says how many it got.
forks() { echo 'for i in $(seq 200); do echo $i > count; sleep 600 & done'; }

try_process_limit() {
  run "{name: a, resources: {limits: {processes: 40}}, run: 'sh -c ''$(forks)'' || read n < count; echo stopped at \$n'}" | says 'stopped at [1-4][0-9]$'
}

# Three quarters of 400 for all tasks, and half of that for one.
try_default_process_limit() {
  systemctl --user set-property ax-crew TasksMax=400
  systemctl --user restart ax-crew
  run "{name: a, run: 'sh -c ''$(forks)'' || read n < count; echo stopped at \$n'}" | says 'stopped at ([5-9]|1[0-5])[0-9]$'
}

try_overlay() {
  git init -q cached && cd cached
  git -c user.name=t -c user.email=t@localhost commit -qm base --allow-empty
  run '{name: a, run: "mkdir -p $GOCACHE; echo kept > $GOCACHE/a"}' --repo . | says 'a: completed'
  run '{name: a, run: "echo spoilt > $GOCACHE/a; false"}' --repo . | says "exit code 1"
  run '{name: a, run: "echo $(cat $GOCACHE/a) on $(stat -fc %T $GOCACHE)"}' --repo . | says 'kept on overlay'
}

try_uninstall() {
  ~/'my bin/ax' crew uninstall
  test "$(systemctl --user is-active ax-crew)" = inactive
  test -z "$(pgrep -f 'ax-sandbox|crew connect')"
  systemctl --user stop gateway
}

try_sandbox_tests() {
  systemd-run --user --quiet --scope -p Delegate=yes local.test -test.timeout 1h -test.v |
    grep --line-buffered -E '^ *(--- (FAIL|SKIP)|[a-z_]+\.go:)|^(--- |PASS|FAIL|panic)'
}

if (($#)); then
  set -eo pipefail
  cd
  "$@"
  exit
fi

uname -srm
echo "=== packaged_profile"
apparmor_parser -r /etc/apparmor.d/axcrew && says '^axcrew ' < /sys/kernel/security/apparmor/profiles || failed+=" packaged_profile"
try proof namespaces
echo 0 > /proc/sys/user/max_user_namespaces
try proof landlock
echo 1000 > /proc/sys/user/max_user_namespaces
try case_folding

# Ubuntu lets a program that has no profile make a user namespace, but gives it no capabilities there. Debian's kernel
# has no such rule, so this profile does the same to the user's own programs.
apparmor_parser -r <<< 'abi <abi/4.0>, profile restricted /home/tester/** flags=(attach_disconnected) {
  /** rwlkmix, / r, network, signal, ptrace, unix, dbus, userns, /usr/bin/{sudo,systemctl} ux, }' || failed+=" restriction"
try gateway
as_on_ubuntu try declining_the_profile
try service_under_landlock
as_on_ubuntu try accepting_the_profile
for trial in service memory_limit cpu_limit process_limit default_process_limit overlay uninstall sandbox_tests; do try $trial; done

if [ -z "$failed" ]; then echo "All passed"; else echo "Failed:$failed"; fi
