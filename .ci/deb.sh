#!/bin/sh
# deb.sh ROOT VERSION ARCH PACKAGE...: makes a package beside ROOT, of what is installed under it.
# It depends on the named packages, and on the libraries that the programs link.
set -eu
version=$2 arch=$3
cd "$1"
shift 3

mkdir debian DEBIAN
: >debian/control
libraries=$(DEB_HOST_ARCH=$arch dpkg-shlibdeps -O "$PWD"/usr/bin/* "$PWD/usr/libexec/fcvm/fc-http" |
	sed 's/^shlibs:Depends=//')
rm -r debian
cat >DEBIAN/control <<EOF
Package: fcvm
Version: $version
Architecture: $arch
Maintainer: The fcvm project
Section: web
Priority: optional
Installed-Size: $(du -sk usr | cut -f1)
Depends: ${libraries:?}$(printf ', %s' "$@")
Recommends: jq, bash-completion
Description: one microVM for each web page
 Restores a snapshot in which Chromium is warm, renders a page, and destroys
 the VM. It uses Firecracker where that is installed, and otherwise QEMU.
EOF

# An AppArmor older than 4.0 would fail to start with this profile, and has no need of it.
install /dev/stdin DEBIAN/postinst <<'EOF'
#!/bin/sh
set -e
[ "$1" = configure ] && [ -e /etc/apparmor.d/abi/4.0 ] || exit 0
install -m 644 /usr/libexec/fcvm/fcvm.apparmor /etc/apparmor.d/fcvm
! aa-enabled --quiet 2>/dev/null || apparmor_parser --replace /etc/apparmor.d/fcvm || :
EOF
install /dev/stdin DEBIAN/postrm <<'EOF'
#!/bin/sh
set -e
[ "$1" = remove ] && [ -e /etc/apparmor.d/fcvm ] || exit 0
! aa-enabled --quiet 2>/dev/null || apparmor_parser --remove /etc/apparmor.d/fcvm || :
rm /etc/apparmor.d/fcvm
EOF
dpkg-deb --root-owner-group --build . ..
