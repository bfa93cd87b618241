#!/bin/sh
# Formats, secrets and local pages in clones, and what only a clone's keeper knows.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/captures.sh
. "$top/t/tools/captures.sh"
# shellcheck source=t/tools/guards.sh
. "$top/t/tools/guards.sh"

need_golden
start_sites

run_all() {
	{
		request typo "$site/any" '"scale":"big"'
		request refused "$site/redirect?http://127.0.0.1:8002/"
		capture_requests
		guard_requests
	} | exits 1 in_clones -d out >results.jsonl 2>messages.txt
}

releases_unused_clone() {
	fails_with typo usage
	lacks messages.txt buffering
}

names_the_flag() {
	fails_with refused blocked
	gives refused '.error.message | endswith("fc-netslot --allow 127.0.0.1:8002")'
}

# The second request finds the first one's cookie.
keeps_a_failed_clone() {
	fc-netslot --allow 127.0.0.1:8000 "$site/html/cookie" | fc-clone --keep-failed --usage | tee first.jsonl |
		exits 1 fc-cdp-shot -f none --eval 'throw 1' >failed.jsonl
	at_exit "fc-clone rm $(jq -r .clone.id failed.jsonl)"
	holds failed.jsonl '.[0] | .clone.kept and .clone.target == null and .usage.cpu_ms > 0'
	jq -c "del(.error) | .url = \"$site/any/again\"" failed.jsonl | fc-cdp-shot -f none >again.jsonl
	sent /any/again '.cookie == "served=fr0m-server"'
	holds again.jsonl '.[0].timing.restore_ms == null'
	fc-cdp-shot -f none <first.jsonl
	fc-clone rm "$(jq -r .clone.id failed.jsonl)"
}

check "the requests run" run_all
check_captures
check_guards
check "a request with bad options releases its clone" releases_unused_clone
check "an address that the policy refuses is error blocked" names_the_flag
check "--keep-failed leaves a clone that can be used again" keeps_a_failed_clone
done_testing
