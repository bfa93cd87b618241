#!/bin/sh
# fc-cdp-shot --cdp against a Playwright script that takes the same picture in the same Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

export NODE_PATH="$build/clients/node_modules"
[ -d "$NODE_PATH/playwright-core" ] || bail_out "it needs Node and npm, and: make clients"
serve_folder 8000 "$top/fixtures/pages"
start_browser

measure() {
	arm=$1
	shift
	spend "$@" >result || exit 1
	tail -n 1 result | jq -c --arg arm "$arm" '.arm = $arm' >>samples
}

for round in $(seq "${FCVM_ROUNDS:-15}"); do
	progress "round $round"
	measure fc-cdp-shot fc-cdp-shot --cdp "$browser" -o ours.jpg "$site/light.html"
	measure playwright node "$top/t/tools/clients.js" screenshot "$browser" "$site/light.html"
done
is "$(size_of ours.jpg)" "$(size_of screenshot.jpg)" || exit 1

# fc-cdp-shot is two processes, so twice the larger is counted.
# shellcheck disable=SC2016
report driver 'def ratio(f): of("fc-cdp-shot"; f) / of("playwright"; f); {
	figures: [("fc-cdp-shot", "playwright") as $arm |
		{arm: $arm, ms: of($arm; .ms) | round, cpu_ms: of($arm; .cpu_ms) | short, peak_mib: of($arm; .peak_mib)}],
	gates: [
		(ratio(.ms) | at_most("time, fc-cdp-shot / Playwright"; 0.4)),
		(ratio(.cpu_ms) | at_most("CPU, fc-cdp-shot / Playwright"; 0.1)),
		(2 * ratio(.peak_mib) | at_most("memory, fc-cdp-shot / Playwright"; 0.1))]}'
