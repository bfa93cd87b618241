#!/bin/sh
# Runs tests on real Firecracker with Chromium, on a host whose own KVM cannot boot Linux.
#
#   t/nested/run.sh TEST...
#
# QEMU's emulated CPU has AMD's virtualization extensions, so an outer guest that loads kvm-amd has
# a true /dev/kvm. It bakes a golden on Firecracker and runs the tests. Pictures and records
# land in build/nested/kept. Run it on an idle host: on a busy one, the inner guest's kernel now
# and then hangs or crashes, for a reason that is not known.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
build=${FCVM_BUILD:-$top/build}
work=$build/nested
export FCVM_HOME="${FCVM_TEST_HOME:-$build/home}" PATH="$build/bin:$PATH"

firecracker=${FCVM_FIRECRACKER:-$(command -v firecracker || :)}
if [ -z "$firecracker" ] || [ "$(uname -m)" != x86_64 ]; then
	echo "1..0 # SKIP it needs Firecracker, on x86-64"
	exit 0
fi

# The outer guest's root: what the tests use, and the libraries that the programs link.
make_root() {
	libraries=$(ldd "$build"/bin/fc-golden "$build"/bin/fc-netslot "$build"/bin/fc-cdp-shot "$firecracker" 2>/dev/null |
		awk '$3 ~ /^\// { sub(/.*\//, "", $3); print "*/" $3 }' | sort -u | xargs dpkg-query -S | cut -d: -f1 | sort -u)
	kernel=$(fc-image resolve "$FCVM_HOME/images/apt" busybox | awk 'NR == 1 { print $1 }')
	# shellcheck disable=SC2086
	fc-image build "$FCVM_HOME/images/apt" "$work/outer" $libraries "$kernel" busybox ca-certificates dash \
		coreutils util-linux mount grep sed findutils procps kmod iproute2 nftables jq python3 openssl curl slirp4netns
}

make_payload() {
	payload=$work/payload
	golden=$(fc-golden show | jq -r .folder)
	rm -rf "$payload"
	mkdir -p "$payload/build/image" "$payload/lib"
	cp -r "$top/t" "$top/fixtures" "$payload"
	cp -r "$build/bin" "$build/tools" "$payload/build"
	cp "$firecracker" "$payload/build/bin/firecracker"
	cp "$golden/kernel" "$golden/root" "$payload/build/image"
	fc-image initrd "$work/outer/modules" "$build/bin/fc-agent" "$payload/build/image/initrd"
	cp -rL "$build/sites" "$payload/build" 2>/dev/null || echo "no real sites; run: make sites" >&2
	echo "$*" >"$payload/tests"
	mkfs.erofs --quiet --all-root "$work/payload.img" "$payload" >/dev/null
	rm -rf "$payload"
}

# The first stage needs a shell, so it borrows the host's busybox.
make_initrd() {
	stage=$work/stage
	rm -rf "$stage"
	mkdir -p "$stage/bin"
	cp "$top/t/nested/init.sh" "$stage/init"
	cp "$(command -v busybox)" "$stage/bin"
	ldd "$stage/bin/busybox" 2>/dev/null | grep -o '/[^ ]*' | xargs -r cp --parents -t "$stage"
	{ cat "$work/outer/modules" && (cd "$stage" && find . | cpio -o -H newc --quiet); } >"$work/initrd"
}

disk() {
	echo "-drive id=$1,if=none,format=raw,file=$2 -device virtio-blk-device,drive=$1,serial=$1"
}

mkdir -p "$work/kept"
[ -f "$work/outer/modules" ] || make_root
make_payload "$@"
make_initrd
rm -f "$work/results.tar"
truncate -s 64M "$work/results.tar"

# The emulated counter is the host's, and a guest that has to measure its rate can hang.
# Protection keys are off because QEMU loses them between guests, which crashes V8.
rate=$(awk '/^cpu MHz/ { printf "%d", $4 * 1000; exit }' /proc/cpuinfo)
cd "$work"
# shellcheck disable=SC2046
timeout "${FCVM_NESTED_SECONDS:-5400}" qemu-system-x86_64 -M microvm,x-option-roms=off,rtc=on \
	-accel tcg,thread=multi -cpu max,la57=off,pku=off -smp 2 -m 10G -nodefaults -display none -no-reboot -serial stdio \
	-global virtio-mmio.force-legacy=false -kernel outer/kernel -initrd initrd \
	-append "console=ttyS0 quiet reboot=t panic=-1 pci=off tsc=reliable tsc_early_khz=$rate" \
	$(disk root outer/root) $(disk payload payload.img) $(disk results results.tar) </dev/null | tee console
tar -xf results.tar -C kept
rm payload.img results.tar
grep -q '^nested: all passed' console
