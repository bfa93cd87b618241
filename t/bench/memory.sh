#!/bin/sh
# The memory modes, with replay and without, on 4 KiB and, if the pool allows, 2 MiB pages.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"

need_golden
rounds=${FCVM_ROUNDS:-3}
goldens=default
modes_huge="file minor copy"
vmm=$(fc-golden show | jq -r .vmm.name)
[ "$vmm" = qemu ] || modes_huge=copy
progress "baking a golden with huge pages"
! rebake huge --hugepages || goldens="default huge"
cp "$top/fixtures/pages/light.html" .
ln -s "$build/sites/todomvc" todomvc
serve_folder 8000 .

# page GOLDEN PATH MEMSERVE-OPTION...
page() {
	golden=$1 path=$2
	shift 2
	fc-golden use "$golden" "http://127.0.0.1:8000/$path" | fc-memserve --linger 1h "$@" |
		fc-netslot --linger 1h --allow 127.0.0.1:8000 | fc-clone --usage | fc-cdp-shot -o page.jpg
}

server_cpu() {
	fc-memserve stats | jq -s 'map(.cpu_ms) | add // 0'
}

# measure ARM PAGE-ARGUMENT...: the server's CPU includes what it learns after the clone.
measure() {
	progress "round $round of $rounds: $1"
	name=$1
	shift
	before=$(server_cpu)
	sample "$name" page "$@"
	settle
	last=$(tail -n 1 samples | jq -c ".server_cpu_ms = $(server_cpu) - $before | .picture = \"$(cksum <page.jpg)\"")
	sed -i '$d' samples
	echo "$last" >>samples
}

round=0
for golden in $goldens; do
	measure warm-up "$golden" light.html --mode copy
done
while [ $((round += 1)) -le "$rounds" ]; do
	for each in $goldens; do
		[ "$each" = default ] && size=4K modes="file minor copy" || size=2M modes=$modes_huge
		for mode in $modes; do
			measure "$mode $size replay" "$each" light.html --mode "$mode"
			measure "$mode $size no-replay" "$each" light.html --mode "$mode" --no-replay
		done
	done
done
if [ -d todomvc/ ]; then
	measure "unseen no-replay" default todomvc/examples/vanillajs/ --mode minor --no-replay
	measure "unseen replay" default todomvc/examples/vanillajs/ --mode minor
fi

# shellcheck disable=SC2016
report memory '{
	figures: [(map(.arm) - ["warm-up"] | unique[]) as $arm | {arm: $arm, ms: of($arm; .ms) | round,
		faults: of($arm; .usage.faults), vmm_cpu: of($arm; .usage.cpu_ms), server_cpu: of($arm; .server_cpu_ms) | round,
		private_mib: of($arm; .usage.private_mib) | short, shared_mib: of($arm; .usage.shared_mib) | short}],
	gates: [
		(map(select(.arm | test("unseen") | not).picture) | unique | length | at_most("distinct pictures"; 1)),
		(("minor", "copy") as $mode | 100 - 100 * of("\($mode) 4K replay"; .usage.faults) / of("\($mode) 4K no-replay"; .usage.faults) |
			at_least("faults that replay removes in \($mode) mode, %"; 90)),
		(("file", "minor") as $mode | of("\($mode) 4K replay"; .usage.private_mib) / of("copy 4K replay"; .usage.private_mib) |
			at_most("private memory, \($mode) / copy"; 0.6))]}'
