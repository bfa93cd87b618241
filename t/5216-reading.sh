#!/bin/sh
# Text, Markdown, saved HTML, PDF, workers and waits in clones, whose browser is an ordinary one.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/reading.sh
. "$top/t/tools/reading.sh"

need_golden
start_sites
foreign=127.0.0.1:8001

run_all() {
	# shellcheck disable=SC2016 # the backquotes are JavaScript's
	asked='"format":"none","eval":"[matchMedia(`(hover: hover) and (pointer: fine)`).matches, bracket.getBoundingClientRect().height]"'
	{
		reading_requests
		request desktop "$site/desktop.html?desktop" "$asked"
		request phone "$site/desktop.html" "$asked"',"mobile":true'
	} | exits 1 in_clones -d out >results.jsonl
}

is_ordinary() {
	gives desktop '.shot.eval | .[0] and .[1] > 95'
	gives phone '.shot.eval[0] == false'
	holds requests.jsonl 'map(select(.path == "/desktop.html?desktop")."accept-language") == ["en-US,en"]'
}

check "the requests run" run_all
check_reading in_clones
check "a desktop has a mouse, a language and a maths font" is_ordinary
done_testing
