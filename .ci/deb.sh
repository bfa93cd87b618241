#!/bin/sh
# deb.sh ROOT VERSION PACKAGE...: makes a Debian package beside ROOT, of what is installed under it.
# It depends on the named packages, and on the libraries that the programs link.
set -eu
version=$2
cd "$1"
shift 2

mkdir debian DEBIAN
: >debian/control
libraries=$(dpkg-shlibdeps -O usr/bin/* | sed 's/^shlibs:Depends=//')
rm -r debian
cat >DEBIAN/control <<EOF
Package: fcvm
Version: $version
Architecture: $(dpkg --print-architecture)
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
dpkg-deb --root-owner-group --build . ..
