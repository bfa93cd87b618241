#!/bin/sh
# Pages that break other tools, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/hard-pages.sh
. "$top/t/tools/hard-pages.sh"

start_sites
start_browser

# Pages that never finish must have the time to begin, however busy the machine is.
run_all() {
	seconds=$(shot -f none "$site/landing.html" | jq '3 + .timing.total_ms * 8 / 1000 | floor')
	best_effort="\"timeout\":$seconds,\"best_effort\":true"
	{
		request spins "$site/spins.html" "\"timeout\":$seconds"
		request spun "$site/spins.html" "$best_effort"
		request silent "$site/silent" '"timeout":1,"best_effort":true'
		request held "$site/html?<html style=background:lime><title>Held</title><script src=/silent></script>" \
			"$best_effort"
		request stuck "$site/aborts.html?late&to=/silent" "$best_effort"
		request reloads "$site/reloads.html"
		request refresh "$site/refreshes.html"
		hard_requests "$seconds"
		request crash "$site/heap-bomb.html"
		request saved "$site/aborts.html?late&to=/attachment"
		request mailto "$site/aborts.html?to=mailto:ann@example.org"
		request dead-end "$site/aborts.html?late&to=http://127.0.0.1:8009/"
		request loop "$site/redirect"
		request cut "$site/tall.html?400" '"full_page":true,"viewport":"400x800"'
		request wrong "$site/private" '"auth":"ann:guess"'
		request insecure "$secure/landing.html" '"insecure":true'
	} >requests.in
	exits 1 shot -j 8 --timeout 3m -d out <requests.in >results.jsonl
	holds results.jsonl "map(.seq) | sort == [range(1; $(wc -l <requests.in) + 1)]"
}

interrupts_script() {
	fails_with spins timeout
	shows spun Spinning 00FF00
	gives spun .shot.partial
}

gives_up_on_silence() {
	fails_with silent timeout
	survives stuck
	gives stuck .shot.partial
}

ends_loops() {
	fails_with reloads redirects
	fails_with loop redirects
}

is_cut() {
	gives cut .shot.cut
	is "$(djpeg -pnm out/cut.jpg | head -n 2 | tail -n 1)" "400 32768"
}

no_tab_is_left() {
	curl -s "$browser/json/list" | jq -e 'map(select(.url | contains("127.0.0.1"))) == []'
}

check "every request gives one line" run_all
check_hard_pages
check "a script that never ends is a timeout, or is interrupted" interrupts_script
check "a renderer that runs out of memory is error crashed" fails_with crash crashed
check "a server that never answers" gives_up_on_silence
check "a best effort at a page held in its head" shows held Held 00FF00
check "endless reloads and redirects are error redirects" ends_loops
check "a prompt meta refresh is followed" shows refresh Landing 0000FF
check "a page survives starting a download" survives saved
check "a page survives going to mailto:" survives mailto
check "a script that leads to a dead end is that error" fails_with dead-end connect
check "a picture past the limit is cut, and flagged" is_cut
check "a wrong password is status 401" gives wrong '.shot.status == 401'
check "--insecure accepts a bad certificate" shows insecure Landing 0000FF
check "no tab is left in the browser" eventually 10 no_tab_is_left
done_testing
