#!/bin/sh
# A prepared checkout against a cold one, and CDP through a lease's URL against the clone's own.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

need_golden
FCVM_TOKEN=$token fc-clone serve --listen 127.0.0.1:9334 >/dev/null 2>&1 &
start_server --prepared 1 || exit 1

# check_out START PORT
check_out() {
	eventually 300 prepared_are 1
	curl -sf -X POST -o taken -w '%{time_total}' "http://127.0.0.1:$2/leases?token=$token" >seconds || bail_out "no lease"
	holds taken ".[0].clone.start == \"$1\"" || exit 1
	jq -c --arg arm "$1" '{arm: $arm, ms: (. * 1000)}' seconds >>samples
	curl -sf -X DELETE "http://127.0.0.1:$2/leases/$(jq -r .clone.id taken)?token=$token"
}

for round in $(seq "${FCVM_ROUNDS:-5}"); do
	progress "round $round"
	check_out cold 9334
	check_out prepared 9333
done

lease >taken
eventually 300 prepared_are 1
brokered=$(jq -r .clone.cdp taken)
direct=$(fc-clone ls | jq -r '.clone.cdp // empty')
roundtrip "$direct" >/dev/null
for _ in $(seq 10); do
	roundtrip "$direct" | jq -c '.arm = "direct"' >>samples
	roundtrip "$brokered" | jq -c '.arm = "brokered"' >>samples
done

# shellcheck disable=SC2016
report leases '{
	figures: [("cold", "prepared", "direct", "brokered") as $arm | map(select(.arm == $arm).ms) |
		{arm: $arm, n: length, median_ms: median | short, least_ms: min | short, most_ms: max | short}],
	gates: [
		(of("cold"; .ms) / of("prepared"; .ms) | at_least("checkout, cold / prepared"; 10)),
		(of("brokered"; .ms) / of("direct"; .ms) | at_most("CDP round trip, brokered / direct"; 1.1))]}'
