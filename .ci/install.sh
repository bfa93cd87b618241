#!/bin/sh
# install.sh PACKAGE... [--optional PACKAGE...]: installs those that are missing. An optional one
# that this host's apt does not have is passed over.
set -eu

if ! command -v apt-get >/dev/null; then
	cat >&2 <<-EOF
		This host has no apt, so nothing was installed. With its own package manager, install
		what Debian calls:
		$(echo "$*" | sed 's/--optional/and, for some tests,/' | fold -sw 76 | sed 's/^/    /')
		The agent links libc and libnl statically. Then run make. Make the guest's image on a host
		that has apt, with "fc-golden image FOLDER", and run "fc-golden build --image FOLDER" here.
	EOF
	exit 1
fi

is_installed() {
	dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

is_offered() {
	LC_ALL=C apt-cache policy "$1" 2>/dev/null | grep -q 'Candidate: [^(]'
}

missing='' optional='' list=missing
for package; do
	if [ "$package" = --optional ]; then
		list=optional
	elif ! is_installed "$package"; then
		eval "$list=\"\$$list \$package\""
	fi
done

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
updated=
update() {
	# A source that cannot be reached may not be one that we need.
	[ -n "$updated" ] || $sudo apt-get -qq update || :
	updated=yes
}

[ -z "$missing" ] || update
for package in $optional; do
	if is_offered "$package"; then
		missing="$missing $package"
	else
		echo "apt has no $package here; the tests that need it will skip."
	fi
done
[ -n "$missing" ] || exit 0

echo "Installing missing packages${sudo:+, with sudo}:$missing"
update
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing
