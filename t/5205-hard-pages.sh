#!/bin/sh
# Pages that break other tools, in clones, whose tab is drawn on demand.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/hard-pages.sh
. "$top/t/tools/hard-pages.sh"

need_golden
start_sites

# Pages that never finish must have the time to begin, however slow the guest is.
run_all() {
	seconds=$(request first "$site/landing.html" | in_clones -f none | jq '5 + .timing.total_ms * 5 / 1000 | floor')
	{
		hard_requests "$seconds"
		request spun "$site/spins.html" "\"timeout\":$seconds,\"best_effort\":true"
		request held "$site/html?<html style=background:lime><title>Held</title><script src=/silent></script>" \
			"\"timeout\":$seconds,\"best_effort\":true"
	} | exits 1 in_clones -d out >results.jsonl
}

check "the requests run" run_all
check_hard_pages
check "a script that never ends is interrupted" shows spun Spinning 00FF00
check "a best effort at a page held in its head" shows held Held 00FF00
done_testing
