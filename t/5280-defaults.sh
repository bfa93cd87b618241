#!/bin/sh
# No default leaks a secret, loses a page or overwrites a file, in clones.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/defaults.sh
. "$top/t/tools/defaults.sh"

need cmark-gfm
start_sites

capture() {
	first=${1%%--skip-done*} skipped=${1#"${1%%--skip-done*}"}
	shift
	# shellcheck disable=SC2086
	fc-netslot --allow 127.0.0.1 $first | fc-clone -j 2 $skipped | shoot "$@"
}
check_defaults

no_nesting() {
	id=$(fc-clone --keep about:blank | jq -r .clone.id)
	in_guest cat /proc/cpuinfo >cpuinfo
	fc-clone rm "$id"
	grep -E '^(flags|Features)' cpuinfo
	exits 1 grep -Ew 'vmx|svm' cpuinfo
}
check "a guest is not offered the CPU's virtualization" no_nesting
done_testing
