#!/bin/sh
# shellcheck disable=SC2030,SC2031
# How long clones live, and what a shell user expects of a pipeline.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

# This one takes ten seconds, so it runs beside the rest in a home of its own.
(
	export FCVM_HOME="$scratch/slow"
	bake_tiny
	blanks 2 | fc-clone -j 1 2>slow.err | { head -n 2 >slow.in && claim <slow.in >slow.out; }
) 2>/dev/null &
slow=$!

# So does this, with fifteen. The byte makes the guest deaf.
(
	export FCVM_HOME="$scratch/deaf"
	bake_tiny
	stop_servers fc-memserve
	flip "$(folder_of)/memory" $((0x380000))
	forge_manifest default ".vmm.bake_s = 1 | .files.memory.sha256 = \"$(sha256sum <"$(folder_of)/memory" | cut -c-64)\""
	timeout 120 fc-clone about:blank >deaf.out
) 2>/dev/null &
deaf=$!

lines() {
	blanks 5 | jq -c '.mine = 12345' | fc-clone | claim >out
	holds out '(map(.seq) | sort) == [1, 2, 3, 4, 5] and (map(.clone.id) | unique | length) == 5'
	holds out 'all(.mine == 12345 and .mem.mode == "file" and .mem.replay and .net.mode == "user")'
	holds out 'all(.timing | .restore_ms > 0 and .ready_ms > 0 and (.total_ms - (del(.total_ms) | add) | fabs) < 0.1)'
	eventually 5 clones_are 0
}
check "each request gets a clone of its own, on the fast path, with every stage timed" lines

jobs_limit() {
	blanks 5 | peaks_at 2 clone_count 0 0.6
	is "$(wc -l <out)" 5
}
check "-j bounds the clones alive" jobs_limit

one_claimant() {
	fc-clone about:blank >line
	claim --hold 1 <line >first &
	eventually 5 claims_are 1
	exits 1 claim <line >second
	has second "already been claimed"
	wait $!
	exits 1 claim <line
}
check "a clone outlives fc-clone, and serves one claimant, ever" one_claimant

wrong_secret() {
	fc-clone about:blank >line
	jq -c '.clone.cdp |= sub("/[0-9a-f]{32}"; "/" + "0" * 32)' line | exits 1 claim >out
	has out 404
	claim <line
}
check "a wrong secret neither opens nor spends a clone" wrong_secret

impostor() {
	fc-clone --keep about:blank >line
	jq -c '.clone.proof = "another"' line | exits 1 claim >out
	has out "another program now has"
	fc-clone rm "$(jq -r .clone.id line)"
}
check "a claimant talks only to a server that proves it is the clone" impostor

kept() {
	blanks 3 | fc-clone -j 1 --keep >held
	cat held held | claim >out
	holds out 'length == 6'
	is "$(fc-clone ls | jq -r .clone.id | sort)" "$(jq -r .clone.id held | sort)"
	script -qec 'fc-clone ls' /dev/null | grep '^ID  *STATE'
	vmm=$(fc-clone ls | jq .clone.pid | head -n 1)
	jq -r .clone.id held | xargs fc-clone rm
	ended "$vmm"
	clones_are 0
}
check "--keep is outside -j, serves again and again, and ends at rm" kept

ttl() {
	fc-clone --keep --ttl 1 about:blank | exits 1 claim --hold 20 >out
	has out "reached its --ttl"
	eventually 5 clones_are 0
}
check "--ttl ends a clone, and its claimant is told why" ttl

streams_are_free() {
	# A keeper or server that held either stream would keep this waiting for ever.
	timeout 9 sh -c 'fc-clone --keep about:blank 2>&1 | cat' >line
	fc-clone rm "$(jq -r .clone.id line)"
}
check "what outlives fc-clone holds neither stdout nor stderr" streams_are_free

reader_gone() {
	timeout 9 sh -c 'yes https://a.test/ | fc-clone -j 2 | head -n 1' >line
	claim <line
	fc-clone ls | jq -r .clone.id | xargs -r fc-clone rm || :
}
check "fc-clone stops when its reader has gone" reader_gone

killed_upstream() {
	mkfifo feed
	sh -c 'echo $$ >pid; exec fc-clone' <feed | claim >out 2>err &
	exec 3>feed
	blanks 1 >&3
	eventually 10 test -s out
	kill -KILL "$(cat pid)"
	exits 1 wait $!
	has err "stopped part-way"
}
check "the last stage fails if fc-clone was killed between requests" killed_upstream

servers_return() {
	fc-memserve about:blank | fc-netslot >line
	stop_servers fc-memserve
	stop_servers fc-netslot
	fc-clone <line | claim
}
check "a line that waited starts its servers again" servers_return

linger() {
	stop_servers fc-memserve
	fc-memserve --linger 0 about:blank | fc-clone | claim
	eventually 5 sh -c '! fc-memserve stats | grep -q pid'
	fc-memserve --linger 1h about:blank | fc-clone | claim
	server=$(fc-memserve stats | jq .pid)
	fc-memserve --linger 0 about:blank | fc-clone | claim
	is "$(fc-memserve stats | jq -c '[.pid, .clones]')" "[$server,2]"
	unshare --net sh -c 'ip link set lo up; fc-clone about:blank | claim'
	is "$(fc-memserve stats | wc -l)" 2
}
check "servers linger as asked, and are not shared between network namespaces" linger

wait $slow
unclaimed() {
	has slow.err "not claimed within 10 s"
	has slow.err "buffering"
	holds slow.out 'sort_by(.seq) | map(.error != null) == [true, false]'
}
check "an unclaimed clone ends, so a buffering filter cannot deadlock" unclaimed

wait $deaf
check "a guest that does not answer is given up, in a time that suits its golden" \
	holds deaf.out '.[0].error | .code == "timeout" and (.message | test("guest did not answer"))'

done_testing
