#!/bin/sh
# Both network modes beside systemd-resolved and udev, and veth mode behind ufw and firewalld. A
# namespace behind a veth stands in for the internet, and for the resolver that the stub asks.
# shellcheck source=t/nested/system.sh
. "$(dirname "$0")/system.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/world.sh
. "$top/t/tools/world.sh"

public=203.0.113.10

build_world() {
	make_world
	at_exit ip link delete out
	ip address add 203.0.113.1/24 dev out
	in_world ip address add $public/24 dev in
	nsenter --net=world.ns python3 "$top/t/tools/world.py" world $public &
	eventually 120 curl -so /dev/null "http://$public/"
	resolvectl dns out $public
	resolvectl domain out '~.' '~test'
	sysctl -qw net.ipv4.ip_forward=1
	grep -x 'nameserver 127.0.0.53' /etc/resolv.conf
	eventually 60 getent hosts public.test
}
check "the stand-ins are up, and the host asks systemd-resolved's stub" build_world

# enter MODE: sets id to a new kept clone, once udev has dealt with its link.
enter() {
	fc-clone ls | jq -r .clone.id | xargs -r fc-clone rm
	id=$(fc-netslot --mode "$1" --pool 0 about:blank | fc-clone --keep | jq -r .clone.id)
	udevadm settle
}

reaches() {
	in_guest timeout 20 wget -qO- "http://$1/" | grep reached
}

by_name() {
	enter "$1"
	reaches public.test
}
check "user mode resolves through the stub" by_name user
check "so does veth mode, after udev has seen its link" by_name veth

# behind COMMAND: that starts a firewall.
behind() {
	id=$(fc-clone ls | jq -r .clone.id)
	reaches $public
	sh -c "$1"
	! reaches $public || die "the firewall drops nothing"
	follow root firewall
	has finding '"ok":true'
	reaches $public
	reaches public.test
}
check "behind ufw, doctor says why not, and its remedy works" behind 'ufw --force enable'
ufw --force disable >/dev/null
check "behind firewalld, likewise" behind 'systemctl start firewalld && firewall-cmd --state'
systemctl stop firewalld
check "behind a chain such as Docker's, likewise" behind 'iptables -F FORWARD && iptables -P FORWARD DROP'
iptables -P FORWARD ACCEPT

done_testing
