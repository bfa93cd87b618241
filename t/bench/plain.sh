#!/bin/sh
# Our request against a plain way to do it on the same VMM: Chromium with stock flags and its first
# tab in the snapshot, a file restore with no replay, and /json/list polled every 50 ms.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"

need_golden
serve 8000 python3 -m http.server --bind 0.0.0.0 --directory "$top/fixtures/pages" 8000
serve 9222 python3 "$top/t/tools/tunnel.py" 9222 guest

# request GOLDEN MEMSERVE-OPTION...: to a site of its own.
site=1
request() {
	golden=$1
	shift
	fc-golden use "$golden" "http://127.0.0.$site:8000/light.html" | fc-memserve --linger 1h "$@" |
		fc-netslot --linger 1h --allow 127.0.0.0/8:8000
}

has_a_tab() {
	curl -s -m 60 127.0.0.1:9222/json/list 127.0.0.1:9222/json/version >answers && grep -q '"type": "page"' answers
}

shoot_plainly() {
	eventually 180 has_a_tab || return
	jq -sc --arg url "http://127.0.0.$site:8000/light.html" \
		'{url: $url, clone: {cdp: .[1].webSocketDebuggerUrl, target: .[0][0].id}}' answers | fc-cdp-shot --timeout 3m -o page.jpg
}

plain() {
	request plain --no-replay | fc-clone --keep >guest && shoot_plainly
}

ours() {
	request default | fc-clone | fc-cdp-shot --timeout 3m -o page.jpg
}

# A guest that is emulated twice over fails now and then, and the set-up is too long to throw away.
attempt() {
	(sample "$1" "$1") || echo "{\"arm\":\"$1 failed\"}" >>samples
}

progress "making the plain golden"
rebake plain --browser none || exit 1
request plain | fc-clone --keep >guest
id=$(jq -r .clone.id guest)
fc-clone exec "$id" -- sh -c 'mkdir /home/browser && chown browser /home/browser &&
	HOME=/home/browser start-stop-daemon -S -b -c browser -x /usr/lib/chromium/chromium-headless-shell \
		-- --remote-debugging-port=9222 about:blank' </dev/null || exit 1
# Each poll starts a process in the guest, so they wait until Chromium is no longer starting.
# shellcheck disable=SC2016
fc-clone exec "$id" -- sh -c 'for _ in $(seq 900); do grep -q :2406 /proc/net/tcp6 && exit; sleep 1; done; exit 1' </dev/null ||
	bail_out "the plain Chromium did not start"
shoot_plainly >/dev/null || exit 1
eventually 60 fc-golden fork "$id" plain 2>/dev/null || exit 1
fc-clone rm "$id"

for round in $(seq 0 "${FCVM_ROUNDS:-5}"); do
	progress "round $round"
	[ "$round" != 1 ] || rm samples # the first loads the servers
	site=$((site + 1))
	attempt plain
	fc-clone rm "$(jq -r .clone.id guest)"
	attempt ours
	settle
done

# shellcheck disable=SC2016
report plain '{
	figures: [("ours", "plain") as $arm | (map(select(.arm == "\($arm) failed")) | length) as $failed |
		map(select(.arm == $arm).ms | round) | {arm: $arm, n: length, failed: $failed, median_ms: median, least_ms: min, most_ms: max}],
	gates: [(of("ours"; .ms) / of("plain"; .ms) | at_most("our request / a plain restore"; 0.6)),
		(map(select(.arm == "ours failed")) | length | at_most("our requests that failed"; 0))]}'
