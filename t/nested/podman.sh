#!/bin/sh
# The image under rootless Podman, with KVM, and with the options that the manual gives.
# shellcheck source=t/nested/system.sh
. "$(dirname "$0")/system.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
need podman firecracker
# shellcheck source=t/nested/containers.sh
. "$top/t/nested/containers.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

examples=/usr/share/doc/fcvm/examples
loginctl enable-linger ann
at_exit loginctl disable-linger ann
eventually 120 test -S "/run/user/$(id -u ann)/bus" || bail_out "ann has no systemd"
install -d -o ann out

as_ann() {
	setpriv --reuid ann --regid ann --init-groups --reset-env env GODEBUG=$GODEBUG XDG_RUNTIME_DIR="/run/user/$(id -u ann)" "$@"
}

podman() {
	as_ann podman "$@"
}

least=$(sed -n '/^least="/,/"$/p' "$top/man/fcvm-container.7" | sed 's/^least=//' | tr -d '"' | sed "s|.examples|$examples|" | xargs)
: "${least:?}"

# tiny OPTION... IMAGE [COMMAND...]: podman run, for the tiny guest.
tiny() {
	podman run --rm -v "$scratch/tools:/tools:ro" -e BUILD_OPTIONS="$tiny_options" "$@"
}

loads() {
	podman load -qi "$archive"
	is "$(podman run --rm --network none --entrypoint sh localhost/fcvm -c 'id -u; command -v apt-get; find /usr -perm /6000 -type f')" 1000
}
check "the archive loads, and has no root, no apt and nothing setuid" loads

names_flags() {
	refuses 3 "start the container with --device /dev/kvm" tiny localhost/fcvm true
	refuses 3 "start the container with --group-add keep-groups" tiny --device /dev/kvm localhost/fcvm true
	refuses 3 "start the container with --device /dev/net/tun" tiny --device /dev/kvm --group-add keep-groups localhost/fcvm true
	lacks err "as root"
}
check "each error names the flag that is missing" names_flags

# shellcheck disable=SC2086
start() {
	tiny -d --name served $least -v tiny:/var/lib/fcvm -p 127.0.0.1:9333:9333 -e FCVM_TOKEN=$token "$@" localhost/fcvm --deny $node
	eventually 300 curl -fs "$api/healthz"
}

serves() {
	start
	podman logs served 2>&1 | grep 'built "default" on firecracker with KVM'
	lease >one
	claim <one
	is_jailed "$(pgrep -x firecracker)"
	podman exec served fc-golden doctor --json >findings
	holds findings 'INDEX(.check) | .["user network"].ok and (.IPv6.detail | test("unmask=/proc/sys"))'
}
check "it bakes at its first start, and serves clones that are jailed as on a host" serves

drains() {
	first=$(podman inspect -f '{{.State.Pid}}' served)
	# The first pipeline's servers are orphans, which end ten seconds after it.
	podman exec served sh -c 'fc-netslot --pool 1 about:blank | fc-clone | /tools/claim; fc-netslot stats' >stats
	[ "$(pgrep -cP "$first" fc-netslot)" -ge 2 ]
	eventually 120 sh -c "[ \$(pgrep -cP $first fc-netslot) = 1 ]"
	quiet sh -c "ps -o stat= --ppid $first | sed -n /Z/p"
	podman wait served >status &
	kill -TERM "$first"
	eventually 60 sh -c "curl -s -w '%{http_code}' $api/healthz | grep -q '503\$'"
	claim <one
	release one
	wait $!
	is "$(cat status)" 0
}
check "it reaps orphans, and drains on SIGTERM" drains

limits() {
	podman rm -fi served
	start --memory 64m
	podman logs served >log 2>&1
	lacks log built
	ask /metrics | grep -E '^fcvm_leases_limit [123]$'
	podman rm -ft 0 served
	start --pids-limit 50
	ask /metrics | grep -x 'fcvm_leases_limit 2'
	podman rm -ft 0 served
}
check "the next start finds its golden, and the container's limits lower the default" limits

# shellcheck disable=SC2086
extras() {
	tiny $least --userns keep-id:uid=1000,gid=1000 -v "$scratch/out:/work" --security-opt unmask=/proc/sys localhost/fcvm \
		sh -c 'fc-clone about:blank | /tools/claim >results; fc-golden doctor --json >findings || :'
	is "$(stat -c %U out/results)" ann
	holds out/results 'length == 1 and .[0].error == null'
	holds out/findings 'INDEX(.check) | .IPv6.ok and .["user network"].ok'
}
check "with the manual's other options, a pipeline's files are the user's, and doctor finds IPv6" extras

# The tutorial's step, with a stand-in for its site and the time that this host needs.
real_page() {
	write_page $public $private $node
	sed -n '/^\.Ss .*In a container/,$p' "$top/man/fcvm-tutorial.7" | sed -n '/^podman run/,/^\.Ed/p' |
		sed "/^\.Ed/d; s/\\\\e/\\\\/g; s|https://example.com|http://$public:8000/|; s|fc-cdp-shot|& --timeout 15m|
			s|^podman run|& -e BUILD_OPTIONS='$real_options'|" >step
	has step "podman run"
	(cd out && as_ann examples=$examples sh -e ../step)
	is "$(identify -format %m,%wx%h out/boxed.jpg)" JPEG,1280x800
	cp out/boxed.jpg "$FCVM_TEST_PICTURES/podman.jpg"
	is "$(grep -o 'from-page-[0-9.]*' site.log | sort -u)" "from-page-$public"
	rm -rf $real_home
	mv "$(podman volume inspect -f '{{.Mountpoint}}' fcvm)" $real_home
}
check "the tutorial's step gives a real page, which reaches neither the host nor its network" real_page

podman rm -aft 0 >/dev/null
done_testing
