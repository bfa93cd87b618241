#!/bin/sh
# The shipped unit, and clones under systemd's cgroups.
# shellcheck source=t/nested/system.sh
. "$(dirname "$0")/system.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

unit=/sys/fs/cgroup/system.slice/fcvm-serve.service
at_exit systemctl kill --signal=KILL fcvm-serve
at_exit systemctl disable --now fcvm-serve

# vmm_of FILE: the process id of the lease's VMM, as its cgroup has it.
vmm_of() {
	xargs ps -o pid=,comm= <"$unit/fcvm-clone-$(jq -r .clone.id "$1")/cgroup.procs" |
		awk '$2 ~ /^(firecracker|qemu)/ { print $1 }'
}

first_start() {
	mkdir -p /etc/fcvm
	cp -r "$tiny_image" /etc/fcvm/image
	echo "BUILD_OPTIONS=--image /etc/fcvm/image --browser none --vmm $vmm_name --accel kvm --vcpus 1 --memory 32" >/etc/default/fcvm
	sed -n 's/^#   //p' /usr/lib/systemd/system/fcvm-serve.service >instructions
	sh -e instructions
	eventually 120 curl -fs "$api/healthz"
	token=$(cat /etc/fcvm/token)
	lease >old
	claim <old
	is "$(systemctl show --value -p NRestarts fcvm-serve)" 0
}
check "the unit, set up as it says, builds its golden and serves at its first start" first_start
token=$(cat /etc/fcvm/token)

inside_unit() {
	is "$(ps -o user= -p "$(vmm_of old)")" fcvm
	is "$(cd "$unit/fcvm-clone-$(jq -r .clone.id old)" && cat memory.max cpu.max pids.max | xargs)" "$((192 << 20)) 150000 100000 97"
	is "$(ps -o cgroup= -ww -u fcvm | cut -d/ -f2,3 | sort -u)" system.slice/fcvm-serve.service
}
check "each clone has limits of its own, and every process is inside the unit" inside_unit

rebuild() {
	before=$(readlink /var/lib/fcvm/goldens/default)
	systemctl reload fcvm-serve
	is "$(readlink /var/lib/fcvm/goldens/default)" "$before"
	flip /etc/fcvm/image/root 0
	systemctl reload fcvm-serve
	lease >new
	claim <old
	claim <new
	lacks "/proc/$(vmm_of new)/mountinfo" "${before#..}"
	has "/proc/$(vmm_of old)/mountinfo" "${before#..}"
	release old
}
check "a reload rebuilds a stale golden, and leases go on" rebuild

state_is() {
	[ "$(systemctl show --value -p ActiveState fcvm-serve)" = "$1" ]
}

drain() {
	systemctl stop --no-block fcvm-serve
	eventually 60 sh -c "curl -s -w '%{http_code}' $api/healthz | grep -q '503\$'"
	claim <new
	state_is deactivating
	release new
	eventually 60 state_is inactive
	is "$(systemctl show --value -p Result fcvm-serve)" success
	exits 1 pgrep -u fcvm
	[ ! -e $unit ]
}
check "a stop drains, and leaves nothing" drain

restart() {
	systemctl start fcvm-serve
	eventually 120 curl -fs "$api/healthz"
	kill -KILL "$(systemctl show --value -p MainPID fcvm-serve)"
	eventually 120 sh -c "systemctl show --value -p NRestarts fcvm-serve | grep -qx 1 && curl -fs $api/healthz"
	lease >again
	vmm_of again | grep .
	release again
	systemctl stop fcvm-serve
}
check "it starts again after a crash, with its clones limited as before" restart

bake_tiny_as ann 2>/dev/null || bail_out "ann cannot bake"

# in_unit NAME PROPERTY... -- COMMAND: starts a service of ann's.
in_unit() {
	name=$1 properties=
	shift
	for word; do
		shift
		[ "$word" != -- ] || break
		properties="$properties -p $word"
	done
	# shellcheck disable=SC2086
	systemd-run --quiet --collect --unit="$name" --uid=ann $properties -E FCVM_HOME="$scratch/ann" -E PATH="$PATH" \
		--working-directory="$scratch/ann" sh -c "$1"
	at_exit systemctl stop "$name"
}

# keep_in NAME PROPERTY...: a service that has one kept clone, whose line is in ann/NAME.
keep_in() {
	in_unit "$@" -- "fc-clone --keep about:blank >$1; exec sleep 999"
	eventually 120 test -s "ann/$1"
	vmm=$(as ann "fc-clone ls" | jq "select(.clone.id == $(jq .clone.id "ann/$1")).clone.pid")
}

two_units() {
	keep_in first
	is "$(cat "/proc/$vmm/cgroup")" 0::/system.slice/first.service
	keep_in second Delegate=yes
	is "$(cat "/proc/$vmm/cgroup")" "0::/system.slice/second.service/fcvm-clone-$(jq -r .clone.id ann/second)"
	systemctl stop first
	claim <ann/second
	exits 1 claim <ann/first
}
check "clones stay in their unit, delegated or not, and outlive another unit's stop" two_units

root_stays_in() {
	systemd-run --quiet --scope --unit=roots fc-clone --keep about:blank >line
	is "$(cat "/proc/$(fc-clone ls | jq .clone.pid)/cgroup")" 0::/system.slice/roots.scope
	fc-clone rm "$(jq -r .clone.id line)"
}
check "root's clones do not escape into the slice either" root_stays_in

logins_share() {
	as ann 'fc-memserve --linger 5m --no-replay about:blank | fc-clone | claim; fc-memserve stats' | tail -n +2 | jq .pid | sort >one
	as ann 'fc-memserve --linger 5m --no-replay about:blank | fc-clone | claim; fc-memserve stats' | tail -n +2 | jq .pid | sort >two
	quiet comm -13 one two
	test -s two
}
check "a user's logins share their servers" logins_share

# jobs_under NAME PROPERTY WANTED: `fc-clone serve` takes four leases for each core, if they fit.
jobs_under() {
	in_unit "$1" "$2" -- 'FCVM_TOKEN=x exec fc-clone serve --listen 127.0.0.1:9444'
	eventually 120 curl -fso metrics -H 'Authorization: Bearer x' http://127.0.0.1:9444/metrics
	systemctl stop "$1"
	grep -E "^fcvm_leases_limit $3\$" metrics || die "$(cat metrics)"
}
check "with no limit there is room for four leases" jobs_under free TasksMax=infinity "$((4 * $(nproc)))"
check "a limit on memory lowers the default" jobs_under tight MemoryMax=48M '[12]'
check "so does a limit on tasks" jobs_under few TasksMax=45 2

done_testing
