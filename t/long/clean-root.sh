#!/bin/sh
# shellcheck disable=SC2016
# What a newcomer does, in roots that have nothing but make: Debian 12 as root, Debian 13 as a user
# with sudo, and Debian 13 made to look like Ubuntu. It tests what is committed.
# shellcheck source=t/tools/online.sh
. "$(dirname "$0")/../tools/online.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/jail.sh
. "$top/t/tools/jail.sh"
# shellcheck source=t/tools/roots.sh
. "$top/t/tools/roots.sh"

is_real_root || skip_all "it needs root"
need mmdebstrap git
git -C "$top" rev-parse HEAD >/dev/null 2>&1 || skip_all "this is not a git checkout"
INSIDE_PREFIX=online

# make_root SUITE: in a folder of that name, with the source in /home/ann/fcvm.
make_root() {
	[ ! -d "$1" ] || return 0
	online mmdebstrap --quiet --variant=minbase --include=make,sudo --dpkgopt=force-unsafe-io "$1" "$1" </dev/null
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$1/usr/sbin/policy-rc.d" # no daemon starts
	echo 'ann ALL=(ALL) NOPASSWD: ALL' >"$1/etc/sudoers.d/ann"
	chroot "$1" useradd --create-home ann
	cp "$top/fixtures/pages/light.html" "$1/home/ann"
	cp -a "$1" "$1-bare"
	git clone --quiet "file://$top" "$1/home/ann/fcvm"
	chroot "$1" chown -R ann: /home/ann
}

# as_root ROOT COMMAND, as_ann ROOT COMMAND: in ann's home.
as_root() {
	inside "$scratch/$1" "cd /home/ann; $2"
}

as_ann() {
	echo "$2" >"$1/tmp/command"
	inside "$scratch/$1" 'su --login ann --command "sh -e /tmp/command"'
}

is_the_page() {
	is "$(identify -format '%wx%h %[fx:p{640,111}.g > p{640,111}.r + 0.3]' "$1")" "1280x800 1"
	mkdir -p "$build/pictures"
	cp "$1" "$build/pictures/clean-${1%%/*}.jpg"
}

# demo ROOT AS KERNEL: the guest's kernel shows which release it came from.
demo() {
	make_root "$1"
	"$2" "$1" 'make -C fcvm demo'
	is_the_page "$1/home/ann/fcvm/build/demo.jpg"
	holds "$1/home/ann/fcvm/build/home/goldens/default/manifest.json" ".[0].image.linux | test(\"$3\")"
}

# main_job ROOT [BUILD-OPTION...]
main_job() {
	root=$1
	shift
	as_ann "$root" "fc-golden build $*; fc-clone ./light.html | fc-cdp-shot -o page.jpg"
	is_the_page "$root/home/ann/page.jpg"
}

check "Debian 12: make demo" demo bookworm as_root 'image-6[.]1[.]'
check "Debian 12: make check" as_root bookworm 'make -C fcvm check'
check "Debian 13: make demo, as an ordinary user" demo trixie as_ann deb13
check "Debian 13: make check, as an ordinary user" as_ann trixie 'make -C fcvm check'

# Ubuntu has its own sources, which hold neither Debian's kernel nor its browser.
ubuntu() {
	make_root trixie
	as_ann trixie 'make -C fcvm deps'
	cp -a trixie ubuntu
	rm -rf ubuntu/etc/apt/sources.list* ubuntu/var/lib/apt/lists/* ubuntu/home/ann/fcvm/build/home
	printf '%s\n' 'NAME="Ubuntu"' ID=ubuntu ID_LIKE=debian VERSION_ID=24.04 VERSION_CODENAME=noble >ubuntu/usr/lib/os-release
	demo ubuntu as_ann deb13
	[ ! -e ubuntu/etc/apt/sources.list ]
}
check "as Ubuntu, with no apt sources: make demo" ubuntu

# The image is made in one root, and used in another that has the package and no apt.
package() {
	make_root trixie
	as_ann trixie 'make -C fcvm deps deb; fcvm/build/bin/fc-golden image guest'
	mv trixie/home/ann/fcvm/build/*.deb trixie/home/ann/guest trixie-bare/home/ann
	as_root trixie-bare 'chown -R ann: .; apt-get -qq update; apt-get -qq install --no-install-recommends ./*.deb'
	mv trixie-bare/usr/bin/apt-get apt-get
	main_job trixie-bare --image guest
	mv apt-get trixie-bare/usr/bin
}
check "the package renders, from an image made elsewhere, on a host with no apt" package

remedies() {
	as_root trixie-bare 'dpkg --remove --force-depends slirp4netns erofs-utils "qemu-system-$(uname -m | sed "s/x86_64/x86/; s/aarch64/arm/")"
		dpkg --remove fcvm; echo "APT::Get::Assume-Yes true;" >/etc/apt/apt.conf.d/yes; dpkg -x ./*.deb /tmp/fcvm'
	exits 3 as_ann trixie-bare '/tmp/fcvm/usr/bin/fc-golden doctor --json' >findings
	jq -r '.detail // "" | capture("as root, run: (?<command>apt-get .*)").command' findings | sort -u >commands
	is "$(wc -l <commands)" 3
	as_root trixie-bare "$(cat commands)"
	as_ann trixie-bare 'PATH=/tmp/fcvm/usr/bin:$PATH; fc-golden doctor --json >findings; fc-clone ./light.html | fc-cdp-shot -o page.jpg'
	holds trixie-bare/home/ann/findings 'map(select(.check == ("image tools", "user network", "qemu with tcg")).ok) == [true, true, true]'
}
check "the packages that doctor asks for are the ones that were missing" remedies

installed() {
	make_root bookworm
	as_root bookworm 'make -C fcvm deps install; rm -rf fcvm; chown -R ann: .'
	main_job bookworm
}
check "what make install puts in place does the main job, with the source gone" installed

done_testing
