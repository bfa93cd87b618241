#!/bin/sh
# A native process replays a Chromium clone's faults: our server against a plain handler.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"

need_golden
progress "recording a trace"
fc-memserve --mode minor --no-replay --trace trace "$top/fixtures/pages/light.html" | fc-clone |
	fc-cdp-shot -o page.jpg >/dev/null || exit 1
settle
memory=$(fc-golden show | jq -r .folder)/memory

for round in $(seq "${FCVM_ROUNDS:-7}"); do
	progress "round $round"
	for arm in plain minor copy; do
		trace-replay "$memory" trace $arm >>samples || exit 1
	done
done

# shellcheck disable=SC2016
report trace '{vmm: null, emulated: false,
	figures: [("plain", "minor", "copy") as $arm |
		{arm: $arm, ms: of($arm; .ms) | short, cpu_ms: of($arm; .cpu_ms) | short, faults: of($arm; .faults)}],
	gates: [
		(of("plain"; .ms) / of("minor"; .ms) | at_least("time to the whole set, plain / ours"; 5)),
		(of("minor"; .cpu_ms) / of("plain"; .cpu_ms) | at_most("CPU of the handler, ours / plain"; 0.333))]}'
