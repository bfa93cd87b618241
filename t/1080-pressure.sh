#!/bin/sh
# Slow readers, stops, low limits and crowds lose nothing. $FCVM_CROWD sets the number of requests.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

crowd=${FCVM_CROWD:-24}

# all_answered FILE COUNT
all_answered() {
	holds "$1" "length == $2 and all(.error == null and .usage != null)"
}

# Two of these lines fill a pipe.
long_lines() {
	jq -nc 'range(8) | {url: "about:blank", padding: ("x" * 40000)}'
}

# These outlast the time that a clone waits to be claimed, so they run side by side.
mkdir reader stopped
(cd reader && long_lines | fc-clone -j 2 2>err | claim 2>>err | { sleep 14 && cat; } >out) &
reader=$!
(
	cd stopped || exit
	mkfifo gate
	# The gate keeps the first clones unclaimed until the pipeline has been stopped.
	blanks 12 | setsid sh -c 'echo $$ >group; fc-clone -j 4 | tee lines | { read -r _ <gate; claim; } >out' 2>err &
	eventually 60 test -s lines
	kill -STOP "-$(cat group)"
	sleep 14
	kill -CONT "-$(cat group)"
	echo >gate
	wait $!
) &
stopped=$!

# waited PID FOLDER COUNT
waited() {
	eventually 120 ended "$1"
	quiet cat "$2/err"
	all_answered "$2/out" "$3"
}
check "a slow reader loses nothing" waited $reader reader 8
check "nor does a stopped pipeline" waited $stopped stopped 12

# limited LIMIT JOBS
limited() {
	blanks "$crowd" | prlimit "$1" sh -c "fc-clone -j $2 | claim" >out 2>err || die "$(cat err)"
	all_answered out "$crowd"
}

soft_limit() {
	limited --nofile=20: 8
	quiet cat err
}
check "a soft limit is raised" soft_limit

hard_limit() {
	limited --nofile=64 64
	has err "ulimit -n"
	is "$(grep -c '^fc-clone' err)" 1
}
check "a hard limit lowers concurrency, with one warning" hard_limit

others_limits() {
	stop_servers fc-netslot
	blanks 1 | fc-netslot --linger 30 >request
	stop_servers fc-netslot
	prlimit --nofile=64 sh -c 'fc-clone <request | claim' >out
	jq -c "range(16) as \$each | del(.seq)" request | fc-clone -j 16 2>err | claim --hold 1 >out
	all_answered out 16
	quiet cat err
	is "$(fc-netslot stats | wc -l)" 2
}
check "a run does not suffer another's limits" others_limits

# The slot pool is held still, so that the restore stops just after it has asked for memory.
memory_server_dies() {
	stop_servers fc-netslot
	stop_servers fc-memserve
	fc-memserve --linger 30 about:blank | fc-netslot --linger 30 >request
	pool=$(fc-netslot stats | jq .pid)
	kill -STOP "$pool"
	fc-clone <request >out &
	eventually 20 sh -c 'ss -Hxl | grep -q "LISTEN  *1 .*fc-netslot"' && kill -KILL "$(fc-memserve stats | jq .pid)"
	kill -CONT "$pool"
	exits 1 wait $!
	holds out '.[0].error.code == "memory"'
}
check "a memory server that dies during a restore is named" memory_server_dies

many_clients() {
	start_server --leases 2 --queue 6
	python3 "$top/t/tools/crowd.py" 9333 "$token" 600 >out
	holds out '.[0] | keys == ["201", "429"] and ."201" >= 8'
}
check "600 clients at once are served or told to come back" many_clients

heap_kib() {
	awk '/^VmData/ { print $2 }' "/proc/$(cat server.pid)/status"
}

# A hundred leases, live or waiting, may take 16 KiB each.
small_places() {
	start_server --leases 8 --queue 100
	before=$(heap_kib)
	blanks 100 | claim --cdp "$door" -j 100 --hold 600 >out 2>&1 &
	eventually 50 claims_are 8
	eventually 50 health_is 8 92
	grown=$(($(heap_kib) - before))
	stop_server
	exits 1 wait $!
	[ "$grown" -le 1600 ] || die "the server's heap grew by $grown KiB"
}
check "a lease or a place in the queue takes little of the server's heap" small_places

few_descriptors() {
	stop_server
	FCVM_TOKEN=$token prlimit --nofile=64 fc-clone serve --leases 2 --queue 500 >server.out 2>server.log &
	eventually 30 test -s server.out
	has server.log "leaves room for only 2 leases and a queue of 10"
	python3 "$top/t/tools/crowd.py" 9333 "$token" 400 >out
	holds out '.[0] | keys == ["201", "429"] and ."201" >= 12'
	kill $!
	eventually 10 ended $!
	wait $!
}
check "and so are more than the server has descriptors for" few_descriptors

done_testing
