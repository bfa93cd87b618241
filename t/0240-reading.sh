#!/bin/sh
# Text, Markdown, saved HTML, PDF, workers and waits, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/reading.sh
. "$top/t/tools/reading.sh"

start_sites
start_browser
foreign=other.test:8001

run_all() {
	{
		reading_requests
		request never "$site/any" '"wait_selector":"#none","timeout":"4s"'
	} | exits 1 shot -j 3 -d out >results.jsonl 2>messages.txt
}

refused_cookie() {
	echo '[{"name":"bad","value":"a;b","domain":"127.0.0.1","path":"/"}, {"name":"good","value":"1","domain":"127.0.0.1","path":"/"}]' >jar.json
	shot --cookies jar.json -f none "$site/any/cookie" >cookie.jsonl 2>err
	has err 'cookie "bad"'
	holds cookie.jsonl '.[0].shot.warnings | length == 1'
	holds requests.jsonl 'map(select(.path == "/any/cookie").cookie) == ["good=1"]'
}

check "the requests run" run_all
check_reading shot
check "a selector that never matched says so" gives never '.error.message | startswith("--wait-selector #none never matched")'
check "a cookie that Chromium refuses gives a warning" refused_cookie
done_testing
