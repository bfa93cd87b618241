#!/bin/sh
# --steps, --secret and --save-state, in clones.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/steps.sh
. "$top/t/tools/steps.sh"

need_golden
start_sites
foreign=127.0.0.1:8001

run_all() {
	step_requests 40 | exits 1 in_clones -d out --secret pw=password.txt >results.jsonl 2>messages.txt
}

# The pause reaches fc-clone by way of the clone's keeper.
slows_down() {
	fc-netslot --allow 127.0.0.1:8000 "$site/busy/a?20" "$site/any/after" | fc-clone --per-host 1 |
		fc-cdp-shot -f none >busy.jsonl
	holds requests.jsonl 'map(select(.path | test("^/(busy|any/after)")).at) | .[1] - .[0] >= 20'
}

check "the requests run" run_all
check_steps
check "Retry-After holds up the host's next clone" slows_down
done_testing
