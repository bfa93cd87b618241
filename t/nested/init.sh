#!/bin/busybox sh
# shellcheck shell=sh
# The emulated host's initramfs: it mounts the disk, and hands over to systemd.

busybox mkdir -p /dev /new
busybox mount -t devtmpfs dev /dev
for module in /modules/*; do
	busybox insmod "$module"
done
busybox mount -t ext4 -o noatime /dev/vda /new
exec busybox switch_root /new /sbin/init
