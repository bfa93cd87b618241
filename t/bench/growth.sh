#!/bin/sh
# What ten times the URLs, and ten times the live clones, cost. It uses the tiny guest.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
guest=lean
FCVM_TEST_VMM=firecracker
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

requests() {
	blanks "$1" | fc-memserve --linger 1h | fc-netslot --linger 1h
}

# memory_of PROGRAM: in KiB, of the processes of that name that are ours.
memory_of() {
	for pid in $(our_processes); do
		! grep -qsx "$1" "/proc/$pid/comm" || cat "/proc/$pid/smaps_rollup"
	done | awk '$1 == "Pss_Anon:" { sum += $2 } END { print sum + 0 }'
}

# record ARM COUNT START
record() {
	jq -nc --arg arm "$2 $1" --argjson ms "$((($(date +%s%N) - $3) / 1000))" --argjson count "$2" \
		--argjson servers $(($(memory_of fc-memserve) + $(memory_of fc-netslot))) --argjson keepers "$(memory_of fc-clone)" \
		'{arm: $arm, ms: ($ms / 1000 / $count), servers_kib: $servers, keepers_kib: $keepers}' >>samples
}

list() {
	progress "$1 URLs"
	start=$(date +%s%N)
	requests "$1" | fc-clone -j 2 | claim >out || exit 1
	record URLs "$1" "$start"
	settle
}

live() {
	progress "$1 live clones"
	start=$(date +%s%N)
	requests "$1" | fc-clone -j 2 --keep >out || exit 1
	record live "$1" "$start"
	jq -r .clone.id out | xargs fc-clone rm
}

requests 10 | fc-clone | claim >out
for count in 50 500 50; do
	list $count
done
for count in 10 100 10; do
	live $count
done

# shellcheck disable=SC2016
report growth 'def urls(f): of("500 URLs"; f) / of("50 URLs"; f); def live(f): of("100 live"; f) / of("10 live"; f); {
	figures: [("50 URLs", "500 URLs", "10 live", "100 live") as $arm |
		{arm: $arm, ms_each: of($arm; .ms) | short, servers_kib: of($arm; .servers_kib), keepers_kib: of($arm; .keepers_kib)}],
	gates: [
		(urls(.ms) | at_most("time for each, at 10x the URLs"; 1.2)),
		(urls(.servers_kib) | at_most("memory of servers, at 10x the URLs"; 1.2)),
		(live(.ms) | at_most("time for each, at 10x the live clones"; 1.2)),
		(live(.servers_kib + .keepers_kib) | at_most("memory of servers and keepers, at 10x the live clones"; 10))]}'
