#!/bin/sh
# fc-clone, with its slot and jail, against a bare Firecracker that loads the same tiny guest.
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
ip tuntap add tap0 mode tap

fc-memserve --linger 1h about:blank | fc-netslot --linger 1h >request
for round in $(seq "${FCVM_ROUNDS:-151}"); do
	progress "round $round"
	eventually 10 sh -c 'fc-netslot stats | jq -e ".ready == 2 and .in_use == 0" >/dev/null'
	chroot /run/bare /bare /firecracker >result || exit 1
	jq -c '.arm = "bare"' result >>samples
	spend fc-clone --ttl 100ms <request >result || exit 1
	jq -sc '{arm: "fc-clone", ms: (.[1].output_ms - .[0].timing.ready_ms), whole_ms: .[1].ms, timing: .[0].timing}' result >>samples
	settle
done

# shellcheck disable=SC2016
report restore '{
	figures: [("bare", "fc-clone") as $arm | {arm: $arm, median_ms: of($arm; .ms) | short}],
	gates: [of("fc-clone"; .ms) / of("bare"; .ms) | at_most("start to resumed, fc-clone / bare"; 1.5)]}'
