#!/bin/sh
# 10,000 leases of the tiny guest, 60 at once, and 200 of Chromium: none is lost, and nothing leaks.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

descriptors() {
	find "/proc/$1/fd" -mindepth 1 | wc -l
}

# many COUNT: "take N" makes that many leases. The first tenth brings the server to its full size.
many() {
	pid=$(cat server.pid)
	take $(($1 / 10)) >out
	eventually 60 health_is 0 0
	before="$(resident_kib "$pid") $(descriptors "$pid")"
	take $(($1 - $1 / 10)) >>out
	eventually 60 health_is 0 0
	echo "# $1 leases; KiB and descriptors after a tenth: $before; at the end: $(resident_kib "$pid") $(descriptors "$pid")" >&3
	holds out "length == $1 and all(.error == null)"
	is "$(sed -n 's/.*lease \([0-9a-f]*\) .*ended/\1/p' server.log | sort -u | wc -l)" $(($1 + ${earlier:-0}))
	grown=$(($(resident_kib "$pid") - ${before% *}))
	[ "$grown" -le 256 ] || die "the server grew by $grown KiB"
	is "$(descriptors "$pid")" "${before#* }"
	kill "$pid"
	eventually 60 nothing_left
}

nothing_left() {
	[ -z "$(ls "$FCVM_HOME/run")" ] && ! pgrep --ns $$ --nslist net '^(fc-|slirp)' &&
		! grep -qs "$FCVM_HOME/store" /proc/[0-9]*/mountinfo
}

tiny() {
	fc-golden build tiny --image "$build/lean" --browser none --vmm firecracker --vcpus 1 --memory 32
	start_server --golden tiny --leases 60 --restores 4 --prepared 4
	take() {
		yes '{"url":"about:blank"}' | head -n "$1" | claim --cdp "$door" -j 100 --hold "$hold"
	}
	hold=20
	take 60 >out &
	eventually 60 sh -c "curl -s '$api/metrics?token=$token' | grep -qF 'live\"} 60'"
	wait $!
	eventually 60 health_is 0 0
	earlier=60 hold=${FCVM_HOLD:-4}
	many "${FCVM_LEASES:-10000}"
}

# Each client has the browser answer one command.
chromium() {
	start_server --leases 2 --restores 2
	take() {
		yes '{"url":"about:blank"}' | head -n "$1" | claim --cdp "$door" -j 4
	}
	many 200
}

exec 3>&1
need_golden
if command -v "${FCVM_FIRECRACKER:-firecracker}" >/dev/null && [ -w /dev/kvm ]; then
	check "the tiny guest's leases" tiny
else
	skip "the tiny guest's leases" "it needs Firecracker and /dev/kvm"
fi
check "Chromium's leases" chromium

done_testing
