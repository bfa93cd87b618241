#!/bin/sh
# What Chromium's own sandbox costs inside the guest.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"

need_golden
progress "baking a golden without the sandbox"
rebake bare --chromium-flag=--no-sandbox || exit 1
serve_folder 8000 "$top/fixtures/pages"

page() {
	fc-golden use "$1" http://127.0.0.1:8000/light.html | fc-memserve --linger 1h |
		fc-netslot --linger 1h --allow 127.0.0.1:8000 | fc-clone --usage | fc-cdp-shot -o page.jpg
}

sample warm-up page default
for round in $(seq "${FCVM_ROUNDS:-5}"); do
	progress "round $round"
	for golden in default bare; do
		settle
		sample $golden page $golden
	done
done

# shellcheck disable=SC2016
report sandbox '{gates: [],
	figures: [("default", "bare") as $arm | {arm: $arm, median_ms: of($arm; .ms) | round,
		vmm_cpu_ms: of($arm; .usage.cpu_ms), private_mib: of($arm; .usage.private_mib)}]}'
