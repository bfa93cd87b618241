#!/bin/sh
# The renderers that are alive in the snapshot: they are used, they have random numbers of their own
# in every clone, and no page can tell that they were used before.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

serve 8000 python3 -m http.server --bind 0.0.0.0 --directory "$top/fixtures/pages" 8000
page=http://127.0.0.1:8000/random.html

# clones N OPTION...: descriptors of that many clones for $page, from the golden $golden.
clones() {
	count=$1
	shift
	yes "$page" | head -n "$count" | fc-golden use "${golden:-default}" | fc-netslot --allow 127.0.0.0/8:8000 |
		fc-clone -j 1 "$@"
}

look() {
	shoot -d shots --format text --eval findings "$@"
}

# all_differ FILE N: that many pages each gave ten numbers, and no two of all are equal.
all_differ() {
	holds "$1" "length == $2 and ([.[].shot.eval.numbers[][]] | length == 10 * $2 and (unique | length) == 10 * $2)"
}

# unused FILE: each page found what it finds in the tab of a new browser, and the right time.
unused() {
	holds "$1" "all(.shot.eval.tab == {history: 2, name: \"\", referrer: \"\", opener: null, storage: 0,
		entries: [\"navigate $page\"], focus: true, visible: \"visible\"})"
	holds "$1" "all(.shot.eval | .began > ${began}000 - 2000 and (.clocks_apart | fabs) < 1000)"
}

renderers() {
	in_guest ps | awk '/--type=renderer/ { print $1 }'
}

renderers_are() {
	[ "$(renderers | wc -l)" = "$1" ]
}

began=$(date +%s)

cold() {
	is "$(fc-golden show | jq .browser.standby.warm)" true
	clones 2 | look >cold
	all_differ cold 2
	unused cold
}
check "frames of any site, workers and about:blank have their own numbers, in a tab that looks new" cold

# served_by_it OPTION...: the page is still open when the guest is asked.
served_by_it() {
	clones 1 >line
	id=$(jq -r .clone.id line)
	rm -f held
	mkfifo held
	: >server-8000.log
	shoot -o held --format text "$@" <line >out &
	eventually 600 grep -q cross-site server-8000.log
	eventually 300 renderers_are "$processes"
	renderers >running
	in_guest grep -h ^Seccomp_filters "/proc/$(tail -n 1 running)/status" /proc/1/status >filters
	cat held >/dev/null
	wait $!
	is "$(head -n "$(echo "$warm" | wc -l)" running)" "$warm"
	is "$(cut -f2 filters | xargs)" "2 0" # ours, and Chromium's sandbox
}

# A claimant that says nothing leaves the guest as it was in the snapshot.
is_used() {
	processes=$(fc-golden show | jq '.browser | if .standby.on_demand or any(.argv[]; . == "--site-per-process") then 2 else 1 end')
	clones 1 >line
	id=$(jq -r .clone.id line)
	curl -sN -H 'Sec-WebSocket-Key: x' "$(jq -r '.clone.cdp | sub("^ws"; "http")' line)" >/dev/null &
	warm=$(renderers)
	fc-clone rm "$id"
	served_by_it
	served_by_it --viewport 640x480 --script-before 'window.early = 1'
}
check "it serves the page, whatever the options, and is in its sandbox" is_used

prepared() {
	for _ in 1 2; do
		clones 1 --linger 2m --fill | fc-clone --linger 0 | look >>prepared
	done
	holds prepared 'all(.clone.start == "prepared")'
	cat cold prepared >both
	all_differ both 4
	unused prepared
}
check "likewise in prepared clones" prepared

leased() {
	start_server --allow 127.0.0.0/8:8000
	for _ in 1 2; do
		lease -d "{\"url\":\"$page\"}" >lease.json
		look <lease.json >>leases
		release lease.json
	done
	stop_server
	cat cold leases >both
	all_differ both 4
	unused leases
}
check "likewise in leases" leased

forked() {
	id=$(fc-clone --keep about:blank | jq -r .clone.id)
	fc-golden fork "$id" child
	fc-clone rm "$id"
	is "$(fc-golden show child | jq -c '.browser.standby | [.warm, has("on_demand")]')" \
		"$(fc-golden show | jq -c '[true, (.browser.standby | has("on_demand"))]')"
	golden=child
	clones 2 | look >forks
	cat cold forks >both
	all_differ both 4
	unused forks
}
check "likewise in a fork" forked

done_testing
