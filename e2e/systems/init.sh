#!/bin/bash
# The first process of arm64.sh's machine. Its packages were only unpacked, so this does what installing them would
# have done. Then it becomes systemd, which runs trials.sh.
set -e
export PATH=/usr/sbin:/usr/bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
echo 'u tester 1000 - /home/tester /bin/bash' | SYSTEMD_LOG_LEVEL=warning systemd-sysusers - /usr/lib/sysusers.d/{basic,dbus,systemd-journal}.conf
for stack in auth account password session; do echo "$stack required pam_permit.so"; done | tee /etc/pam.d/common-{auth,account,password,session,session-noninteractive} > /dev/null
echo 'tester ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/tester
echo "127.0.0.1 localhost $(cat /etc/hostname)" > /etc/hosts
tr -d - < /proc/sys/kernel/random/uuid > /etc/machine-id # or systemd would take this for a first boot, and ask questions
for module in fs/overlayfs/overlay drivers/block/virtio_blk; do insmod /usr/lib/modules/*/kernel/$module.ko*; done

mkdir -p /mnt /home/tester/folding /var/lib/systemd/linger
mount /dev/vda /mnt
mount --bind /mnt/top /home/tester/folding
chown -R tester /home/tester
touch /var/lib/systemd/linger/tester /{etc,var}/.updated # The last two spare a minute of rebuilding caches.

cat > /etc/systemd/system/trials.service <<UNIT
[Unit]
Wants=dbus.socket systemd-logind.service user@1000.service
After=user@1000.service
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
ExecStart=/trials.sh
StandardOutput=file:/dev/console
UNIT
exec /usr/lib/systemd/systemd --unit=trials.service
