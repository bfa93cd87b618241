#!/bin/sh
# What holds a VMM, and a guest that has turned hostile.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/jail.sh
. "$top/t/tools/jail.sh"

for mode in file minor copy; do
	if [ $mode = file ] || [ -w /dev/userfaultfd ]; then
		check "the VMM is jailed in $mode mode" vmm_is_jailed --mode $mode
	else
		skip "the jail in $mode mode" "/dev/userfaultfd cannot be opened"
	fi
done

servers_drop() {
	keep_clone
	is "$(field "$(fc-memserve stats | jq .pid | head -n 1)" CapEff)" 0000000000080004
	is "$(field "$(fc-netslot stats | jq .pid | head -n 1)" CapEff)" 0000000080203504
	fc-clone rm "$id"
}
check "the servers keep only the capabilities they need" servers_drop

forged() {
	keep_clone
	claim --hold 60 <line >out &
	eventually 30 claims_are 1
	fc-clone exec "$id" -- forge
	fc-clone rm "$id"
	exits 1 wait $!
	has out "the clone was removed"
}
check "a guest cannot speak as its keeper" forged

oversize() {
	keep_clone
	claim --hold 60 <line >out &
	eventually 30 claims_are 1
	fc-clone exec "$id" -- oversize || :
	exits 1 wait $!
	has out "the limit is 262144"
	eventually 30 clones_are 0
}
check "a frame past the limit ends the clone" oversize

escapes() {
	keep_clone
	fc-clone exec "$id" -- escape
	fc-clone logs "$id" >log
	has log '?]0;title??[2Jplain'
	fc-clone rm "$id"
}
check "a guest's console cannot drive a terminal" escapes

# Each line of the guest's is whole, though Firecracker logs every request while the guest writes.
logs_apart() {
	keep_clone
	fc-clone exec "$id" -- escape
	fc-golden fork "$id" forked
	fc-clone exec "$id" -- escape
	fc-clone logs "$id" >log
	is "$(grep -v '^\[firecracker\] ' log | uniq -c | xargs)" "2 ?]0;title??[2Jplain"
	grep '^\[firecracker\] .*API server started' log
	fc-clone rm "$id"
}
on_firecracker "the VMM's log is kept apart from the guest's console" logs_apart

odd_places() {
	mkdir rootish
	cp "$vmm_program" rootish/vmm
	env "$vmm_variable=rootish/vmm" fc-clone about:blank | claim
	cp -r "$build/bin" rootish
	unshare --mount sh -c "mount --bind rootish /root && $vmm_variable=/root/vmm /root/bin/fc-clone about:blank" | claim
}
on_firecracker "the VMM may be under /root, or named by a relative path" odd_places

shared_tmp() {
	cp -a "$FCVM_HOME" elsewhere
	# shellcheck disable=SC2016
	unshare --mount --propagation private sh -ec 'mount --bind elsewhere /mnt; cd /; mount -t tmpfs tmp /tmp; mount --make-shared /tmp
		FCVM_HOME=/mnt fc-netslot --pool 0 --linger 0 about:blank | FCVM_HOME=/mnt fc-memserve --linger 0 |
			FCVM_HOME=/mnt fc-clone | claim
		cut -d" " -f5 /proc/self/mountinfo' | tail -n +2 | grep ^/tmp >after
	is "$(xargs <after)" "$({ cut -d' ' -f5 /proc/self/mountinfo && echo /tmp; } | grep ^/tmp | xargs)"
}
case $build in
/tmp/*) skip "a shared /tmp" "the build is under /tmp" ;;
*) check "where /tmp is a shared mount, as under systemd, a slot is built and leaves no mount there" shared_tmp ;;
esac

# network_dies PROGRAM NETSLOT-OPTION...
network_dies() {
	program=$1
	shift
	stop_servers fc-netslot
	sysctl -qw net.ipv4.ip_forward=1
	fc-netslot --pool 0 "$@" about:blank | fc-clone | claim --hold 60 >out &
	eventually 10 claims_are 1
	pool=$(fc-netslot stats | jq .pid)
	case $program in
	pool) kill -KILL "$pool" ;;
	slirp) kill -KILL "$(pgrep -P "$pool" -x slirp4netns)" ;;
	relay) kill -KILL "$(pgrep -P "$(fc-clone ls | jq .clone.keeper_pid)" -x fc-clone)" ;;
	esac
	exits 1 wait $!
	has out "carried the clone's network has gone"
}
check "a clone ends with its slirp4netns" network_dies slirp
check "a clone ends with its veth pool, whose NAT it needs" network_dies pool --mode veth
check "a clone ends with its proxy relay" network_dies relay --proxy http://127.0.0.1:1

one_thread() {
	stop_servers fc-netslot
	keep_clone
	maker=$(pgrep -oP "$(fc-netslot stats | jq .pid)" -x fc-netslot)
	is "$(field "$maker" Threads)" 1
	fc-clone rm "$id"
	kill -KILL "$maker"
	eventually 30 quiet fc-netslot stats
	fc-clone about:blank | claim
}
check "slots are made by a process with one thread, and its pool does not outlive it" one_thread

has_members() {
	[ "$(wc -l <"$1/cgroup.procs")" = "$2" ]
}

# in_cgroups TEST...: find fails if another clone's group goes while it looks.
in_cgroups() {
	find /sys/fs/cgroup "$@" 2>/dev/null || :
}

limits() {
	keep_clone --limit-cpus 0.3
	group=$(dirname "$(in_cgroups -path "*/fcvm-clone-$id/pids.max")")
	is "$(cat "$group/pids.max")" 97
	grep -x "$vmm" "$group/cgroup.procs"
	eventually 10 has_members "$group" 3
	xargs ps -o comm= <"$group/cgroup.procs" >members
	has members fc-clone
	has members slirp4netns
	is "$(in_cgroups \( -path "*-$id/memory.max" -o -path "*-$id/memory.limit_in_bytes" \) -exec cat {} +)" \
		$(((2 * 32 + $([ "$accel" = tcg ] && echo 1024 || echo 128)) << 20))
	fc-clone exec "$id" -- spin
	throttled=$(in_cgroups -path "*/fcvm-clone-$id/cpu.stat" -exec grep -l nr_throttled {} +)
	eventually 10 grep -q '^nr_throttled [1-9]' "$throttled"
	fc-clone rm "$id"
	[ ! -e "$group" ]
	[ ! -e "$throttled" ]
	fc-memserve --mode copy about:blank | exits 1 fc-clone --limit-memory 2 >out
	has out "--limit-memory"
}
if fc-golden doctor --json | jq -se 'any(.check == "cgroups" and .ok)' >/dev/null; then
	check "CPU, memory and processes are limited" limits
else
	skip "limits" "no cgroup is delegated"
fi

ordinary_user() {
	cp -r "$tiny_image" "$scratch/user/tiny"
	as_user fc-golden build --image "$scratch/user/tiny" --browser none --vmm "$vmm_name" --accel "$accel" --memory 32
	as_user sh -c 'fc-clone about:blank | claim'
	as_user fc-memserve --mode minor about:blank 2>err && die "it needs /dev/userfaultfd"
	has err "setfacl"
	exits 3 as_user fc-netslot --mode veth about:blank
	chmod 666 "$scratch/dev/userfaultfd"
	for mode in minor copy; do
		as_user sh -c "fc-memserve --mode $mode about:blank | fc-clone | claim"
	done
}

# Root is exempt from this limit.
few_processes() {
	blanks 24 | as_user prlimit --nproc=80 sh -c 'fc-clone -j 16 | claim' >out 2>err
	holds out 'length == 24 and all(.error == null)'
	has err "ulimit -u"
}

other_user() {
	keep_clone
	exits 2 as_user ls "$FCVM_HOME/run" "$FCVM_HOME/store" "/proc/$vmm/root/" 2>err
	is "$(grep -c 'Permission denied' err)" 3
	exits 3 as_user env FCVM_HOME="$FCVM_HOME" fc-clone exec "$id" -- spin
	port=$(jq -r .clone.cdp line | cut -d/ -f3)
	is "$(as_user curl -s -w '%{http_code}' "http://$port/json/version")" 404
	secret=$(jq -r .clone.cdp line | cut -d/ -f6)
	cat /proc/[0-9]*/cmdline >arguments 2>/dev/null || :
	lacks arguments "$secret"
	fc-clone rm "$id"
}

if is_real_root && [ "$(cat /proc/sys/vm/unprivileged_userfaultfd)" = 0 ]; then
	prepare_user
	check "an ordinary user builds and clones, in each mode that the host allows" ordinary_user
	check "a limit on processes lowers concurrency, and loses nothing" few_processes
	check "another user cannot reach a clone, its sockets or a golden" other_user
else
	skip "other users" "needs root, and vm.unprivileged_userfaultfd=0"
fi

done_testing
