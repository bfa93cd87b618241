#!/bin/sh
# Makes the guest image for fc-golden from Debian's packages.
#
#   fc-image [OPTION...] resolve CACHE PACKAGE...    update the lists; print "NAME VERSION" lines
#   fc-image [OPTION...] build CACHE OUT PACKAGE...  write OUT/kernel, OUT/root and OUT/modules
#   fc-image initrd MODULES AGENT OUT                write the initramfs
#
#   -s SUITE    Debian's release
#   -m URL      its archive; given again, the archive of its security updates
#   -a ARCH     Debian's name for the guest's architecture, if that is not the host's
#
# apt works on private sources, lists and an empty package database, and packages are unpacked
# without running their scripts. So nothing here needs root, or runs code from a package on the host.
#
# resolve touches CACHE/checked if it reached all of Debian's sources, and otherwise leaves the
# reason in CACHE/problem.
set -eu
export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"
umask 022

keyring=/usr/share/keyrings/debian-archive-keyring.gpg
modules='virtio_mmio virtio_blk virtio_net virtio_console vmw_vsock_virtio_transport
	erofs overlay ext4'

die() {
	echo "$*" >&2
	exit 1
}

apt_get() {
	verb=$1
	shift
	apt-get -c "$cache/apt.conf" -o Dir::State::lists="$cache/lists" \
		-o Dir::State::status="$cache/status" -o Dir::State::extended_states="$cache/states" \
		-o Dir::Cache="$cache" -o Dir::Etc::sourcelist="$cache/sources.list" \
		-o Dir::Etc::sourceparts="$cache/sources" "$verb" "$@"
}

# The host's settings hold, as its proxy must, except for these. A sandbox user of root means that apt
# stays whoever it is, since its own user could not write to this cache.
write_settings() {
	cat <<-EOF
		#clear APT::Update;
		#clear APT::Architectures;
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Install-Recommends false;
		APT::Install-Suggests false;
		APT::Get::Assume-Yes true;
		APT::Get::AllowUnauthenticated false;
		APT::Sandbox::User root;
		Acquire::AllowInsecureRepositories false;
		Acquire::AllowDowngradeToInsecureRepositories false;
		Acquire::AllowWeakRepositories false;
		Acquire::AllowReleaseInfoChange true;
		Acquire::GzipIndexes false;
		Acquire::IndexTargets::deb::DEP-11::DefaultEnabled false;
		Acquire::IndexTargets::deb::Contents-deb::DefaultEnabled false;
		Acquire::IndexTargets::deb::CNF::DefaultEnabled false;
		#clear Acquire::Languages;
		Acquire::Languages "none";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Cache::srcpkgcache "srcpkgcache.bin";
		Debug::NoLocking true;
		quiet 1;
	EOF
	# The host's pins are about the host's release.
	[ -z "$suite" ] || printf '%s\n' '#clear APT::Default-Release;' \
		'Dir::Etc::preferences "/dev/null";' 'Dir::Etc::preferencesparts "/dev/null";'
}

# Copies, without the options that would let a source go unsigned.
copy_host_sources() {
	list='' parts=''
	eval "$(apt-config shell list Dir::Etc::sourcelist/f parts Dir::Etc::sourceparts/d)"
	for file in "$list" "$parts"*.list "$parts"*.sources; do
		copy=$cache/sources/${file##*/}
		[ "$file" != "$list" ] || copy=$cache/sources.list
		[ ! -f "$file" ] || [ ! -r "$file" ] ||
			sed -E 's/((trusted|allow-insecure|allow-weak|allow-downgrade-to-insecure)(=|:\s*))[^] ]+/\1no/Ig
				s/trusted=no//Ig; /^trusted:/Id' "$file" >"$copy"
	done
}

# mmdebstrap knows where Debian's archives are. It is asked about "stable" because it leaves out the
# security updates of a code name that is newer than itself.
find_archives() {
	command -v mmdebstrap >/dev/null || die "Debian's archives are found with mmdebstrap; as root, run: apt-get install mmdebstrap"
	empty=$(mktemp -d)
	mmdebstrap --quiet --mode=chrootless --variant=extract --skip=update,check/chrootless \
		--keyring=$keyring stable "$empty" </dev/null >/dev/null
	mirror=${mirror:-$(sed -n 's/.* \([^ ]*\) stable main$/\1/p' "$empty/etc/apt/sources.list")}
	security=$(sed -n 's/.* \([^ ]*\) stable-security main$/\1/p' "$empty/etc/apt/sources.list")
	rm -rf "$empty"
}

write_debian_sources() {
	[ -r $keyring ] || die "Debian's keyring is missing; as root, run: apt-get install debian-archive-keyring"
	[ -n "$security" ] || find_archives
	{
		echo "deb [signed-by=$keyring] $mirror $suite main"
		case $suite in
		sid | unstable) ;;
		*) echo "deb [signed-by=$keyring] $security $suite-security main" ;;
		esac
	} >"$cache/sources.list"
}

# An empty $suite stands for the host's own sources.
choose_suite() {
	# shellcheck disable=SC1091
	own=$(. /etc/os-release && [ "${ID-}" = debian ] && echo "${VERSION_CODENAME:-sid}") || own=
	[ -n "$suite" ] || { [ -n "$own" ] && [ -z "$mirror" ]; } || suite=${own:-stable}
}

open_cache() {
	cache=$1
	arch=${arch:-$(dpkg --print-architecture)}
	rm -rf "$cache/sources"
	mkdir -p "$cache/lists/partial" "$cache/archives/partial" "$cache/sources"
	[ -e "$cache/status" ] || : >"$cache/status"
	: >"$cache/sources.list"
	choose_suite
	write_settings >"$cache/apt.conf"
	if [ -n "$suite" ]; then write_debian_sources; else copy_host_sources; fi
}

# The kernel's package is named outright: its metapackage would bring initramfs-tools and udev.
kernel_package() {
	apt_get install -s "linux-image-cloud-$arch" 2>/dev/null |
		awk '$1 == "Inst" && $2 ~ /^linux-image-[0-9]/ { print $2, substr($3, 2); exit }' | grep . ||
		die "apt has no Debian kernel${suite:+ in \"$suite\"}; check the sources, or give --suite or --mirror" \
			"$(echo && grep '^[EW]: ' "$cache/update.log")"
}

# One dead source, or no network, should not stop a build that the lists at hand allow. Of the host's
# sources, only Debian's own matter.
update() {
	apt_get update -o Acquire::Retries=0 >"$cache/update.log" 2>&1 || :
	if [ -n "$suite" ]; then
		awk '{ sub("/$", "", $3); print $3 "/dists/" $4 "/"; print $3 " " $4 " " }' "$cache/sources.list"
	else
		echo -security/ # even if it was never reached, so that its origin is not known
		# shellcheck disable=SC2016
		apt_get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' |
			awk '{ sub("/$", "", $1); print $1 "/dists/" $2 "/"; print $1 " " $2 " " }'
	fi >"$cache/watched"
	# A missing key is only a warning where another key has signed too.
	if ! grep -E '^(E: |W: Failed to fetch)' "$cache/update.log" | grep -m 1 -Ff "$cache/watched" >"$cache/problem"; then
		rm "$cache/problem"
		touch "$cache/checked"
	fi
}

resolve() {
	update
	kernel_package
	plan=$(apt_get install -s "$@")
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

# Firecracker wants the kernel inside an x86 bzImage or an EFI image, and QEMU boots it faster too.
extract_kernel() {
	word() { od -An -tu"$1" -j"$2" -N"$1" "$3" | tr -d ' '; }
	if [ "$(word 4 514 "$1")" = 1400005704 ]; then # "HdrS"
		start=$((($(word 1 497 "$1") + 1) * 512 + $(word 4 584 "$1")))
		# The payload ends with its unpacked size, which is not part of the stream.
		length=$(($(word 4 588 "$1") - 4))
	elif [ "$(word 4 4 "$1")" = 1735223674 ]; then # "zimg"
		start=$(word 4 8 "$1") length=$(word 4 12 "$1")
	else
		cp "$1" "$2"
		return
	fi
	tail -c +$((start + 1)) "$1" | head -c "$length" >"$work/payload"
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
	apt_get install -o Dir::Cache::archives="$work/debs" --download-only "$@" >/dev/null
	(cd "$work/linux" && apt_get download "${kernel% *}" >/dev/null)

	for folder in bin sbin lib lib64; do
		mkdir -p "$work/root/usr/$folder"
		ln -s "usr/$folder" "$work/root/$folder"
	done
	for package in "$work"/debs/*.deb; do
		unpack "$package" "$work/root"
	done
	configure "$work/root"

	ln -s usr/lib "$work/linux/lib"
	unpack "$work"/linux/*.deb "$work/linux"
	extract_kernel "$work"/linux/boot/vmlinuz-* "$out/kernel"
	collect_modules "$work/linux" "$out/modules"
	# The agent loads the RAM disk only while it packs a golden's pages.
	mkdir -p "$work/root/usr/lib/fcvm"
	find "$work/linux/usr/lib/modules" -name 'brd.ko*' -exec xz -dcf {} + >"$work/root/usr/lib/fcvm/brd.ko"
	mkfs.erofs --quiet --all-root -x-1 -T0 -Enoinline_data "$out/root" "$work/root" >/dev/null
	rm -rf "$work"
}

initrd() {
	work=$3.work
	mkdir "$work"
	install -m 755 "$2" "$work/init"
	{ cat "$1" && archive "$work"; } >"$3"
	rm -r "$work"
}

suite='' mirror='' security='' arch=''
while getopts s:m:a: option; do
	case $option in
	s) suite=$OPTARG ;;
	m) if [ -z "$mirror" ]; then mirror=$OPTARG; else security=$OPTARG; fi ;;
	a) arch=$OPTARG ;;
	*) exit 2 ;;
	esac
done
shift $((OPTIND - 1))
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
