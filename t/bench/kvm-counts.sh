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
serve_folder 8000 "$top/fixtures/pages"

as_release() {
	(PATH="$build/release:$PATH" FCVM_HOME="$scratch/release" && "$@")
}

fc-golden show | jq -r '"--vmm", .vmm.name, "--accel", .vmm.accel, "--vcpus", .options.vcpus, "--memory", .options.memory' |
	as_release xargs -d '\n' fc-golden build --image "$build/release-image" || exit 1

# These are sums over the VMs that are alive, and there is one.
counts() {
	sudo cat /sys/kernel/debug/kvm/pf_fixed /sys/kernel/debug/kvm/pages_2m /sys/kernel/debug/kvm/exits |
		jq -sc '{faults: .[0], pages_2m: .[1], exits: .[2]}'
}

no_vms() {
	[ "$(counts | jq .exits)" = 0 ]
}

line() {
	fc-memserve --linger 1h http://127.0.0.1:8000/light.html | fc-netslot --linger 1h --allow 127.0.0.1:8000
}

# The picture goes to a pipe of one page, which holds fc-cdp-shot, and so the clone, at its very end.
# request ARM cold|prepared
request() {
	eventually 120 no_vms || return
	line >request
	[ "$2" = cold ] || fc-clone --linger 1m --fill <request >/dev/null
	counts >before
	rm -f picture go
	mkfifo picture go
	python3 -c 'import fcntl, os
pipe = os.open("picture", os.O_RDWR)
fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
open("go", "w").close()
os.read(pipe, 1)
open("go", "w").close()
open("go").read()
reader = open("picture", "rb")
os.close(pipe)
reader.read()' &
	cat go
	fc-clone --usage --linger 0 <request | fc-cdp-shot --timeout 15m -o picture --format jpeg >result &
	timeout 1000 cat go || return
	counts >after
	: >go
	wait $! || return
	holds result ".[0].clone.start == \"$2\"" || return
	jq -sc --arg arm "$1 $2" '{arm: $arm, faults: (.[1].faults - .[0].faults), pages_2m: .[1].pages_2m,
		exits: (.[1].exits - .[0].exits), private_mib: .[2].usage.private_mib}' before after result >>samples
}

for _ in $(seq "${FCVM_ROUNDS:-3}"); do
	for start in cold prepared; do
		as_release request release $start || bail_out "the release failed: $(cat result)"
		request today $start || bail_out "a request failed: $(cat result)"
	done
done

# shellcheck disable=SC2016
report kvm '{
	figures: [("cold", "prepared") as $start | ("release", "today") as $way | "\($way) \($start)" as $arm |
		{arm: $arm, faults: of($arm; .faults), pages_2m: of($arm; .pages_2m), exits: of($arm; .exits),
		 private_mib: of($arm; .private_mib)}],
	gates: [(of("today cold"; .faults) | at_most("second-stage faults"; 8500)),
		(of("today prepared"; .faults) | at_most("those after a prepared clone is taken"; 3000))]}'
