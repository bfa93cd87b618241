#!/bin/sh
# Kills one of our processes, or a VMM, at a seeded moment in each trial.
# $FCVM_TRIALS says how many; $FCVM_TEST_SEED picks them.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leftovers.sh
. "$top/t/tools/leftovers.sh"

sysctl -qw net.ipv4.ip_forward=1
requests=4

# pipeline MEMORY-MODE NETWORK-MODE
pipeline() {
	{ blanks $((requests - 1)) && eventually 60 test -e "$scratch/struck" && blanks 1; } | fc-golden use default | fc-memserve --mode "$1" --linger 2 |
		fc-netslot --mode "$2" --linger 2 | fc-clone -j 2 | claim ${hold:+--hold "$hold"} >out
}

# pick NUMBER: one line of the input.
pick() {
	awk -v pick="$1" '{ all[NR] = $0 } END { if (NR) print all[pick % NR + 1] }'
}

# strike PROGRAM NUMBER: it fails if there is none, or the victim had just ended by itself.
strike() {
	victim=$(ps -o pid=,comm= -p "$(fcvm_processes | paste -sd,)" | awk -v name="$1" 'index($2, name) == 1 { print $1 }' | pick "$2")
	[ -n "$victim" ] && ! ended "$victim" && kill -KILL "$victim" && echo "$1" >>killed
} 2>/dev/null

# trial DELAY PICK MEMORY-MODE NETWORK-MODE PROGRAM. The last request is held back until something was
# hit. A VMM lives for a moment only, so it is given longer.
trial() {
	rm -f struck
	hold=
	[ "$5" != "$vmm_name" ] || hold=1.5
	pipeline "$3" "$4" 2>/dev/null &
	running=$!
	sleep "$1"
	eventually 10 strike "$5" "$2"
	touch struck
	eventually 60 ended $running
	if wait $running; then
		holds out "length == $requests and all(.error == null and .usage != null)"
	else
		echo failed >>outcomes
	fi
}

trials() {
	awk -v count="${FCVM_TRIALS:-8}" -v seed="${FCVM_TEST_SEED:-1}" -v modes="$modes" \
		-v programs="claim fc-clone fc-golden fc-memserve fc-netslot slirp4netns $vmm_name" 'BEGIN {
		srand(seed)
		kinds = split(modes, mode)
		victims = split(programs, program)
		for (i = 0; i < count; i++) {
			name = program[i % victims + 1]
			print rand() * 0.4, int(rand() * 1000), mode[i % kinds + 1], i % 2 && name != "slirp4netns" ? "veth" : "user", name
		}
	}' >plan
	while read -r delay pick memory network program; do
		echo "trial: $delay $pick $memory $network $program"
		trial "$delay" "$pick" "$memory" "$network" "$program" </dev/null
	done <plan
	is "$(wc -l <killed)" "$(wc -l <plan)"
}
modes="file"
[ ! -w /dev/userfaultfd ] || modes="file minor copy"
: >outcomes
check "SIGKILL: each trial hits a process; no hang, and success only when no request was lost" trials
echo "# $(wc -l <outcomes) of $(wc -l <plan) pipelines failed; killed: $(sort killed | uniq -c | xargs)"

interrupt() {
	setsid env --default-signal=INT sh -c 'echo $$ >group; yes https://a.test/ | fc-memserve --linger 2 |
		fc-netslot --linger 2 | fc-clone -j 2 | claim --hold 60' &
	eventually 20 claims_are 2
	kill -INT "-$(cat group)"
	exits 130 wait $!
}
check "SIGINT ends a pipeline" interrupt

broken_output() {
	blanks 1 | fc-memserve --linger 2 | fc-netslot --linger 2 | fc-clone | exits 1 claim >/dev/full 2>err
	has err "No space left on device"
	{ yes https://a.test/ | fc-memserve --linger 2 | fc-netslot --linger 2 | fc-clone -j 1 |
		exits 1 claim && touch stopped; } | head -n 1
	test -e stopped
}
check "a full disk or a closed pipe ends it with a failure" broken_output

together() {
	touch struck
	for run in a b; do
		mkdir $run
		(cd $run && pipeline file user) &
		eval "$run=\$!"
	done
	wait "${a:?}"
	wait "${b:?}"
	cat a/out b/out >both
	holds both "(map(.clone.id) | unique | length) == 2 * $requests"
}
check "two runs at once do not disturb each other" together

killed_keeper() {
	fc-netslot --linger 1 about:blank | fc-memserve --linger 1 | fc-clone | claim --hold 60 >out &
	eventually 20 claims_are 1
	kill -KILL "$(fc-clone ls | jq .clone.keeper_pid)"
	eventually 60 ended $!
	tidy
}
check "the cgroups of a killed keeper are removed" killed_keeper

planted() {
	ip link add fcvm-planted type veth peer name planted
	nft add table inet planted
	mkdir mounted
	mount -t tmpfs planted mounted
	python3 -I -c 'import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])' "$FCVM_HOME/planted"
	echo "$(leftovers)." >found
	ip link del fcvm-planted
	nft delete table inet planted
	umount mounted
	rm "$FCVM_HOME/planted"
	for kind in fcvm-planted@ "table inet planted" "$scratch/mounted tmpfs" "$FCVM_HOME/planted"; do
		has found "$kind"
	done
}
check "the search for leftovers finds a link, a rule, a mount and a socket" planted

check "within 30 s no process, link, rule, mount, cgroup or socket is left" tidy

done_testing
