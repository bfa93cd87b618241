#!/bin/sh
# What a newcomer does, on a Debian that has nothing but make: README's two commands, and then the
# main job from `make install` and from the package, with the source gone. It tests what is committed.
# shellcheck source=t/tools/online.sh
. "$(dirname "$0")/../tools/online.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/jail.sh
. "$top/t/tools/jail.sh"

is_real_root || skip_all "it needs root"
command -v mmdebstrap >/dev/null || skip_all "mmdebstrap is not installed"
git -C "$top" rev-parse HEAD >/dev/null 2>&1 || skip_all "this is not a git checkout"

# inside ROOT COMMAND: with ROOT as the true root, since a chroot may not make user namespaces.
inside() {
	# shellcheck disable=SC2016
	online unshare --mount sh -ec '
		mount --bind "$1" "$1"
		cd "$1"
		for folder in dev proc sys; do mount --rbind /$folder $folder; done
		cp /etc/resolv.conf /etc/hosts etc
		pivot_root . mnt
		umount -l /mnt
		exec env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin sh -ec "cd; $2"' sh "$scratch/$1" "$2"
}

online mmdebstrap --quiet --variant=minbase "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" source </dev/null ||
	bail_out "cannot make a Debian root"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin source/usr/sbin/policy-rc.d # no daemon starts
cp -a source package
git clone --quiet "file://$top" source/root/fcvm

is_the_page() {
	is "$(identify -format '%wx%h %[fx:p{640,111}.g > p{640,111}.r + 0.3]' "$1")" "1280x800 1"
}

demo() {
	inside source 'apt-get -qq update; apt-get -qq install --no-install-recommends make; make -C fcvm demo'
	is_the_page source/root/fcvm/build/demo.jpg
}
check "make demo" demo

main_job() {
	cp "$top/fixtures/pages/light.html" "$1/root"
	inside "$1" 'fc-golden build; fc-clone ./light.html | fc-cdp-shot -o page.jpg'
	is_the_page "$1/root/page.jpg"
}

packaged() {
	inside source 'make -C fcvm deb'
	cp source/root/fcvm/build/*.deb package/root
	inside package 'apt-get -qq update; apt-get -qq install --no-install-recommends ./*.deb'
	main_job package
}
check "the package brings all that it needs to bake a golden and render" packaged

check "make check" inside source 'make -C fcvm check'

installed() {
	inside source 'make -C fcvm install; rm -rf fcvm'
	main_job source
}
check "what make install puts in place does the same, with the source gone" installed

done_testing
