#!/bin/sh
# KVM's own counts for one request, beside the release: kvm-counts.sh, on Firecracker in an emulated host.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
build=${FCVM_BUILD:-$top/build}
record=$build/nested/amd64/kept/kvm.json

"$top/t/tools/build-release.sh" 7c4cd1c "$build/releases/7c4cd1c"
rm -f "$record"
FCVM_NESTED_RELEASE=$build/releases/7c4cd1c/build/bin "$top/t/nested/run.sh" amd64 firecracker:t/bench/kvm-counts.sh || :
install -D -m 644 "$record" "$build/bench/kvm.json"
jq -e '.gates | all(.met)' "$record" >/dev/null || exit 5
