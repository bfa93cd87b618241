#!/bin/sh
# The part of kvm.sh that runs in the emulated host. Its times mean little, but its counts are KVM's.
# It stays an ordinary user in the host's own namespaces, since it needs sudo to read them.
export FCVM_TEST_INSIDE=1
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"

[ -n "${FCVM_NESTED-}" ] || bail_out "run: make bench-kvm"
need_golden
[ -d "$build/sites/python" ] || bail_out "Python's manual is missing; install python3-doc"
serve_folder 8000 "$top/fixtures/pages"
serve_folder 8001 "$build/sites/python"
light=http://127.0.0.1:8000/light.html json=http://127.0.0.1:8001/library/json.html
rounds=${FCVM_ROUNDS:-3}

# These are sums over the VMs that are alive, and there is one.
counts() {
	sudo cat /sys/kernel/debug/kvm/pf_fixed /sys/kernel/debug/kvm/pages_2m /sys/kernel/debug/kvm/exits |
		jq -sc '{faults: .[0], pages_2m: .[1], exits: .[2]}'
}

no_vms() {
	[ "$(counts | jq .exits)" = 0 ]
}

# It would prepare another clone once the one that was taken has ended.
stop_pool() {
	pid=$(our_processes | grep -xF "$(pgrep -f '/fc-clone --server ')") || bail_out "there is no pool to stop"
	kill "$pid"
	eventually 60 ended "$pid" || exit 1
}

# The picture goes to a pipe of one page, which holds fc-cdp-shot, and so the clone, at its very end.
# request ARM cold|prepared URL [MEMSERVE-OPTION...]
request() {
	arm=$1 start=$2
	shift 2
	eventually 120 no_vms || return
	fc-memserve --linger 1h "$@" | fc-netslot --linger 1h --allow 127.0.0.1 >request
	[ "$start" = cold ] || fc-clone --linger 1m --fill <request >/dev/null
	counts >before
	rm -f picture go
	mkfifo picture go
	python3 -c 'import fcntl, os
pipe = os.open("picture", os.O_RDWR)
fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
open("go", "w").close()
first = os.read(pipe, 1)
open("go", "w").close()
open("go").read()
reader = open("picture", "rb")
os.close(pipe)
open("page.jpg", "wb").write(first + reader.read())' &
	reader=$!
	cat go
	# --linger asks for prepared clones, whose counts would be added to a cold one's.
	[ "$start" = cold ] && pool= || pool=--linger=0
	fc-clone --usage ${pool:+"$pool"} <request | fc-cdp-shot --timeout 15m -o picture --format jpeg >result &
	timeout 1000 cat go || return
	counts >after
	[ "$start" = cold ] || stop_pool
	: >go
	wait $! && wait $reader || return
	cp page.jpg "$FCVM_RECORDS/$arm.jpg"
	holds result ".[0].clone.start == \"$start\"" || return
	jq -sc --arg arm "$arm" '{arm: $arm, faults: (.[1].faults - .[0].faults), pages_2m: .[1].pages_2m,
		exits: (.[1].exits - .[0].exits), private_mib: .[2].usage.private_mib}' before after result >>samples
}

stop_server() {
	eventually 120 no_vms || exit 1
	for pid in $(fc-memserve stats | jq .pid); do
		kill "$pid"
		eventually 60 ended "$pid" || exit 1
	done
}

has_copy() {
	[ "$(fc-memserve stats | jq '.shared_mib > 0')" = true ]
}

measure() {
	for _ in $(seq "$rounds"); do
		request "$@" || bail_out "a request failed: $(cat result)"
	done
}

# learn URL: a new server learns from its first clones, and makes its copy beside them.
learn() {
	stop_server
	for _ in 1 2; do
		request learning cold "$1" || bail_out "a request failed: $(cat result)"
	done
	eventually 600 has_copy || exit 1
}

stop_server
request "light, no server" cold "$light" --linger 1 || bail_out "a request failed: $(cat result)"
learn "$light"
measure light cold "$light"
measure "light, small pages" cold "$light" --small-pages
measure "light, prepared" prepared "$light"
learn "$json"
measure json cold "$json"
measure "json, small pages" cold "$json" --small-pages
golden=$(fc-golden show)

if [ -d "$build/earlier" ]; then (
	stop_server
	# shellcheck disable=SC2031
	export PATH="$build/earlier:$PATH" FCVM_HOME="$scratch/earlier"
	echo "$golden" | jq -r '"--vmm", .vmm.name, "--accel", .vmm.accel, "--vcpus", .options.vcpus, "--memory", .options.memory' |
		xargs -d '\n' fc-golden build --image "$build/earlier-image" || exit 1
	learn "$light"
	measure "earlier light" cold "$light"
	learn "$json"
	measure "earlier json" cold "$json"
) || exit 1; fi

# shellcheck disable=SC2016
report kvm '{
	figures: [(map(.arm) | unique - ["learning"])[] as $arm |
		{arm: $arm, faults: of($arm; .faults), pages_2m: of($arm; .pages_2m), exits: of($arm; .exits),
		 private_mib: of($arm; .private_mib)}],
	gates: [(of("light"; .faults) | at_most("light page, faults"; 3000)),
		(of("light"; .private_mib) | at_most("light page, private MiB"; 42)),
		(of("json"; .faults) | at_most("json page, faults"; 6000)),
		(of("json"; .private_mib) | at_most("json page, private MiB"; 72)),
		(of("light, small pages"; .faults) | at_most("light page with small pages, faults"; 10600)),
		(of("light, small pages"; .private_mib) | at_most("light page with small pages, private MiB"; 35)),
		(of("light, prepared"; .faults) | at_most("faults after a prepared clone is taken"; 3000))]}'
