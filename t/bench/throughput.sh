#!/bin/sh
# Downloads through a slot of each mode, and from the host itself, which has no IPv6.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/world.sh
. "$top/t/tools/world.sh"
# shellcheck source=t/tools/slot.sh
. "$top/t/tools/slot.sh"
need nginx

site=203.0.113.10 bulk_mb=200
sysctl -qw net.ipv4.ip_forward=1
make_world
ip address add 203.0.113.1/24 dev out
in_world ip address add $site/24 dev in
mkdir www
truncate -s ${bulk_mb}MB www/bulk
truncate -s 100kB www/part
cat >nginx.conf <<-END
	daemon off; master_process off; pid nginx.pid; error_log stderr;
	events { worker_connections 1024; }
	http { access_log off; sendfile on; server { listen 80; root www; } }
END
in_world nginx -p "$scratch" -c nginx.conf &
eventually 30 curl -fso /dev/null http://$site/part || exit 1
take_slot user --mode user && take_slot veth --mode veth || exit 1

from() {
	if [ "$arm" = host ]; then "$@"; else in_slot "$arm" "$@"; fi
}

# curl is told to wait for IPv6 as long as Chromium does.
connect_ms() {
	from curl -fsS -o /dev/null -w '%{time_connect}' --happy-eyeballs-timeout-ms 300 \
		--resolve "site.test:80:$1" http://site.test/part | jq '. * 1000'
}

for round in $(seq "${FCVM_ROUNDS:-15}"); do
	progress "round $round"
	for arm in host user veth; do
		# shellcheck disable=SC2015
		bulk=$(from curl -fsS -o /dev/null -w '%{time_total}' http://$site/bulk) &&
			from curl -fsS --no-progress-meter --parallel --parallel-immediate --parallel-max 100 -o /dev/null \
				-w '%{time_total}\n' "http://$site/part?[1-100]" >parts &&
			four=$(connect_ms $site) && dual=$(connect_ms "[2001:db8::10],$site") || bail_out "$arm failed"
		jq -sc "{arm: \"$arm\", mbit: ($bulk_mb * 8 / $bulk), parallel_ms: (max * 1000), dual_ms: ($dual - $four)}" parts >>samples
	done
done

# shellcheck disable=SC2016
report throughput '{
	figures: [("host", "user", "veth") as $arm | {arm: $arm, "Mbit/s": of($arm; .mbit) | round,
		"100_at_once_ms": of($arm; .parallel_ms) | short, dual_stack_ms: of($arm; .dual_ms) | short}],
	gates: [("user", "veth") as $arm | of($arm; .dual_ms) | at_most("\($arm) mode, ms more for a dual-stack name"; 5)]}'
