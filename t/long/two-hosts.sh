#!/bin/sh
# The examples for several hosts, each on two in namespaces of our own, one of which dies in
# mid-run.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"

[ "$(awk '{ print $3; exit }' /proc/self/uid_map)" -gt 1 ] || skip_all "sshd needs root"
export FCVM_TOKEN=s3cret HOME="$scratch" SSH="ssh -F $scratch/ssh_config"
mount -t tmpfs run /run
mkdir /run/sshd
ip link add world type bridge
ip address add 203.0.113.10/24 dev world
ip link set world up
serve 8000 python3 -m http.server --bind 0.0.0.0 --directory "$top/fixtures/pages" 8000

ssh-keygen -q -t ed25519 -N '' -f key
printf '%s\n' "IdentityFile $scratch/key" "UserKnownHostsFile /dev/null" "StrictHostKeyChecking no" "LogLevel error" >ssh_config
cat >sshd_config <<EOF
HostKey $scratch/key
AuthorizedKeysFile $scratch/key.pub
StrictModes no
PidFile none
PermitUserRC no
SetEnv PATH=$PATH FCVM_HOME=$FCVM_HOME HOME=$scratch
EOF

# power_on N: host 203.0.113.N. All its processes die with the one whose id is in host-N.
power_on() {
	ip netns add "host$1"
	ip link add "host$1" master world up type veth peer name eth0 netns "host$1"
	ip -n "host$1" address add "203.0.113.$1/24" dev eth0
	ip -n "host$1" link set eth0 up
	ip -n "host$1" link set lo up
	nsenter --net="/run/netns/host$1" unshare --pid --mount-proc --kill-child sh -c \
		"/usr/sbin/sshd -f $scratch/sshd_config && fc-clone serve --listen 0.0.0.0:9333" >"up-$1" 2>"log-$1" &
	echo $! >"host-$1"
	eventually 30 test -s "up-$1"
}

# has_a_vm PID: in its host.
has_a_vm() {
	pgrep --parent "$(pgrep --ns "$1" --nslist pid -d, -x fc-clone)" '^(firec|qemu-)'
}

# survives N COMMAND...: host N dies while it has a clone, and every URL still gets its picture.
survives() {
	number=$1
	shift
	rm -rf out
	"$@" >results &
	running=$!
	init=$(pgrep -P "$(cat "host-$number")")
	eventually 120 has_a_vm "$init"
	kill -KILL "$(cat "host-$number")"
	wait $running || die "$(cat results)"
	holds results "(map(.url) | sort) == $(jq -R . urls | jq -sc sort) and all(.shot.title == \"A page in a microVM\")"
	jq -r .shot.files.jpeg results | xargs identify
}

seq 4 | sed 's|.*|http://203.0.113.10:8000/light.html?&|' >urls
power_on 1
power_on 2
power_on 3
printf '%s\n' root@203.0.113.1 root@203.0.113.2 >hosts
check "GNU parallel finishes a list when a host dies" survives 2 env BATCH=1 "$top/examples/many-hosts.sh" hosts urls out
check "so does HAProxy" survives 3 env TIMEOUT=5m "$top/examples/load-balancer.sh" urls out 203.0.113.1:9333 203.0.113.3:9333
kill -KILL "$(cat host-1)" "$(cat host-2)" 2>/dev/null

no_host() {
	exits 1 "$top/examples/many-hosts.sh" hosts urls out >results
	holds results 'length == 4 and all(.error.code == "lost")'
}
check "with no host left, every URL still gets its line" no_host

done_testing
