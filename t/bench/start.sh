#!/bin/sh
# What a clone's memory costs before its guest runs: the first request's wait, and the copying ahead.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"

need_golden
folder=$(fc-golden show | jq -r .folder)

stop_servers() {
	settle
	for pid in $(fc-memserve stats | jq .pid) $(fc-netslot stats | jq .pid); do
		kill "$pid"
		eventually 60 ended "$pid" || exit 1
	done
}

# to_line ARM REQUEST
to_line() {
	settle
	echo "$2" | spend fc-clone --ttl 100ms >result || bail_out "$1 failed: $(cat result)"
	jq -sc --arg arm "$1" '{arm: $arm, ms: .[1].output_ms, timing: .[0].timing}' result >>samples
}

for round in $(seq "${FCVM_ROUNDS:-11}"); do
	progress "round $round"
	stop_servers
	to_line "no server" '{"url":"about:blank"}'
	stop_servers
	to_line "no server, copy first" '{"url":"about:blank","mem":{"copy_first":true}}'
	eventually 10 sh -c 'fc-netslot stats | jq -e ".ready == 2" >/dev/null'
	to_line "warm servers" '{"url":"about:blank"}'
	stop_servers
	for arm in whole small; do
		copy-ahead "$folder" $arm >result || exit 1
		jq -c --arg arm $arm '.arm = $arm' result >>samples
	done
done

# shellcheck disable=SC2016
report start '{
	figures: [(("no server", "no server, copy first", "warm servers") as $arm |
			{arm: $arm, ms_to_line: of($arm; .ms) | round, copy_cpu_ms: null, free_cpu_ms: null, mib_copied: null}),
		(["whole", "whole blocks"], ["small", "small pages"]) as [$arm, $name] | {arm: $name, ms_to_line: null,
			copy_cpu_ms: of($arm; .copy_ms) | short, free_cpu_ms: of($arm; .free_ms) | short, mib_copied: of($arm; .mib) | short}],
	gates: [(of("no server"; .ms) / of("warm servers"; .ms) | at_most("time to a line, no server / warm"; 1.5)),
		(of("whole"; .copy_ms + .free_ms) / of("small"; .copy_ms + .free_ms) | at_most("CPU to copy and free, whole / small"; 0.5))]}'
