#!/bin/sh
# usage: corpus-offline.sh [DIR]
# Makes the offline corpus, of real pages from packages, in DIR or build/corpus. See fcvm-corpus(7).
set -eu

top=$(cd "$(dirname "$0")/../.." && pwd)
corpus=$(realpath -m "${1:-${FCVM_BUILD:-$top/build}/corpus}")
list=$top/fixtures/corpus/offline.txt
# shellcheck source=t/bench/corpus-lib.sh
. "$top/t/bench/corpus-lib.sh"
# shellcheck source=t/bench/corpus-sources.sh
. "$top/t/bench/corpus-sources.sh"

fetch_offline_sources
packages=$(dpkg-query -W -f '{"${Package}":"${Version}"}' "$(manual_package)" debian-handbook |
	jq -sc --arg todomvc $todomvc 'add + {todomvc: $todomvc}')
! corpus_is_done "$packages" || exit 0

# Captures of other versions would be passed off as these.
if [ "$(cat "$corpus/sources/versions" 2>/dev/null)" != "$packages" ]; then
	while read -r url; do
		rm -f "$(capture_of "$url")"
	done <"$list"
	echo "$packages" >"$corpus/sources/versions"
fi
exec "$top/t/bench/corpus-stand-in.sh" "$corpus"
