#!/bin/sh
# Runs tests on an emulated Debian 13 host that has systemd and a true /dev/kvm, as an ordinary user
# who has installed our package. It needs root, on x86-64.
#
#   t/nested/run.sh amd64|arm64 VMM:TEST...
#
# VMM is qemu or firecracker. For arm64, the kernel must be set up to run its programs, as
# qemu-user-static does, and $FCVM_FIRECRACKER_ARM64 names Firecracker. The log, pictures and records
# land in build/nested/NAME/kept, where NAME is $FCVM_NESTED_NAME or ARCH. Runs with different names
# may overlap. The host has no network card.
#
# The emulator is some twenty times slower than a CPU, so a page would see twenty times as many of
# the browser's and the kernel's timers. $FCVM_NESTED_SLOWDOWN slows the host's clocks to match.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
build=${FCVM_BUILD:-$top/build}
arch=$1
shift
host=$build/nested/host-$arch
work=$build/nested/${FCVM_NESTED_NAME:-$arch}
slowdown=${FCVM_NESTED_SLOWDOWN:-1}

skip_all() {
	echo "1..0 # SKIP $1"
	exit 0
}

[ "$(id -u) $(uname -m)" = "0 x86_64" ] || skip_all "it needs root, on x86-64"
arch-test "$arch" >/dev/null || skip_all "this kernel cannot run $arch programs; install qemu-user-static"

case $arch in
amd64)
	# The emulated counter is the host's, and a guest that has to measure its rate can hang.
	# Protection keys are off because QEMU loses them between guests, which crashes V8.
	rate=$(awk -v by="$slowdown" '/^cpu MHz/ { printf "%d", $4 * 1000 * by; exit }' /proc/cpuinfo)
	machine="qemu-system-x86_64 -M q35 -cpu max,la57=off,pku=off"
	arguments="console=ttyS0 tsc=reliable tsc_early_khz=$rate no_timer_check"
	packages="qemu-system-x86 ufw firewalld xfsprogs libhttp-parser2.9" # the last is for 0.2.0
	;;
arm64)
	machine="qemu-system-aarch64 -M virt,virtualization=on,gic-version=3 -cpu neoverse-n1"
	arguments=console=ttyAMA0
	packages="qemu-system-arm libasan8 libubsan1"
	;;
esac

# The tests of containers have a disk of their own, since containerd would slow the others.
case $* in
*podman.sh* | *kubernetes.sh*)
	containers=yes
	packages="$packages podman crun uidmap passt containerd runc containernetworking-plugins"
	;;
esac

mkdir -p "$work/payload"
exec 8>"$host.lock" # the runs of one architecture share a builder and a disk
flock -w 3600 8
"$top/t/nested/stage.sh" "$arch" "$work/payload"
if [ -n "${containers-}" ]; then
	host=$host-containers
	"$top/t/nested/stage-containers.sh" "$work/payload"
fi
echo "$*" >"$work/payload/tests"
needed=$(dpkg-deb --field "$work"/payload/build/*.deb Depends | sed 's/ ([^)]*)//g; s/ | [^,]*//g; s/,//g')
packages="$needed $packages jq python3 curl openssl iproute2 nftables procps tcpdump imagemagick libjpeg-turbo-progs fontconfig"
if ! grep -qsxF "$packages" "$host/packages"; then
	# shellcheck disable=SC2086
	"$top/t/nested/make-host.sh" "$arch" "$host" $packages
	echo "$packages" >"$host/packages"
fi
flock -u 8
rm -rf "$work/kept"
mkdir -m 777 "$work/kept"
: >"$work/kept/log"

# One CPU, since with two the emulator now and then gives the inner guest an interrupt twice: see
# t/nested/interrupts.sh. It can also halt for good with a timer's interrupt pending, until a key
# raises another.
cd "$work"
[ "$slowdown" = 1 ] || machine="faketime -m -f +0x$(awk "BEGIN { print 1 / $slowdown }") $machine"
# shellcheck disable=SC2086
while sleep 5 && echo sendkey shift; do :; done | timeout "${FCVM_NESTED_SECONDS:-10800}" $machine -accel tcg,thread=multi -smp "${FCVM_NESTED_CPUS:-1}" -m 6G \
	-nodefaults -display none -no-reboot -serial file:console -monitor stdio -qmp unix:monitor,server=on,wait=off \
	-kernel "$host/kernel" -initrd "$host/initrd" -append "$arguments quiet panic=-1 mitigations=off" \
	-drive "if=virtio,format=raw,file=$host/disk,snapshot=on" \
	-virtfs local,path=payload,mount_tag=payload,security_model=none,readonly=on \
	-virtfs local,path=kept,mount_tag=kept,security_model=mapped-xattr,fmode=0644 >/dev/null &
trap 'kill $! 2>/dev/null' EXIT
tail -n +1 -f --pid=$! kept/log
trap - EXIT
grep -q '^nested: all passed' kept/log
