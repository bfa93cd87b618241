#!/bin/sh
# 100,000 requests of the tiny guest: whether any is lost, anything is left, or a process grows.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
guest=lean
FCVM_TEST_VMM=firecracker
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leftovers.sh
. "$top/t/tools/leftovers.sh"

total=${FCVM_REQUESTS:-100000}
sysctl -qw net.ipv4.ip_forward=1 || bail_out "veth mode needs root"

# weigh ARM: notes the anonymous memory of each process that outlives a request.
weigh() {
	for program in fc-memserve fc-netslot fc-clone; do
		if [ $program = fc-clone ]; then cat clone.pid; else $program stats | jq .pid; fi |
			while read -r pid; do cat "/proc/$pid/status"; done |
			awk -v arm="$1 $program" '/^RssAnon/ { kib += $2 } END { printf "{\"arm\":\"%s\",\"kib\":%d}\n", arm, kib }'
	done >>samples
}

# watch ARM COUNT: keeps the result lines, and weighs after each tenth of them but the last.
watch() {
	seen=0
	while IFS= read -r line; do
		printf '%s\n' "$line"
		seen=$((seen + 1))
		if [ $((seen % ($2 / 10))) = 0 ] && [ $seen -lt "$2" ]; then
			progress "$1: $seen of $2"
			weigh "$1"
		fi
	done >out
	jq -nc --argjson count "$2" '{sent: $count, served: (reduce (inputs | select(.error == null)) as $_ (0; . + 1))}' out >>samples
	jq -c '.error // empty' out | sort | uniq -c >&2
}

# pipeline MODE COUNT
pipeline() {
	jq -nc --arg mode "$1" --argjson count "$2" 'range($count) |
		{url: "https://a.test/", mem: {mode: ["file", "minor", "copy"][. % 3]}, net: {mode: $mode}}' |
		sh -c 'echo $$ >clone.pid; exec fc-clone -j 8' | claim | watch "$1" "$2"
}

# leases COUNT
leases() {
	mkfifo listening
	FCVM_TOKEN=t fc-clone serve --leases 8 --restores 8 >listening 2>server.log &
	echo $! >clone.pid
	read -r _ <listening
	blanks "$1" | claim -j 8 --cdp 'ws://127.0.0.1:9333/?token=t' | watch serve "$1"
	kill $!
	wait $!
}

# Only its servers' own end shows that they clean up, so none is stopped.
count_leftovers() {
	eventually 600 nothing_left
	leftovers | tee -a /dev/stderr | jq -Rnc '{left: ([inputs] | length)}' >>samples
}

pipeline user $((total * 2 / 5))
count_leftovers
pipeline veth $((total * 2 / 5))
count_leftovers
leases $((total / 5))
count_leftovers

# shellcheck disable=SC2016
report soak '(map(select(.kib)) | group_by(.arm) | map({process: .[0].arm, KiB_at_a_fifth: .[1].kib, KiB_at_the_end: .[-1].kib})) as $weights | {
	figures: $weights,
	gates: [(map(.served) | add | at_least("requests served"; '"$total"')), (map(.left) | add | at_most("things left behind"; 0)),
		($weights | map(.KiB_at_the_end / .KiB_at_a_fifth) | max | at_most("memory at the end / at a fifth, the worst"; 1.1))]}'
