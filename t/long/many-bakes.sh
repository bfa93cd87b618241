#!/bin/sh
# On a busy host a snapshot often falls in the middle of an interrupt. None may leave a deaf guest.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
guest=lean
FCVM_TEST_VMM=${FCVM_TEST_VMM:-qemu}
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

bakes() {
	for lane in $(seq $(($(nproc) * 3))); do
		for _ in $(seq 40); do
			bake_tiny "lane$lane" 2>>log && echo built || echo failed
		done >>outcomes &
	done
	wait
	is "$(sort -u outcomes)" built || die "$(grep -v built log | sort | uniq -c)"
}
check "every one of many bakes at once gives a golden that answers" bakes

done_testing
