#!/bin/sh
# KVM's own counts for one request: kvm-counts.sh, on Firecracker in an emulated host.
# $FCVM_AGAINST names an earlier commit, whose counts are then shown too.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
build=${FCVM_BUILD:-$top/build}
record=$build/nested/kvm/kept/kvm.json

if [ -n "${FCVM_AGAINST-}" ]; then
	"$top/t/tools/build-release.sh" "$FCVM_AGAINST" "$build/releases/$FCVM_AGAINST"
	export FCVM_NESTED_EARLIER="$build/releases/$FCVM_AGAINST/build/bin"
fi
rm -f "$record"
FCVM_NESTED_NAME=kvm FCVM_NESTED_SLOWDOWN=20 "$top/t/nested/run.sh" amd64 firecracker:t/bench/kvm-counts.sh || :
install -D -m 644 "$record" "$build/bench/kvm${FCVM_AGAINST:+-against}.json"
jq -e '.gates | all(.met)' "$record" >/dev/null || exit 5
