#!/bin/sh
# A warm veth slot against building the same one with ip(8) and nft(8); and its first packet.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
# shellcheck source=t/tools/world.sh
. "$top/t/tools/world.sh"

prlimit --pid $$ --nofile=4096:
mount -t tmpfs netns /run
sysctl -qw net.ipv4.ip_forward=1
make_world
ip address add 203.0.113.1/24 dev out
in_world ip address add 203.0.113.10/24 dev in

# The rules are a real slot's, as its VMM would find them.
checkout 1 1 203.0.113.10 >/dev/null || exit 1
pool=$(fc-netslot stats | jq .pid)
nsenter --net="$(find "/proc/$pool/fd" -lname 'net:*' | head -n 1)" nft list ruleset >rules
grep -q 'chain guest' rules || bail_out "cannot read a slot's rules"

by_hand() (
	set -e
	ip netns add hand
	ip netns exec hand nft -f rules
	ip link add hand address 02:00:00:00:01:01 type veth peer name up0 address 02:00:00:00:01:02 netns hand
	sysctl -qw net.ipv4.conf.hand.route_localnet=1 net.ipv6.conf.hand.accept_dad=0
	ip link set hand up
	ip -n hand tuntap add tap0 mode tap
	ip netns exec hand sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 net.ipv4.conf.all.route_localnet=1
	ip -n hand link set tap0 address 02:66:63:00:00:01 mtu 65520 up
	ip -n hand link set up0 up
	for ends in "10.99.0.1 10.99.0.2 30 192.0.0.1 192.0.0.2" "fd99::1 fd99::2 120 fd66::1 fd66::2"; do
		# shellcheck disable=SC2086
		set -- $ends
		ip address add "$1/$3" dev hand
		ip neighbour add "$2" dev hand lladdr 02:00:00:00:01:02
		ip -n hand address add "$2/$3" dev up0
		ip -n hand neighbour add "$1" dev up0 lladdr 02:00:00:00:01:01
		ip -n hand route add default via "$1"
		ip -n hand address add "$4/$3" dev tap0
		ip -n hand neighbour add "$5" dev tap0 lladdr 02:66:63:00:00:02
	done
	echo {}
)

for round in 1 2 3 4; do
	progress "round $round of 4"
	checkout 250 250 203.0.113.10 >>samples || exit 1
	eventually 120 sh -c 'fc-netslot stats | jq -e ".in_use == 0" >/dev/null'
	eventually 120 sh -c '! ip -o link | grep fcvm | sed -n 3p | grep -q .'
	for _ in 1 2 3 4 5; do
		sample "ip and nft" by_hand
		ip link delete hand
		ip netns delete hand
	done
done

# A lost or unanswered neighbour request is repeated after a second.
# shellcheck disable=SC2016
report slots '{
	figures: ([("checkout", "ip and nft") as $arm | map(select(.arm == $arm).ms) | {arm: $arm, n: length, median_ms: median | short}] +
		[map(.packet_ms // empty) | {arm: "first packet", n: length, median_ms: median | short}]),
	gates: [
		(of("ip and nft"; .ms) / of("checkout"; .ms) | at_least("by hand / warm checkout"; 50)),
		(map(.live // 0) | max | at_least("slots live at once"; 250)),
		(map(.packet_ms // 0) | max | at_most("slowest first packet, ms"; 200))]}'
