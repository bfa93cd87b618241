# shellcheck shell=sh disable=SC2154
# A real slot with a namespace in the place of its guest, so that the host's programs can use it at
# native speed. Source it after tiny.sh.

# take_slot NAME NETSLOT-OPTION...: a kept clone holds the slot, and a veth takes the place of its tap.
take_slot() {
	stand_in=$scratch/$1.ns
	shift
	slot_id=$(fc-netslot "$@" about:blank | fc-clone --keep | jq -er .clone.id)
	slot=/proc/$(fc-clone ls | jq --arg id "$slot_id" 'select(.clone.id == $id).clone.pid')/ns/net
	if [ -e "$stand_in" ]; then umount "$stand_in"; else touch "$stand_in" && at_exit umount "$stand_in"; fi
	unshare --net="$stand_in" true
	nsenter --net="$slot" ip -batch - <<-END
		link set tap0 down
		address flush dev tap0
		link set tap0 name unused
		link add tap0 up mtu 65520 address 02:66:63:00:00:01 type veth peer name eth0 netns $stand_in
		address add 192.0.0.1/30 dev tap0
		address add fd66:6376:6d00::1/64 dev tap0 nodad
		neighbour add fd66:6376:6d00::2 dev tap0 lladdr 02:66:63:00:00:02
	END
	nsenter --net="$stand_in" ip -batch - <<-END
		link set eth0 up mtu 65520 address 02:66:63:00:00:02
		address add 192.0.0.2/30 dev eth0
		address add fd66:6376:6d00::2/64 dev eth0 nodad
		neighbour add fd66:6376:6d00::1 dev eth0 lladdr 02:66:63:00:00:01
		route add default via 192.0.0.1
		route add default via fd66:6376:6d00::1
	END
}

# in_slot NAME COMMAND...
in_slot() {
	stand_in=$scratch/$1.ns
	shift
	nsenter --net="$stand_in" "$@"
}
