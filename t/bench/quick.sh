#!/bin/sh
# A fresh clone, and a prepared one, against the same render in a running guest, and against a cold boot.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"

rounds=${FCVM_ROUNDS:-5}
need_golden
serve 8000 python3 -m http.server --bind 0.0.0.0 --directory "$top/fixtures/pages" 8000

# Each request is to an address of its own, so each is cross-site and nothing is cached.
site=1
request() {
	fc-memserve --linger 1h "http://127.0.0.$site:8000/light.html" | fc-netslot --linger 1h --allow 127.0.0.0/8:8000
}

fresh() {
	request | fc-clone --usage "$@" | fc-cdp-shot -o page.jpg
}

# The clone that replaces this one is waited for outside the sample.
prepared() {
	request | fc-clone --linger 1h | fc-cdp-shot -o page.jpg
}

fill() {
	request | fc-clone --linger 1h --fill >/dev/null || exit 1
}

running() {
	sed "s|\"url\":\"[^\"]*\"|\"url\":\"http://127.0.0.$site:8000/light.html\"|" guest | fc-cdp-shot -o page.jpg
}

measure() {
	site=$((site + 1))
	progress "round $round of $rounds: $1"
	sample "$@"
	fill
	settle
}

request | fc-clone --keep | jq -c 'del(.timing)' >guest
fill
kept=2
round=0
measure warm-up running
measure warm-up fresh
while [ $((round += 1)) -le "$rounds" ]; do
	measure fresh fresh
	measure running running
	measure prepared prepared
	holds result '.[0].clone.start == "prepared"' || exit 1
	[ $((round % 2)) = 0 ] || measure "cold boot" fresh --cold-boot
done

# shellcheck disable=SC2016
report quick '{
	figures: [("fresh", "prepared", "running", "cold boot") as $arm | map(select(.arm == $arm).ms | round) |
		{arm: $arm, n: length, median_ms: median, least_ms: min, most_ms: max}],
	gates: [
		(of("fresh"; .ms) / of("running"; .ms) | at_most("fresh clone / running guest"; 1.4)),
		(of("prepared"; .ms) / of("running"; .ms) | at_most("prepared clone / running guest"; 1.15)),
		(of("cold boot"; .ms) / of("fresh"; .ms) | at_least("cold boot / fresh clone"; 2.5)),
		(of("fresh"; .usage.private_mib) | at_most("private guest memory, MiB"; 40))]}'
