#!/bin/sh
# Makes the guest image for fc-golden from Debian's packages, through the host's apt sources.
#
#   fc-image resolve CACHE PACKAGE...   update the lists; print "NAME VERSION" for each package
#   fc-image build CACHE OUT PACKAGE... write OUT/kernel, OUT/root and OUT/modules
#   fc-image initrd MODULES AGENT OUT   write the initramfs
#
# apt works on private lists and an empty package database, and packages are unpacked without
# running their scripts. So nothing here needs root, or runs code from a package on the host.
set -eu
export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"
umask 022

modules='virtio_mmio virtio_blk virtio_net virtio_console vmw_vsock_virtio_transport
	erofs overlay ext4'

die() {
	echo "$*" >&2
	exit 1
}

apt_get() {
	apt-get -q -y --no-install-recommends -o Dir::State::lists="$cache/lists" \
		-o Dir::State::status="$cache/status" -o Dir::State::extended_states="$cache/states" \
		-o Dir::Cache="$cache" -o Dir::Cache::pkgcache=pkgcache.bin -o Debug::NoLocking=1 \
		-o Dir::Cache::srcpkgcache=srcpkgcache.bin -o Acquire::GzipIndexes=false \
		-o APT::Sandbox::User="$(id -un 2>/dev/null || echo root)" -o Acquire::Languages=none \
		-o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false \
		-o Acquire::IndexTargets::deb::Contents-deb::DefaultEnabled=false \
		-c "$cache/apt.conf" "$@"
}

open_cache() {
	cache=$1
	mkdir -p "$cache/lists/partial" "$cache/archives/partial"
	[ -e "$cache/status" ] || : >"$cache/status"
	# The host's hooks are for the host's own database.
	printf '#clear %s;\n' APT::Update::Pre-Invoke APT::Update::Post-Invoke \
		APT::Update::Post-Invoke-Success >"$cache/apt.conf"
}

# The kernel's package is named outright: its metapackage would bring initramfs-tools and udev.
kernel_package() {
	apt_get -s install "linux-image-cloud-$(dpkg --print-architecture)" |
		awk '$1 == "Inst" && $2 ~ /^linux-image-[0-9]/ { print $2, substr($3, 2); exit }' | grep . ||
		die "apt has no Debian cloud kernel; fcvm needs Debian's sources, and to reach them once"
}

resolve() {
	# One dead source, or no network, should not stop a build that the lists at hand allow.
	apt_get -o Acquire::Retries=0 update >"$cache/update.log" 2>&1 || :
	kernel_package
	plan=$(apt_get -s install "$@")
	echo "$plan" | awk '$1 == "Inst" { print $2, substr($3, 2) }' | sort
}

unpack() {
	dpkg-deb --fsys-tarfile "$1" >"$work/package.tar"
	tar -xf "$work/package.tar" -C "$2" --keep-directory-symlink --no-same-owner \
		--exclude=./usr/share/doc --exclude=./usr/share/man --exclude=./usr/share/locale \
		--exclude='libVk*' --exclude='libLLVM*' --exclude='libz3*' --exclude='*_dri.so'
}

# What the packages' scripts would have done, as far as the guest needs it.
configure() {
	root=$1
	mkdir -p "$root/etc/ssl/certs" "$root/etc/fonts/conf.d" "$root/dev" "$root/proc" "$root/sys" \
		"$root/tmp" "$root/run" "$root/root" "$root/home" "$root/var/cache/fontconfig"
	cat "$root"/usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
	printf '%s\n' root:x:0:0::/root:/bin/sh browser:x:1000:1000::/home/browser:/bin/sh \
		>"$root/etc/passwd"
	printf '%s\n' root:x:0: browser:x:1000: >"$root/etc/group"
	printf '%s\n' '127.0.0.1 localhost' '::1 localhost' >"$root/etc/hosts"
	echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
	for rule in 10-hinting-slight 70-no-bitmaps; do
		ln -sf "/usr/share/fontconfig/conf.avail/$rule.conf" "$root/etc/fonts/conf.d/"
	done
	find "$root" -type f -perm /6000 -exec chmod ug-s {} +
}

# Firecracker wants the ELF inside an x86 bzImage, and QEMU boots it faster too.
extract_kernel() {
	word() { od -An -tu"$1" -j"$2" -N"$1" "$3" | tr -d ' '; }
	if [ "$(word 4 514 "$1")" != 1400005704 ]; then # "HdrS"
		cp "$1" "$2"
		return
	fi
	start=$((($(word 1 497 "$1") + 1) * 512 + $(word 4 584 "$1")))
	# The payload ends with its unpacked size, which is not part of the stream.
	tail -c +$((start + 1)) "$1" | head -c $(($(word 4 588 "$1") - 4)) >"$work/payload"
	magic=$(word 2 0 "$work/payload")
	case $magic in
	8450) lz4 -dc ;;
	14333) xz -dc ;;
	46376) zstd -dc ;;
	*) die "the kernel is compressed in an unknown way" ;;
	esac <"$work/payload" >"$2"
}

# Modules are numbered in the order in which the agent must load them.
collect_modules() {
	release=$(ls "$1/lib/modules")
	depmod -b "$1" "$release"
	mkdir -p "$work/initrd/modules"
	# shellcheck disable=SC2086
	modprobe -C /dev/null -d "$1" -S "$release" --show-depends -a $modules >"$work/order"
	sed -n 's/^insmod \(.*\.ko[.a-z]*\) *$/\1/p' "$work/order" | awk '!seen[$0]++' | {
		number=100
		while read -r module; do
			number=$((number + 1))
			xz -dcf "$module" >"$work/initrd/modules/$number-$(basename "$module" .xz)"
		done
	}
	archive "$work/initrd" >"$2"
}

archive() {
	(cd "$1" && find . -mindepth 1 -exec touch -d @0 {} + &&
		find . -mindepth 1 | sort | cpio -o -H newc -R 0:0 --reproducible --quiet)
}

build() {
	out=$1
	shift
	work=$out/work
	mkdir -p "$work/debs/partial" "$work/linux/usr/lib" "$work/root"
	kernel=$(kernel_package)
	apt_get -o Dir::Cache::archives="$work/debs" --download-only install "$@" >/dev/null
	(cd "$work/linux" && apt_get download "${kernel% *}" >/dev/null)

	for folder in bin sbin lib lib64; do
		mkdir -p "$work/root/usr/$folder"
		ln -s "usr/$folder" "$work/root/$folder"
	done
	for package in "$work"/debs/*.deb; do
		unpack "$package" "$work/root"
	done
	configure "$work/root"
	mkfs.erofs --quiet --all-root -x-1 -T0 -Enoinline_data "$out/root" "$work/root" >/dev/null

	ln -s usr/lib "$work/linux/lib"
	unpack "$work"/linux/*.deb "$work/linux"
	extract_kernel "$work"/linux/boot/vmlinuz-* "$out/kernel"
	collect_modules "$work/linux" "$out/modules"
	rm -rf "$work"
}

initrd() {
	work=$3.work
	mkdir "$work"
	install -m 755 "$2" "$work/init"
	{ cat "$1" && archive "$work"; } >"$3"
	rm -r "$work"
}

command=$1
shift
case $command in
resolve | build)
	open_cache "$1"
	shift
	"$command" "$@"
	;;
initrd) initrd "$@" ;;
*) die "fc-image: unknown command $command" ;;
esac
