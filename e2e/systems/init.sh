#!/bin/bash
# The first process of arm64.sh's machine. It sets up what systemd would, and then works as an ordinary user.
export PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t securityfs security /sys/kernel/security
mount -t cgroup2 cgroup /sys/fs/cgroup
mountpoint -q /dev || mount -t devtmpfs dev /dev
mkdir -p /dev/pts /dev/shm /mnt /home/tester/folding
mount /dev/nvme0n2 /mnt && mount --bind /mnt/top /home/tester/folding
mount -t devpts -o ptmxmode=666 pts /dev/pts
ln -s /proc/self/fd /dev/fd
ip link set lo up
insmod /usr/lib/modules/*/kernel/fs/overlayfs/overlay.ko*
printf 'root:x:0:0::/root:/bin/bash\ntester:x:1000:1000::/home/tester:/bin/bash\n' > /etc/passwd
printf 'root:x:0:\ntester:x:1000:\n' > /etc/group
echo '127.0.0.1 localhost' > /etc/hosts
chmod 1777 /tmp /var/tmp
chown -R tester /home/tester
mkdir -p /sys/fs/cgroup/tester/shell
echo '+cpu +memory +pids' | tee /sys/fs/cgroup/{,tester/}cgroup.subtree_control > /dev/null
chown -R tester /sys/fs/cgroup/tester
echo 0 > /sys/fs/cgroup/tester/shell/cgroup.procs
uname -srm

failed=
# try NAME SCRIPT runs the script as the user.
try() {
  echo "=== $1"
  HOME=/home/tester setpriv --reuid 1000 --regid 1000 --clear-groups bash -eo pipefail -c "cd; $2" 2>&1 || failed="$failed, $1"
}
# alone COMMAND... runs it in a delegated cgroup of its own, as a service would be.
alone() (echo 0 > "$(mktemp -d /sys/fs/cgroup/tester/XXXX)/cgroup.procs" && exec "$@")
export -f alone
# flow NAME TASKS saves a workflow.
flow() { printf 'apiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: %s}\nspec:\n  tasks:\n  %s\n' "$1" "$2" > "/tmp/$1.yaml"; }
proved='alone ax doctor --report | tee /tmp/report; grep -q "$1 is offered" /tmp/report; ! grep -q FAIL /tmp/report'

echo "=== the AppArmor profile"
apparmor_parser -r /etc/apparmor.d/axcrew && grep axcrew /sys/kernel/security/apparmor/profiles || failed="$failed, AppArmor"
try "the proof" "set namespaces; $proved"

flow limits '- {name: a, resources: {limits: {memory: 64Mi, cpu: 500m, processes: 50}}, run: "head -c 200M /dev/zero | tail -c 200M >/dev/null"}'
try "a limit on memory" 'alone axcrew run --local /tmp/limits.yaml 2>&1 | tee /tmp/said || true; grep -q "out of memory" /tmp/said'

flow work '- {name: a, run: "test README -ef readme; echo new > added"}'
try "work on a disk that ignores case" '
git init -q repo; cd repo; echo upper > README; echo lower > readme; git add .; git -c user.name=t -c user.email=t@localhost commit -qm base
mkdir ~/folding/ax; export AX_HOME=~/folding/ax AXCREW_HOME=~/folding/axcrew TMPDIR=~/folding
axcrew run --local --repo . /tmp/work.yaml 2>&1 | cat
git diff --name-status HEAD $(git branch --list "axcrew/*") | tee /tmp/status; test "$(cut -f2 /tmp/status)" = added; test -d ~/folding/AX'

echo 0 > /proc/sys/user/max_user_namespaces
try "the proof, without namespaces" "set landlock; $proved"
echo 1000 > /proc/sys/user/max_user_namespaces

try "the sandbox's tests" 'alone local.test -test.timeout 50m -test.v | grep --line-buffered -E "^ *(--- (FAIL|SKIP)|[a-z_]+\.go:)|^(--- |PASS|FAIL|panic)"'

if [ -z "$failed" ]; then echo "All passed"; else echo "Failed: ${failed#, }"; fi
echo o > /proc/sysrq-trigger
sleep 60
