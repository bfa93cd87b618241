#!/bin/sh
# Each clone has its own randomness, the right time, and nothing of the one before.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
	-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -days 1 2>/dev/null
serve 8000 python3 "$top/t/tools/hello-server.py" 8000

# distinct FILE N: it has that many lines, all different.
distinct() {
	is "$(wc -l <"$1") $(sort -u "$1" | wc -l)" "$2 $2"
}

RANDOMS='[Math.random(), crypto.getRandomValues(new Uint32Array(4)).join()]'

blank_page() {
	fc-clone about:blank about:blank about:blank | shoot -d shots --format text --eval "$RANDOMS" >out
	jq -r '.shot.eval[]' out >values
	distinct values 6
}
check "Math.random and getRandomValues differ between clones, on about:blank" blank_page

web_page() {
	url=http://127.0.0.1:8000/
	fc-netslot --allow 127.0.0.1 $url $url $url | fc-clone -j 1 | shoot -d shots --format text --eval "(async () => {
		const found = document.cookie + localStorage.length + (await caches.keys()).length;
		document.cookie = 'seen=1; max-age=9999'; localStorage.seen = 1; await caches.open('seen');
		return {found, kept: document.cookie + localStorage.length, random: $RANDOMS,
			tls: await fetch('https://127.0.0.1:8001/', {mode: 'no-cors'}).catch(() => 'refused')};
	})()" >out
	jq -r '.shot.eval.random[]' out >values
	distinct values 6
}
check "they differ on a web page" web_page

no_state() {
	holds out 'length == 3 and all(.shot.eval | .found == "00" and .kept == "seen=11")'
	is "$(grep -c '"GET / ' server-8000.log)" 3
}
check "cookies, storage and cache of one clone are absent from the next" no_state

handshakes() {
	[ "$(wc -l <hellos)" -ge 3 ]
	distinct hellos "$(wc -l <hellos)"
	holds out 'all(.shot.eval.tls == "refused")'
	has out ERR_CERT_AUTHORITY_INVALID
}
check "TLS handshakes differ, and certificates are checked" handshakes

kernel() {
	for _ in 1 2 3; do
		id=$(fc-clone --keep about:blank | jq -r .clone.id)
		in_guest sh -c 'od -An -tx8 -N16 /dev/urandom; cat /proc/uptime >&2' >>random 2>>uptimes
		exits 1 in_guest test -e /mark
		in_guest touch /mark
		fc-clone rm "$id"
	done
	distinct random 3
}
check "the kernel's randomness and files are the clone's own" kernel

clocks() {
	began=$(date +%s%3N)
	id=$(fc-clone --keep about:blank | jq -r .clone.id)
	# The guest reads its clock between our two readings, however slow it is.
	before=$(date +%s%3N)
	guest=$(in_guest busybox adjtimex | awk '/tv_sec/ { s = $2 } /tv_usec/ { printf "%d%03d", s, $2 / 1000 }')
	after=$(date +%s%3N)
	[ $((guest >= before - 1000 && guest <= after + 1000)) = 1 ] || die "$guest is not within $before to $after"

	# A clock that ran on while the guest was frozen would gain all the time since the first clone
	# above was read. One that carries on from the snapshot gains at most this clone's own life.
	in_guest cat /proc/uptime >>uptimes
	life=$(($(date +%s%3N) - began))
	gain=$(awk 'NR == 1 { first = $1 } END { printf "%d", ($1 - first) * 1000 }' uptimes)
	[ "$gain" -le $life ] || die "uptime has gained $gain ms, in a clone that is $life ms old"
	fc-clone rm "$id"
}
check "the wall clock is right, and the monotonic clock carries on from the snapshot" clocks

unchanged() {
	yes '{"url":"about:blank"}' | head -n "${FCVM_CLONES:-50}" | fc-clone -j 2 --keep --ttl 100ms >out
	holds out "length == ${FCVM_CLONES:-50} and all(.clone.id)"
	fc-golden verify
}
check "the golden's hashes are unchanged after many clones" unchanged

done_testing
