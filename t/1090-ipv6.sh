#!/bin/sh
# Hosts whose IPv6 is missing, and hosts that have nothing else. This script's namespace is the host.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/world.sh
. "$top/t/tools/world.sh"
# shellcheck source=t/tools/slot.sh
. "$top/t/tools/slot.sh"

# The world answers at every IPv6 address itself, as a translator would for those inside its prefix.
build_world() {
	make_world
	ip address add 2001:db8::1/64 dev out nodad
	in_world ip link set lo up
	in_world ip address add 2001:db8::10/64 dev in nodad
	for prefix in 2001:db8:1::/48 2001:db8:64::/48 64:ff9b::/96; do
		in_world ip route add local $prefix dev lo
	done
	sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1
	echo "nameserver 2001:db8::10" >resolv.conf
	echo "2001:db8:64:0:c0:0:aa00:0 ipv4only.arpa ipv4only.arpa." >hosts
	mount --bind resolv.conf /etc/resolv.conf
	mount --bind hosts /etc/hosts
	in_world python3 "$top/t/tools/world.py" world &
	eventually 30 curl -so /dev/null "http://[2001:db8::10]/"
}
check "the stand-in hosts are up" build_world

enter() {
	fc-clone ls | jq -r .clone.id | xargs -r fc-clone rm
	stop_servers fc-netslot
	take_slot guest --mode "$mode" --pool 0 "$@"
}

# outcome ADDRESS [PORT]
outcome() {
	in_slot guest python3 -c 'import errno, socket, sys
try:
    socket.create_connection(sys.argv[1:3], 10)
    print("reached")
except OSError as error:
    print({errno.ECONNREFUSED: "reset", errno.EACCES: "blocked"}.get(error.errno, error))' "$1" "${2-80}"
}

unrouted() {
	ip -6 route flush default
	enter --allow fd09::/64
	is "$(outcome 2001:db8:1::5)" reset
	is "$(outcome fd09::5)" reset
	is "$(outcome fd08::5)" blocked
	is "$(outcome 2001:db8::10)" reached
	ip -6 route add default via 2001:db8::10
	enter
	is "$(outcome 2001:db8:1::5)" reached
}

# The well-known prefix, and one of 64 bits that only the name ipv4only.arpa tells of.
translated() {
	ip -6 route replace default via 2001:db8::10
	enter --allow 10.9.0.0/24:81 --deny 203.0.113.66 --allow 127.0.0.1
	for address in 64:ff9b::203.0.113.10 2001:db8:64:0:cb:71:a00:0; do
		is "$(outcome $address)" reached
	done
	for address in 64:ff9b::10.9.0.10 2001:db8:64:0:a:900:a00:0; do
		is "$(outcome $address 81)" reached
		is "$(outcome $address)" blocked
	done
	for address in 64:ff9b::203.0.113.66 64:ff9b::127.0.0.1 2001:db8:64:0:10a:900:a00:0; do
		is "$(outcome $address)" blocked
	done
	nsenter --net="$slot" nft list chain inet fcvm guest >rules
	has rules "ip6 daddr 64:ff9b::a9fe:0/112 goto refuse"
}

for mode in user veth; do
	check "$mode: IPv6 that the host cannot route is reset, and not left to wait" unrouted
	check "$mode: sites behind NAT64 are judged by the IPv4 address inside" translated
done

not_forwarded() {
	sysctl -qw net.ipv6.conf.all.forwarding=0
	enter --allow 2001:db8::1
	is "$(outcome 2001:db8:1::5)" reset
	serve 8000 python3 -m http.server --bind 2001:db8::1 8000
	is "$(outcome 2001:db8::1 8000)" reached
}
check "veth: so is IPv6 that the host does not forward, though the host itself can be allowed" not_forwarded

link_local_only() {
	mode=user
	ip -6 route replace default via fe80::1 dev out
	ip address delete 2001:db8::1/64 dev out
	enter
	is "$(outcome 2001:db8:1::5)" reset
}
check "a default route is no use to a host that has no address to send from" link_local_only

done_testing
