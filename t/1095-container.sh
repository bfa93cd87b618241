#!/bin/sh
# fcvm under what a container's runtime does to /proc and /dev, with no runtime. Real ones are in
# t/long/image.sh and t/nested.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

export container=test
mount --bind /dev/null /proc/cmdline
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys

# unprivileged COMMAND...: as a user with no capabilities, for whom those mounts are locked.
unprivileged() {
	unshare --map-user=1000 --map-group=1000 "$@"
}

# afresh COMMAND...: with a home of its own, so that it finds no servers.
afresh() {
	FCVM_HOME=$(mktemp -dp "$scratch") "$@"
}

masked() {
	exits 1 unprivileged unshare -Urpf --mount-proc true
	unprivileged sh -c 'fc-netslot --pool 1 about:blank | fc-clone | claim'
}
check "a clone needs neither a new /proc nor a sysctl" masked

# lacking DEVICE COMMAND...
lacking() {
	# shellcheck disable=SC2016
	afresh unshare --mount sh -ec 'mkdir -p nodes && mount --rbind /dev nodes && mount -t tmpfs dev /dev && mkdir /dev/net
		for node in null urandom kvm net/tun; do
			[ $node = $0 ] || [ ! -e nodes/$node ] || { : >/dev/$node && mount --bind nodes/$node /dev/$node; }
		done; exec "$@"' "$@"
}

build_tiny="fc-golden build --image $tiny_image --browser none --memory 32 --vcpus 1 --vmm $vmm_name"

# shellcheck disable=SC2086
remedies() {
	refuses 3 "start the container with --device /dev/net/tun" lacking net/tun $build_tiny
	refuses 3 "start the container with --device /dev/kvm" lacking kvm $build_tiny --accel kvm
	refuses 3 "with --security-opt seccomp=fcvm-seccomp.json" afresh without unshare $build_tiny
	KUBERNETES_SERVICE_HOST=10.96.0.1 refuses 3 "give the pod securityContext.seccompProfile" afresh without unshare $build_tiny
	exits 3 lacking net/tun fc-golden doctor >findings
	for flag in "--device /dev/net/tun" "--device /dev/userfaultfd" "--security-opt unmask=/proc/sys"; do
		has findings "start the container with $flag"
	done
	exits 1 grep -E '(;|^ *) as root|systemd-run|apt-get' findings
}
check "errors and doctor name a container's flag, or a pod's field" remedies

start() {
	FCVM_IMAGE=$tiny_image BUILD_OPTIONS="--browser none --memory 32 --vcpus 1 --vmm $vmm_name --accel $accel" \
		FCVM_HOME=$scratch/volume exec "$top/cmd/fc-clone/fc-start.sh" "$@"
}

starts() {
	(start fc-golden list)
	(start) 2>err && die "it serves without a token"
	has err "a token is needed"
	exits 1 test -e volume/goldens/default
	blanks 2 | start sh -c 'fc-clone | claim' >out 2>err
	holds out 'length == 2 and all(.error == null)'
	has err 'built "default"'
	(start fc-golden build --package jq) 2>err && die "--package was ignored"
	has err GUEST_OPTIONS

	FCVM_TOKEN=$token start --leases 3 >server.out 2>server.log &
	eventually 60 test -s server.out
	is "$(jq -r .listen server.out)" 0.0.0.0:9333
	ask /metrics | grep -x 'fcvm_leases_limit 3'
	lacks server.log built
	kill $!
	wait $!
}
check "the image's first program bakes once, and becomes a pipeline or the server" starts

leaves_emulation() {
	forge_manifest default '.vmm.accel = "tcg" | .vmm.lacked_kvm = true'
	fc-golden build --if-stale 2>err
	has err "/dev/kvm can now be opened"
	quiet fc-golden build --if-stale
}
on_firecracker "a golden that was emulated for want of /dev/kvm is stale once that is given" leaves_emulation

done_testing
