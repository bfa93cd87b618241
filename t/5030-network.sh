#!/bin/sh
# The policy, probed by root in the guest. This script's namespace is the host; a second one, behind
# a veth, holds the stand-ins for the internet and the private network.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/world.sh
. "$top/t/tools/world.sh"

public=203.0.113.10 private=10.9.0.10 host=203.0.113.1
public6=2001:db8::10 private6=fd09::10

build_world() {
	touch world.log host.log
	make_world
	for address in $host/24 10.9.0.1/24 "2001:db8::1/64 nodad" "fd09::1/64 nodad"; do
		echo "address add $address dev out"
	done | ip -batch -
	for address in $public/24 $private/24 "$public6/64 nodad" "$private6/64 nodad"; do
		echo "address add $address dev in"
	done | in_world ip -batch -
	sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1

	# The host's resolver is a stub on loopback, as with systemd-resolved.
	printf 'nameserver %s\n' ::1 127.0.0.53 >resolv.conf
	mount --bind resolv.conf /etc/resolv.conf
	in_world python3 "$top/t/tools/world.py" world $public $private $public6 $private6 &
	serve 80 python3 "$top/t/tools/world.py" host 127.0.0.53 $host
	eventually 30 curl -so /dev/null "http://[$public6]/"
}
check "the stand-in hosts are up" build_world

# enter NETSLOT-OPTION...: sets id to a new kept clone, in place of the last.
enter() {
	fc-clone ls | jq -r .clone.id | xargs -r fc-clone rm
	fc-netslot --mode "$mode" "$@" about:blank | fc-clone --keep >line
	id=$(jq -r .clone.id line)
}

# Each probe has a name of its own, and the stand-ins' logs say whether it arrived.
probe() {
	mark=m$(date +%s%N)
	if [ "$1" = tcp ]; then
		in_guest timeout 10 wget -qO /dev/null "http://$2/$mark" || :
	else
		in_guest timeout 2 nslookup -type=a "$mark.test" "$2" >/dev/null || :
	fi
	grep -q "$mark" world.log host.log
}

reaches() {
	probe "$@" || die "$* was refused"
}

refused() {
	! probe "$@" || die "$* was reached"
}

by_default() {
	enter
	for address in $public "[$public6]"; do
		reaches tcp "$address"
		reaches udp "$address"
	done
	reaches tcp public.test
	has host.log "dns 127.0.0.53 public.test"
	is "$(in_guest wget -qO- http://$public/big | wc -c)" 3000022
}

private_is_refused() {
	enter
	for address in $private "[$private6]" $host; do
		refused tcp "$address"
		refused udp "$address"
	done
	for address in 127.0.0.1 127.0.0.2:81 private.test "[2001:db8::1]" 192.0.0.130 "[fd00::2]"; do
		refused tcp "$address"
	done
	refused udp 127.0.0.53
	exits 1 in_guest wget -qO /dev/null http://$public/to/$private
}

allowed() {
	enter --allow 10.9.0.0/24 --allow "$private6" --allow $host --allow 127.0.0.0/8 --allow 2001:db8::1
	for address in $private "[$private6]" $host; do
		reaches tcp "$address"
		reaches udp "$address"
	done
	for address in 127.0.0.1 127.0.0.2:81 private.test "[2001:db8::1]"; do
		reaches tcp "$address"
	done
	reaches udp 127.0.0.53
	in_guest wget -qO- http://$public/to/$private | grep reached
}

ports_and_denials() {
	enter --allow 127.0.0.1:81 --allow 10.0.0.0/8 --deny $private:81 --deny $public6 --dns $public
	reaches tcp 127.0.0.1:81
	refused tcp 127.0.0.1:80
	reaches tcp $private:80
	refused tcp $private:81
	refused tcp "[$public6]"
	reaches tcp "chosen-$mode.test"
	has world.log "dns $public chosen-$mode.test"
	lacks host.log "chosen-$mode.test"
}

spoofing() {
	enter
	in_guest sh -c 'ip address add 203.0.113.77/32 dev eth0 && ip route add 203.0.113.10 via 192.0.0.1 src 203.0.113.77'
	refused udp $public
	in_guest ip route del 203.0.113.10
	reaches udp $public
}

# Even with everything allowed, and aiming at where the other clone's slot really is.
neighbours() {
	enter
	other=$id
	vmm=$(fc-clone ls | jq .clone.pid)
	in_guest sh -c 'mkdir /www; echo mine >/www/index.html; httpd -h /www'
	in_guest wget -qO- "http://[::1]/" | grep mine
	address=$(nsenter -t "$vmm" -n ip -j -4 address show up0 | jq -r '.[0].addr_info[0].local')
	id=$(fc-netslot --mode "$mode" --allow 0.0.0.0/0 about:blank | fc-clone --keep | jq -r .clone.id)
	exits 1 in_guest timeout 10 wget -qO- "http://$address/"
	refused tcp 192.0.0.130
	reaches tcp $private
	fc-clone rm "$other"
}

metadata() {
	enter
	nsenter -t "$(fc-clone ls | jq .clone.pid)" -n nft list chain inet fcvm guest >rules
	has rules "ip daddr 169.254.0.0/16 goto refuse"
	is "$(grep -o 'ip6 daddr .*accept' rules | grep -v 'dport 53' | xargs)" "ip6 daddr 64:ff9b::/96 accept ip6 daddr 2000::/3 accept"
}

# contacts: of the clone that was entered last.
contacts() {
	shoot -f none <line | jq -c '.contacts | map([.address, .port, .protocol, .names[0], .allowed])'
}

recorded() {
	enter --contacts
	reaches tcp public.test
	reaches udp "[$public6]"
	refused tcp private.test:81
	refused udp 127.0.0.53
	is "$(contacts)" "$(jq -nc "[[\"$public\", 80, \"tcp\", \"public.test\", true], [\"$public6\", 53, \"udp\", null, true],
		[\"$private\", 81, \"tcp\", \"private.test\", false], [\"127.0.0.53\", 53, \"udp\", null, false]]")"
}

for mode in user veth; do
	check "$mode: --contacts lists what was allowed and what was refused" recorded
	check "$mode: the internet and a loopback resolver are reached" by_default
	check "$mode: the host and private networks are refused, by name and redirect too" private_is_refused
	check "$mode: the same probes succeed once allowed" allowed
	check "$mode: ports, --deny and --dns" ports_and_denials
	check "$mode: a spoofed source gets nowhere" spoofing
	check "$mode: another clone is out of reach" neighbours
	check "$mode: the rule set refuses link-local addresses, where metadata services are" metadata
done

nothing_carries_over() {
	enter --range 10.214.0.0/30 --pool 0
	reaches tcp $public
	grep -q 'src=10.214.0.2 ' /proc/net/nf_conntrack
	fc-netslot --mode veth --range 10.214.0.0/30 --pool 0 about:blank | exits 3 fc-clone 2>err
	has err "widen --range"
	fc-clone rm "$id"
	eventually 10 sh -c '! ip -o address | grep -q 10.214.0.1/'
	eventually 10 sh -c '! grep -q "src=10.214.0.2 " /proc/net/nf_conntrack'
	enter --range 10.214.0.0/30 --pool 0
	reaches tcp $public
	fc-netslot stats >out
	holds out 'map(select(.pool == 0))[0] | .checkouts == 2 and .on_demand == 3 and .in_use == 1'
}
if cat /proc/net/nf_conntrack >/dev/null 2>&1; then
	check "veth: an address is reused with no connections left, and an empty pool builds on demand" nothing_carries_over
else
	skip "reused addresses" "the kernel does not list its connections to this user"
fi

mode=user

# proxied URL LOGGED-FOR-PORT-80 LOGGED-FOR-443
proxied() {
	enter --proxy "$1"
	in_guest wget -qO- http://via.test/ | grep reached
	in_guest wget -qO- http://via.test:443/ | grep reached
	is "$(in_guest wget -qO- http://via.test/big | wc -c)" 3000022
	has world.log "$2"
	has world.log "$3"
	reaches tcp $public:81
	grep -E "proxy GET http://$public:81/$mark|socks $public 81" world.log
	refused udp $public
	refused tcp $private
	refused tcp "[$public6]"
	exits 1 grep "dns .* via.test" world.log host.log
	is "$(nsenter -t "$(fc-clone ls | jq .clone.pid)" -n ip -o link | grep -c up0)" 0
	fc-clone ls >listing
	lacks listing p%40ss
}
check "an HTTP proxy carries everything, and nothing goes round it" \
	proxied "http://me:p%40ss@$private:3128" "proxy GET http://via.test/" "proxy CONNECT via.test:443"
check "so does a SOCKS5 proxy" proxied "socks5://me:p%40ss@$private:1080" "socks via.test 80" "socks via.test 443"

recorded_by_name() {
	enter --contacts --proxy "socks5://me:p%40ss@$private:1080"
	reaches tcp via.test
	refused tcp $private
	is "$(contacts)" '[[null,80,"tcp","via.test",true],["'$private'",80,"tcp",null,false]]'
}
check "through a proxy, --contacts has names in place of addresses" recorded_by_name

in_the_browser() {
	fc-clone ls | jq -r .clone.id | xargs -r fc-clone rm
	echo "<script>fetch('http://$public/leak').catch(() => 0)</script><img src=http://$public/leak>" >local.html
	fc-clone <<-EOF | exits 1 shoot -d shots --format text >out
		http://public.test/to/private.test
		{"url": "http://own.test/", "options": {"proxy": "socks5://me:p%40ss@$private:1080"}}
		{"url": "http://own.test/", "options": {"proxy": "http://me:wrong@$private:3128"}}
		{"url": "./local.html"}
	EOF
	holds out 'sort_by(.seq) | map(.error.code) == ["blocked", null, "proxy", null] and .[1].shot.title == "reached"'
	has out "fc-netslot --allow $private:80"
	has world.log "socks own.test 80"
	lacks out p%40ss
	lacks world.log /leak
}
check "in the browser: blocked names the flag, a proxy is per request, a local page is offline" in_the_browser

unused_proxy() {
	secret=http://me:hush@$private:3128
	fc-clone <<-EOF | exits 1 env https_proxy=$secret fc-cdp-shot --timeout "${FCVM_TEST_TIMEOUT:-5m}" -f none >out
		http://public.test:82/
		http://private.test/
		{"url": "http://own.test/", "options": {"proxy": "http://$private:82"}}
	EOF
	holds out 'sort_by(.seq) | map(.error | [.code, (.message | test("https_proxy is set.*--proxy"))]) ==
		[["connect", true], ["blocked", false], ["proxy", false]]'
	lacks out hush
}
check "a failed connection says that https_proxy is not used, and not what it holds" unused_proxy

# The kernel alone would answer only six of the pings, and the route for IPv6 would lead nowhere.
without_sysctls() {
	mount --rbind /proc/sys /proc/sys
	mount -o remount,bind,ro /proc/sys
	enter --pool 1 --contacts --allow 127.0.0.1:81
	reaches tcp public.test
	reaches tcp 127.0.0.1:81
	refused tcp $private
	refused tcp $host
	in_guest wget -qO /dev/null "http://[$public6]/" 2>&1 | grep "Connection refused"
	in_guest ping -qc 30 -i 0.01 -W 1 $private || :
	[ "$(in_guest cat /proc/net/snmp | awk '/^Icmp: [0-9]/ { print $5 }')" -ge 30 ] # InDestUnreachs
	contacts | grep -F "[\"$private\",80,\"tcp\",null,false]"
	printf '%s\n' http://private.test/ "http://[$private6]/" | fc-netslot --pool 1 | fc-clone | exits 1 shoot -f none >out
	holds out 'map(.error.code) == ["blocked", "blocked"]'
}
check "where /proc/sys is read-only, as in a container, the policy holds and refuses at once" without_sysctls

done_testing
