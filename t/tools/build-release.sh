#!/bin/sh
# build-release.sh COMMIT FOLDER: puts that commit's tree in FOLDER, and builds it, once.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)

[ ! -f "$2/built" ] || exit 0
git -C "$top" cat-file -e "$1^{commit}"
mkdir -p "$2"
git -C "$top" archive "$1" | tar -x -C "$2"
MAKEFLAGS='' make -s -C "$2" -j"$(nproc)" test-programs UNIT_TESTS= >&2
touch "$2/built"
