# shellcheck shell=sh disable=SC2154,SC2034
# What the tests of fc-cdp-shot share. Source it after lib.sh.

site=http://127.0.0.1:8000
other=http://127.0.0.1:8001
secure=https://127.0.0.1:8443
browser=http://127.0.0.1:9222
hard=$top/fixtures/pages/hard

# Serves $hard at $site, $other and $secure, and logs requests in requests.jsonl.
start_sites() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stand-in \
		-keyout key.pem -out certificate.pem 2>/dev/null
	serve 8000 python3 -I "$top/t/tools/sites.py" "$hard" requests.jsonl certificate.pem key.pem ||
		bail_out "the sites did not start"
}

# The host's Chromium at $browser, with a small script heap so that a bomb ends soon. Every name
# under .test leads to loopback.
start_browser() {
	command -v chromium-headless-shell >/dev/null || skip_all "no chromium-headless-shell"
	chromium-headless-shell --no-sandbox --disable-background-networking --site-per-process \
		--remote-debugging-port=9222 --user-data-dir="$scratch/profile" \
		--js-flags=--max-old-space-size=128 --host-resolver-rules='MAP *.test 127.0.0.1' \
		</dev/null >browser.log 2>&1 &
	eventually 30 listening 9222 || bail_out "Chromium did not start"
	browser_pid=$(ss -Hltnp 'sport = :9222' | sed 's/.*pid=\([0-9]*\).*/\1/')
	at_exit "kill $browser_pid"
}

shot() {
	fc-cdp-shot --cdp "$browser" "$@"
}

# request NAME URL [OPTIONS]: a descriptor whose line and files can be found by NAME.
request() {
	printf '{"case":"%s","url":"%s","options":{"name":"%s"%s}}\n' "$1" "$2" "$1" "${3:+,$3}"
}

# gives NAME FILTER: results.jsonl has one line for that request, and the jq filter is true of it.
gives() {
	grep -F "\"case\":\"$1\"" results.jsonl >"$scratch/.line" || die "no line for $1"
	holds "$scratch/.line" "length == 1 and (.[0] | $2)"
}

# fails_with NAME CODE
fails_with() {
	gives "$1" ".error.code == \"$2\" and (.shot.files // {}) == {}"
}

size_of() {
	identify -ping -format %wx%h "$1"
}

# colour_at FILE X Y: six hex digits, each channel rounded to 00 or FF.
colour_at() {
	convert -extract "1x1+$2+$3" "$1" -separate -threshold 50% -combine -depth 8 rgb:- |
		od -An -tx1 | tr -d ' ' | tr a-f A-F
}

# runs FILE GEOMETRY: the colours along a line of pixels, each with its length, as "FF0000:200 ...".
runs() {
	convert "$1" -crop "$2" -alpha off -separate -threshold 50% -combine -depth 8 rgb:- |
		od -An -v -w3 -tx1 | tr -d ' ' | tr a-f A-F | uniq -c | awk '{ print $2 ":" $1 }' | xargs
}

# shows NAME TITLE COLOUR: that request succeeded, with this title and this colour in its picture.
shows() {
	gives "$1" ".error == null and .shot.title == \"$2\""
	is "$(colour_at "out/$1.jpg" 600 400)" "$3"
}

# in_clones OPTION...: fc-cdp-shot behind fc-clone, with the sites and one closed port allowed.
in_clones() {
	fc-netslot --allow 127.0.0.1:8000 --allow 127.0.0.1:8001 --allow 127.0.0.1:8443 \
		--allow 127.0.0.1:8444 --allow 127.0.0.1:8009 | fc-clone -j "${FCVM_TEST_JOBS:-2}" |
		fc-cdp-shot ${FCVM_TEST_TIMEOUT:+--timeout "$FCVM_TEST_TIMEOUT"} "$@"
}
