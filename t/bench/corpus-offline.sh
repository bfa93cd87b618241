#!/bin/sh
# usage: corpus-offline.sh [DIR]
# Makes the offline corpus, of real pages from packages, in DIR or build/corpus. See fcvm-corpus(7).
set -eu

top=$(cd "$(dirname "$0")/../.." && pwd)
corpus=$(realpath -m "${1:-${FCVM_BUILD:-$top/build}/corpus}")
list=$top/fixtures/corpus/offline.txt
todomvc=0.1.1
# shellcheck source=t/bench/corpus-lib.sh
. "$top/t/bench/corpus-lib.sh"

mkdir -p "$corpus/sources"
"$top/.ci/install.sh" jq openssl python3 iproute2 python3-doc debian-handbook >&2
apps=$(sed -n 's|^https://todomvc.test/|package/|p' "$list")
if [ "$(cat "$corpus/sources/todomvc/unpacked" 2>/dev/null)" != "$todomvc $apps" ]; then
	command -v npm >/dev/null || "$top/.ci/install.sh" npm >&2
	cd "$corpus/sources"
	say "fetching todomvc $todomvc"
	npm pack --loglevel error todomvc@$todomvc >/dev/null
	rm -rf package todomvc
	# shellcheck disable=SC2086
	tar -xzf todomvc-$todomvc.tgz package/license.md package/learn.json $apps
	echo "$todomvc $apps" >package/unpacked
	mv package todomvc
	rm todomvc-$todomvc.tgz
fi

manual=$(dpkg-query -W -f '${Depends}' python3-doc | grep -o 'python3\.[0-9]*-doc')
packages=$(dpkg-query -W -f '{"${Package}":"${Version}"}' "$manual" debian-handbook |
	jq -sc --arg todomvc $todomvc 'add + {todomvc: $todomvc}')
! corpus_is_done "$packages" || exit 0

# Captures of other versions would be passed off as these.
if [ "$(cat "$corpus/sources/versions" 2>/dev/null)" != "$packages" ]; then
	while read -r url; do
		rm -f "$(capture_of "$url")"
	done <"$list"
	echo "$packages" >"$corpus/sources/versions"
fi
exec "$top/t/bench/corpus-stand-in.sh" "$corpus" "/usr/share/doc/${manual%-doc}/html"
