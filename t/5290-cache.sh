#!/bin/sh
# --cache, in clones and over HTTP.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

need_golden
capture() {
	url=$1
	shift
	fc-netslot --allow 127.0.0.0/8:8002 "$url" | fc-clone | fc-cdp-shot "$@"
}
# shellcheck source=t/tools/cache.sh
. "$top/t/tools/cache.sh"

served() {
	start_server --allow 127.0.0.0/8:8002 --cache of-the-server
	: >asked
	for _ in 1 2; do
		ask /content -d "{\"url\":\"$home/page\"}" >page.html
	done
	is "$(grep -c ^page asked) $(grep -c ^fresh asked)" "2 1"
}
check "so does a capture over HTTP" served

by_name() {
	names alice bob
	start_server --allow 127.0.0.0/8:8002 --cache of-the-server --tokens tokens
	for name in alice bob alice; do
		: >asked
		as_name $name ask /content -d "{\"url\":\"$home/page\"}" >page.html
		grep -c ^fresh asked || :
	done >counts
	is "$(xargs <counts)" "1 1 0"
}
check "each name of --tokens has cached files of its own" by_name

done_testing
