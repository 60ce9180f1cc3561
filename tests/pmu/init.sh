#!/bin/busybox sh
# shellcheck shell=sh
# The guest's first process. Each line on the console is a user and a command in base64, and is
# answered with the command's status, output and errors.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
chmod 1777 /tmp
chown -R 1000 /home
ifconfig lo up
stty raw -echo
echo "@ready"
while read -r user command; do
  su "$user" -c "cd /home && $(echo "$command" | base64 -d)" </dev/null >/tmp/out 2>/tmp/errors
  echo "@result $? $(base64 /tmp/out | tr -d '\n') $(base64 /tmp/errors | tr -d '\n')"
done
