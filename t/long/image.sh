#!/bin/sh
# `make image`, and real pages from it under Podman as root, on QEMU's emulation and within our
# seccomp profile. KVM, rootless Podman and Kubernetes are in t/nested.

# The image is made first, while there is a network.
[ -n "${FCVM_TEST_INSIDE-}" ] || [ "$(id -u)" != 0 ] || make -s -C "$(dirname "$0")/../.." image B="${FCVM_BUILD:-build}" >&2 || exit
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/jail.sh
. "$top/t/tools/jail.sh"

need podman runc
is_real_root || skip_all "it needs root"
prepare_user

podman() {
	command podman --root "$scratch/store" --runroot "$scratch/run" --tmpdir "$scratch/tmp" --runtime runc \
		--events-backend none --cgroup-manager cgroupfs "$@"
}
at_exit umount "$scratch/store/overlay"

# The network is this script's, and Podman's own limits may be above what we may give.
run() {
	podman run --rm --network host --ulimit nofile=4096:4096 --ulimit nproc=4096:4096 \
		-v fcvm:/var/lib/fcvm --device /dev/net/tun --cap-drop all --read-only \
		--security-opt no-new-privileges --security-opt seccomp="$top/examples/fcvm-seccomp.json" "$@"
}

loads() {
	archive=$build/fcvm-$(fc-clone --version | awk '{ print $NF }').oci.tar
	podman pull -q "docker-archive:$archive"
	podman rmi -a
	podman load -qi "$archive" | grep localhost/fcvm:latest
}
check "the archive loads, as Docker's kind and as OCI's" loads

renders() {
	run -v "$top/fixtures/pages:/pages:ro" localhost/fcvm sh -c 'fc-clone /pages/light.html | fc-cdp-shot -o -' >page.jpg 2>err
	has err "start the container with --device /dev/kvm"
	is "$(identify -format %m,%wx%h page.jpg)" JPEG,1280x800
	is "$(run localhost/fcvm fc-golden show | jq .vmm.lacked_kvm)" true
}
check "without KVM it names the flag, bakes under emulation, and renders" renders

example() {
	serve_folder 8000 "$top/fixtures/pages"
	install -d -o 1000 work
	echo http://127.0.0.1:8000/light.html >work/urls.txt
	quiet run -v "$scratch/work:/work" -e ALLOW=127.0.0.1:8000 localhost/fcvm cron-job.sh urls.txt daily
	holds work/daily/*/results.jsonl 'map(.shot.title) == ["A page in a microVM"]'
}
check "the next container finds that golden, and runs an example" example

# Each makes system calls that a plain page does not.
features() {
	cat >work/features <<-'END'
		page=http://127.0.0.1:8000/light.html
		fc-netslot --allow 127.0.0.1:8000 --contacts --pcap $page >request
		for mode in minor copy; do
			fc-memserve --mode $mode <request | fc-clone --usage | fc-cdp-shot -d out --cache cache -f png,warc
		done
		fc-clone --prepared 1 --fill <request | fc-clone --prepared 1 --keep >kept
		id=$(jq -r .clone.id kept)
		fc-clone exec "$id" -- touch /mark
		fc-clone cp "$id":/etc/passwd passwd
		fc-golden fork "$id" child
		fc-clone rm "$id"
		fc-golden use child $page | fc-netslot --allow 127.0.0.1:8000 | fc-clone | fc-cdp-shot -f none
	END
	chmod 666 "$scratch/dev/userfaultfd"
	run -v "$scratch/work:/work" --device /dev/userfaultfd localhost/fcvm sh -e features >out
	holds out 'map(.shot.title) == [range(3) | "A page in a microVM"] and .[0].contacts[0].allowed'
}
if [ -e /dev/userfaultfd ]; then
	check "the other memory modes, records, prepared clones and forks work too" features
else
	skip "the other memory modes" "there is no /dev/userfaultfd"
fi

over_http() {
	run -d --name served -e FCVM_TOKEN=x --cpus 1 localhost/fcvm
	eventually 120 curl -fs http://127.0.0.1:9333/healthz
	curl -fsS "http://127.0.0.1:9333/metrics?token=x" | grep -x 'fcvm_leases_limit 4'
	curl -fsS "http://127.0.0.1:9333/pdf?token=x" -d '{"html": "<h1>Boxed</h1>"}' | pdftotext - - | grep Boxed
}
check "by default it serves" over_http

podman rm -af >/dev/null
done_testing
