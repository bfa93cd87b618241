#!/bin/sh
# apparmor.sh PROFILE UNSHARE: where AppArmor keeps user namespaces from the programs in this build,
# loads their profile. It lasts until the host is restarted.
set -eu

[ "$(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ] || exit 0
! "$2" --map-root-user true 2>/dev/null || exit 0
echo "AppArmor restricts user namespaces here. Loading $1 with sudo, until the next restart."
sudo apparmor_parser --replace --skip-cache "$1"
