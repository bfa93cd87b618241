#!/bin/sh
# Regions and settling, on the host's Chromium, where another site's frame has its own process.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/regions.sh
. "$top/t/tools/regions.sh"

start_sites
start_browser
foreign=other.test:8001

run_all() {
	{
		region_requests
		request no-font "$site/settling/font.html?/silent" '"timeout":"9s"'
	} | exits 1 shot -j 3 -d out --viewport 400x300 -f png >results.jsonl
}

check "the requests run" run_all
check_regions
check "a font that never comes is flagged" \
	gives no-font '.shot | .unsettled and (.warnings[0] | contains("font"))'
done_testing
