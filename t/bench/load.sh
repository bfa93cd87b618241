#!/bin/sh
# What a request of the tiny guest costs under sustained load, beside bare Firecracker.
# Every run starts its own servers, and none waits for a pool to fill.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
guest=lean
FCVM_TEST_VMM=firecracker
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/bench/bare-root.sh
. "$top/t/bench/bare-root.sh"

count=${FCVM_REQUESTS:-800}
sysctl -qw net.ipv4.ip_forward=1 || bail_out "veth mode needs root"
[ -z "$earlier" ] || as_earlier bake_tiny 2>bake.log || bail_out "$FCVM_AGAINST cannot bake the tiny guest: $(cat bake.log)"

# The host's own count has the kernel's threads too, which take namespaces apart.
host_busy_ms() {
	awk -v tick="$(getconf CLK_TCK)" '/^cpu / { printf "%.0f\n", ($2 + $3 + $4 + $7 + $8) * 1000 / tick }' /proc/stat
}

# measure ARM SCRIPT: the script leaves a line for each request in "out".
measure() {
	progress "$1"
	before=$(host_busy_ms)
	spend-all sh -ec "$2" >result || bail_out "$1 failed"
	holds out "length == $count and all(.error == null)" || bail_out "$1 lost requests"
	jq -c --arg arm "$1" --argjson count "$count" --argjson host $(($(host_busy_ms) - before)) '{arm: $arm,
		per_second: ($count * 1000 / .ms), cpu_ms: ((.cpu_ms | add) / $count), host_cpu_ms: ($host / $count),
		by_program: (.cpu_ms | map_values(. / $count))}' result >>samples
}

# bare JOBS: each loop has a tap and a /run of its own.
bare() {
	measure "bare -j$1" "seq $1 | xargs -P$1 -I{} unshare --net --mount sh -ec 'ip tuntap add tap0 mode tap
		mount -t tmpfs run /run/bare/run; chroot /run/bare /bare /firecracker $((count / $1)) >out.{}'
		cat out.* >out; rm out.*"
}

# pipeline PREFIX MODE JOBS. An https URL gets a slot with a way out, as a page does.
pipeline() {
	yes "{\"url\":\"https://a.test/\",\"mem\":{\"linger\":1},\"net\":{\"mode\":\"$2\",\"linger\":1}}" | head -n "$count" >in
	measure "$1$2 -j$3" "fc-clone -j $3 <in | claim --no-echo >out"
}

# leases PREFIX
leases() {
	blanks "$count" >in
	rm -f listening
	mkfifo listening
	measure "${1}serve" "FCVM_TOKEN=t fc-clone serve --leases 8 --restores 8 >listening 2>server.log &
		read -r line <listening; claim --no-echo -j 8 --cdp 'ws://127.0.0.1:9333/?token=t' <in >out; kill \$!"
}

ip tuntap add tap0 mode tap
for _ in $(seq "${FCVM_ROUNDS:-3}"); do
	bare 8
	for mode in user veth; do
		[ -z "$earlier" ] || as_earlier pipeline "earlier " $mode 8 || exit 1
		pipeline "" $mode 8
		pipeline "" $mode 32
	done
	[ -z "$earlier" ] || as_earlier leases "earlier " || exit 1
	leases ""
done

# shellcheck disable=SC2016
report load '{
	figures: [(map(select(.per_second).arm) | unique[]) as $arm | {arm: $arm, per_second: of($arm; .per_second) | short,
		cpu_ms: of($arm; .cpu_ms) | short, host_cpu_ms: of($arm; .host_cpu_ms) | short}],
	gates: [(("user", "veth") as $mode |
			of("\($mode) -j32"; .cpu_ms) / of("\($mode) -j8"; .cpu_ms) | at_most("CPU, \($mode) mode, -j 32 / -j 8"; 1.15)),
		(("user -j8", "veth -j8", "serve") as $way | select(has_arm("earlier \($way)")) |
			of($way; .cpu_ms) / of("earlier \($way)"; .cpu_ms) | at_most("CPU, \($way) / earlier"; 1.05))]}'
