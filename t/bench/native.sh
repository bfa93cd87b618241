#!/bin/sh
# What a page costs at native speed: the guest's browser and standby tab on this host, beside a warm
# Chromium in which Playwright opens a new context for each page.
# shellcheck source=t/tools/online.sh
. "$(dirname "$0")/../tools/online.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
# shellcheck source=t/bench/pages.sh
. "$top/t/bench/pages.sh"
# shellcheck source=t/bench/browsers.sh
. "$top/t/bench/browsers.sh"

start_playwright "$trust"

# differs NAME URL: keeps both pictures, for a person to look at.
differs() {
	echo "{\"arm\":\"$1 differs\",\"url\":\"$2\"}" >>samples
	for picture in earlier.jpg fcvm.jpg; do
		install -D "$picture" "$build/bench/differing/$(echo "$2" | tr -cs 'a-zA-Z0-9' -)$picture"
	done
}

# round NAME URL
round() {
	progress "$2"
	[ -z "$earlier" ] || measure "$1 earlier" "$2" as_earlier as_user native warm "$2" earlier.jpg "$trust"
	measure "$1 fcvm" "$2" as_user native warm "$2" fcvm.jpg "$trust"
	[ "$1" != light ] || measure "$1 as-is" "$2" as_user native as-is "$2" as-is.jpg "$trust"
	measure "$1 playwright" "$2" playwright "$2"
	[ -z "$earlier" ] || cmp -s earlier.jpg fcvm.jpg || differs "$@"
}

for _ in 1 2 3; do
	playwright "$light" >/dev/null
done
# A capture catches one frame or the next, 17 ms later, so a median needs many rounds to hold still.
for _ in $(seq "${FCVM_ROUNDS:-61}"); do
	round light "$light"
done
cat "$list" "$list" "$list" >rounds
while read -r page; do
	round corpus "$page" </dev/null
done <rounds
stop_playwright

# shellcheck disable=SC2016
report native '{
	emulated: false, vmm: null,
	figures: [("light", "corpus") as $pages | ("earlier", "fcvm", "playwright") as $way | "\($pages) \($way)" as $arm |
		select(has_arm($arm)) | {arm: $arm, n: map(select(.arm == $arm)) | length, ms: of($arm; .ms) | short,
		 cpu_ms: (if $way == "playwright" then null else of($arm; .cpu_ms) | short end)}],
	gates: [
		(of("light fcvm"; .ms) / of("light playwright"; .ms) | at_most("light page, time / Playwright"; 0.3)),
		(of("corpus fcvm"; .ms) / of("corpus playwright"; .ms) | at_most("corpus, time / Playwright"; 0.52)),
		(of("light fcvm"; .ms) / of("light as-is"; .ms) | at_most("light page, time / with --as-is"; 1.05)),
		(select(has_arm("light earlier")) |
			(("light", "corpus") as $pages | ("ms", "cpu_ms") as $what |
				of("\($pages) fcvm"; .[$what]) / of("\($pages) earlier"; .[$what]) | at_most("\($pages), \($what) / earlier"; 1.05)),
			(map(select(.arm == "light differs")) | length | at_most("light pictures that differ"; 0)))]}'
