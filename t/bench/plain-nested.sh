#!/bin/sh
# plain.sh on Firecracker, inside an emulated host with KVM.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
build=${FCVM_BUILD:-$top/build}
record=$build/nested/amd64/kept/plain.json

rm -f "$record"
"$top/t/nested/run.sh" amd64 firecracker:t/bench/plain.sh || :
install -D -m 644 "$record" "$build/bench/plain-nested.json"
jq -e '.gates | all(.met)' "$record" >/dev/null || exit 5
