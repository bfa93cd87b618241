#!/bin/sh
# Makes the disk, kernel and initramfs of an emulated Debian 13 host.
#
#   t/nested/make-host.sh ARCH FOLDER PACKAGE...
#
# The system is an ordinary one, with systemd, udev, systemd-resolved and AppArmor, and a user "ann"
# who is in the group kvm and may use sudo. ufw and firewalld are installed, but not started.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
arch=$1 out=$2
shift 2
root=$out/root
export PATH="$PATH:/usr/sbin"

rm -rf "$out"
mkdir -p "$out/stage/bin" "$out/stage/modules"
# The kernel is only unpacked: its package would take minutes to make an initramfs under emulation.
# shellcheck disable=SC2016
mmdebstrap --quiet --architectures="$arch" --variant=minbase \
	--dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='force-unsafe-io' \
	--include="systemd-sysv systemd-resolved udev dbus dbus-user-session libpam-systemd sudo apparmor busybox-static $*" \
	--customize-hook='chroot "$1" sh -ec "cd /tmp
		apt-get -qq download \$(apt-cache depends linux-image-\$(dpkg --print-architecture) | sed -n \"s/.*Depends: //p\")"' \
	--skip=cleanup/tmp trixie "$root" </dev/null
dpkg-deb --fsys-tarfile "$root"/tmp/linux-image-*.deb | tar -x --keep-directory-symlink -C "$root"
rm "$root"/tmp/*.deb
release=$(ls "$root/usr/lib/modules")
depmod -b "$root" "$release"
cp "$root/boot/vmlinuz-$release" "$out/kernel"

chroot "$root" sh -ec '
	useradd --create-home --groups kvm,sudo ann
	systemctl disable --quiet firewalld ufw nginx 2>/dev/null || :
	systemctl mask --quiet getty.target apt-daily.timer apt-daily-upgrade.timer'
echo 'ann ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/ann"
echo nested >"$root/etc/hostname"
echo '127.0.0.1 localhost nested' >"$root/etc/hosts"
ln -sf ../run/systemd/resolve/stub-resolv.conf "$root/etc/resolv.conf"
echo 'kernel.yama.ptrace_scope = 1' >"$root/etc/sysctl.d/as-on-ubuntu.conf"
mkdir "$root/fcvm" "$root/kept"
cat >"$root/etc/fstab" <<-EOF
	payload /fcvm 9p ro,trans=virtio,msize=512000
	kept /kept 9p trans=virtio,msize=512000
EOF
cat >"$root/etc/systemd/system/tests.service" <<-EOF
	[Unit]
	After=multi-user.target
	SuccessAction=poweroff-immediate
	FailureAction=poweroff-immediate
	[Service]
	ExecStart=sh -c 'exec sh /fcvm/t/nested/host.sh >/kept/log 2>&1'
	TasksMax=infinity
EOF
mkdir -p "$root/etc/systemd/system/graphical.target.wants"
ln -s ../tests.service "$root/etc/systemd/system/graphical.target.wants"

cp "$root/usr/bin/busybox" "$out/stage/bin"
cp "$here/init.sh" "$out/stage/init"
chmod +x "$out/stage/init"
modprobe -C /dev/null -d "$root" -S "$release" --show-depends -a virtio_pci virtio_blk ext4 |
	awk '$1 == "insmod" && !seen[$2]++ { print 100 + NR, $2 }' | while read -r number module; do
	xz -dcf "$module" >"$out/stage/modules/$number.ko"
done
(cd "$out/stage" && find . | cpio -o -H newc --quiet) >"$out/initrd"
mke2fs -q -t ext4 -O ^has_journal -d "$root" "$out/draft" 24G >/dev/null
rm -rf "$root" "$out/stage"
mv "$out/draft" "$out/disk"
