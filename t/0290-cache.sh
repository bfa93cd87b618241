#!/bin/sh
# --cache, with the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

start_browser
capture() {
	shot "$@"
}
# shellcheck source=t/tools/cache.sh
. "$top/t/tools/cache.sh"

as_without() {
	visit $home/strict -f none
	holds out '.[0].shot.eval == ["checked"]'
	visit $home/page -f none --block fresh.js
	holds out '.[0].shot.eval | length == 8 and index("fresh") == null'
}
check "integrity, CORS and blocking hold for what is cached" as_without

apart() {
	visit http://127.0.0.3:8002/page -f none
	site_saw "$everything"
	visit $home/page -f none --locale de
	site_saw "$everything"
}
check "another origin, or another language, has entries of its own" apart

credentials() {
	find cache -type f | sort >before
	for _ in 1 2; do
		visit http://127.0.0.4:8002/page -f none --cookie id=1
		site_saw "$everything"
	done
	find cache -type f | sort | cmp - before
	visit $home/page -f none --header 'X-Key: 1'
	site_saw "$everything"
}
check "a request with credentials neither uses it nor adds to it" credentials

damaged() {
	find cache/v1 -mindepth 2 -type f ! -name index -exec truncate -s -1 {} +
	visit $home/page -f none
	site_saw "$everything"
	visit $home/page -f none
	holds out '.[0].shot.cache.hits == 4'
}
check "an entry that was cut short is fetched again" damaged

full_disk() {
	mkdir full
	mount -t tmpfs -o size=4k full full
	at_exit umount "$scratch/full"
	head -c 4096 /dev/zero >full/filler
	shot $home/page -f none --cache full --eval ran.length >out 2>err
	holds out '.[0].shot.eval == 9'
	has err "No space left"
	refuses 1 "cannot write in /proc/none" shot $home/page -f none --cache /proc/none
}
check "a full disk costs only the entries, and a wrong folder is named" full_disk

done_testing
