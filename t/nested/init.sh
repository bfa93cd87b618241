#!/bin/busybox sh
# shellcheck shell=sh
# The outer guest's init: from the initramfs to its root, then to the tests.

disk() {
	echo "/dev/$(grep -lx "$1" /sys/block/vd*/serial | cut -d/ -f4)"
}

if [ ! -d /fcvm ]; then
	busybox mkdir -p /dev /proc /sys /lower /upper /new /sbin /usr/bin /usr/sbin
	busybox mount -t proc proc /proc
	busybox --install -s
	mount -t devtmpfs dev /dev
	mount -t sysfs sys /sys
	for module in /modules/*; do
		insmod "$module"
	done
	mount -t erofs -o ro "$(disk root)" /lower
	mount -t tmpfs -o size=5g,mode=755 upper /upper
	mkdir /upper/files /upper/work
	mount -t overlay -o lowerdir=/lower,upperdir=/upper/files,workdir=/upper/work root /new
	mkdir /new/fcvm
	mount -t erofs -o ro "$(disk payload)" /new/fcvm
	for folder in dev proc sys; do
		mount --move /$folder /new/$folder
	done
	exec switch_root /new /bin/sh /fcvm/t/nested/init.sh
fi

export PATH=/fcvm/build/bin:/usr/sbin:/usr/bin FCVM_TEST_HOME=/tmp/home FCVM_TEST_PICTURES=/tmp/kept FCVM_RECORDS=/tmp/kept
busybox --install -s
mount -t tmpfs -o size=7g tmp /tmp
mount -t cgroup2 cgroup /sys/fs/cgroup
echo +memory +cpu +pids >/sys/fs/cgroup/cgroup.subtree_control
ln -s /proc/self/fd /dev/fd
mkdir $FCVM_TEST_PICTURES
depmod
modprobe -a kvm-amd tun veth
ip link set lo up

# Every guest instruction is emulated twice over here, so pages get longer, and there are fewer.
export FCVM_TEST_TIMEOUT=10m FCVM_CLONES=5 FCVM_NESTED=1
verdict="all passed"
FCVM_HOME=$FCVM_TEST_HOME fc-golden build --image /fcvm/build/image --vmm firecracker --vcpus 1 --memory 768 ||
	verdict="no golden"
read -r tests </fcvm/tests
for test in $tests; do
	echo "# $test"
	sh "/fcvm/$test" || verdict="some failed"
	tar -cf "$(disk results)" -C $FCVM_TEST_PICTURES .
	sync
done
echo "nested: $verdict"
busybox reboot -f
