#!/bin/sh
# What the emulated host does once it has booted: ann installs the package, and runs each test from a
# login of her own.

verdict="all passed"
# QEMU's arm64 machine numbers its disks in reverse, so there the golden has two.
disk=$([ "$(uname -m)" != aarch64 ] || echo --disk 256M)

# as_ann VMM COMMAND. Every guest instruction is emulated twice over here, so pages get longer, and
# there are fewer.
as_ann() {
	su --login ann --command "FCVM_TEST_VMM=$1 FCVM_TEST_HOME=/home/ann/$1 FCVM_TEST_PICTURES=/kept \
		FCVM_RECORDS=/kept FCVM_TEST_TIMEOUT=15m FCVM_TEST_JOBS=1 FCVM_CLONES=5 FCVM_NESTED=1 TMPDIR=/var/tmp $2" </dev/null
}

bake() {
	[ -e "/home/ann/$1/goldens/default" ] || as_ann "$1" "FCVM_HOME=/home/ann/$1 fc-golden build \
		--image /fcvm/build/image --vmm $1 --accel kvm --vcpus 1 --memory 768 $disk"
}

# run VMM TEST. Those of Chromium and of the system run as a user's own commands do, and not as the
# root of a user namespace; this host has no network to keep them from.
run() {
	echo "# $2 on $1, at $(cut -d. -f1 /proc/uptime) s"
	if [ "$1" = firecracker ] && [ ! -x /usr/local/bin/firecracker ]; then
		echo "1..0 # SKIP Firecracker is not installed"
		return
	fi
	! grep -qs 'tools/guest.sh\|need_golden\|FCVM_TEST_HOME' "/fcvm/$2" || bake "$1" || return
	case $2 in
	t/5* | t/nested/*) as_ann "$1" "FCVM_TEST_INSIDE=1 /fcvm/$2" ;;
	*) as_ann "$1" "/fcvm/$2" ;;
	esac
}

uname -srm
[ ! -f /fcvm/bin/firecracker ] || install /fcvm/bin/firecracker /usr/local/bin
as_ann none 'sudo DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends /fcvm/build/*.deb >/dev/null' || verdict="no package"
setfacl -m u:ann:rw /dev/userfaultfd
read -r tests </fcvm/tests
for test in $tests; do
	run "${test%%:*}" "${test#*:}" || verdict="some failed"
done
echo "nested: $verdict, at $(cut -d. -f1 /proc/uptime) s"
