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

# ran_is JSON
ran_is() {
	is "$(jq -c .shot.eval out)" "$1"
}

media() {
	for _ in 1 2; do
		visit $home/media -f none
		ran_is '["rgb(1, 2, 3)","SecurityError",1,"SecurityError"]'
	done
	site_saw media:200
}
check "styles, pictures and fonts are kept, and another origin's stay unreadable" media

modes() {
	visit $home/one-way -f none
	ran_is '["guarded","by-origin","unshared"]'
	visit $home/other-way -f none
	ran_is '["by-origin"]'
}
check "a file that was fetched with CORS does not stand for one without, nor the reverse" modes

isolated() {
	visit $home/page -f none
	visit $home/isolated -f none
	ran_is '["fresh"]'
	holds out '.[0].shot.cache.hits == 1'
}
check "a page's embedder policy refuses what it would from the network" isolated

framed() {
	visit http://site.test:8002/framing -f none
	site_saw "framed:200 framing:200 guarded:200"
	visit http://site.test:8002/unframed -f none
	ran_is '[]'
}
check "what only a frame's origin may load is not given to the page" framed

# keeps_nothing URL
keeps_nothing() {
	rm -rf unused
	shot "$1" -f none --delay 100ms --cache unused >out
	quiet find unused -mindepth 3
}
check "the page is not kept, even if it loads itself as a file" keeps_nothing $home/itself
check "nor is a file that sets a cookie, when it is used twice" keeps_nothing $home/twice
check "nor anything of a page that leaves its origin" keeps_nothing $home/leaving

renewing() {
	visit $home/renewing -f none
	visit $home/renewing -f none
	site_saw "careless:304 renewing:200"
	ran_is '["rgb(1, 2, 3)","a=1; b=2"]'
}
check "a 304 cannot change a file's type, and its cookies arrive whole" renewing

removed_meanwhile() {
	visit $home/checking -f none
	: >asked
	touch asked.hold
	visit $home/checking -f none &
	eventually 30 grep -q checked:304 asked || true
	rm -r cache asked.hold
	wait $!
	holds out '.[0].shot | .eval == ["checked"] and .cache.hits == 1 and (.warnings // []) == []'
}
check "an entry that is removed while it is checked still serves" removed_meanwhile

posted() {
	visit $home/page -f none
	visit $home/posting -f none
	visit $home/page -f none
	has asked fresh:200
	lacks asked shared:200
}
check "a POST to a file's URL ends its entry" posted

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

# The page's 24 files are more than the folder may hold, so runs remove each other's.
parallel() {
	for run in 1 2 3; do
		shot "$home/many?1" "$home/many?2" "$home/many?3" -j 2 -f none --cache small --cache-size 1 \
			--eval ran.length >"run-$run" &
	done
	wait
	cat run-? >out
	holds out 'length == 9 and all(.shot | .eval == 24 and (.warnings // []) == []) and any(.shot.cache.hits > 0)'
}
check "runs that share a small folder all get whole pages" parallel

# on_disk OPTIONS: mounts a new tmpfs at "full", and takes a page whose files do not fit in it.
on_disk() {
	mkdir -p full
	mount -t tmpfs -o "$1" full full
	at_exit umount "$scratch/full"
	shot $home/many -f none --cache full --eval ran.length >out 2>err
	holds out '.[0].shot.eval == 24'
	has err "No space left"
}

full_disk() {
	on_disk nr_inodes=1
	on_disk size=4k
	on_disk size=512k
	quiet find full -name '*.*'
	mount --options-mode ignore -o remount,size=8m full
	for _ in 1 2; do
		shot $home/many -f none --cache full --eval ran.length
	done >out
	holds out 'all(.shot.eval == 24) and (map(.shot.cache.hits) | .[0] > 0 and .[0] < 6 and .[1] == 24)'
	refuses 1 "cannot write in /proc/none" shot $home/page -f none --cache /proc/none
}
check "a full disk costs only the entries, and a wrong folder is named" full_disk

done_testing
