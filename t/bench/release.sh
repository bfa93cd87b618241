#!/bin/sh
# Whole requests, by today's programs and golden and by the release's, on the same VMM and image.
# shellcheck source=t/tools/online.sh
. "$(dirname "$0")/../tools/online.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
# shellcheck source=t/bench/pages.sh
. "$top/t/bench/pages.sh"

need_golden
old=$build/releases/7c4cd1c
"$top/t/tools/build-release.sh" 7c4cd1c "$old" || bail_out "the release cannot be built from git's history"

# as ARM COMMAND...
as() {
	if [ "$1" = release ]; then
		shift
		(PATH="$old/build/bin:$PATH" FCVM_HOME="$scratch/release" && "$@")
	else
		shift
		"$@"
	fi
}

progress "making the release's golden"
fc-golden show | jq -r '"--vmm", .vmm.name, "--accel", .vmm.accel' |
	as release online xargs -d '\n' fc-golden build || exit 1

request() {
	fc-memserve --linger 1h "$1" | fc-netslot --linger 1h --dns 127.0.0.1 --allow 127.0.0.1:443 --allow 127.0.0.1:8000 |
		fc-clone --usage | fc-cdp-shot --timeout 3m --insecure -o page.jpg
}

server_cpu() {
	fc-memserve stats | jq .cpu_ms
}

# round PAGES URL
round() {
	for way in release today; do
		progress "$way $2"
		before=$(as "$way" server_cpu)
		sample "$1 $way" as "$way" request "$2"
		as "$way" settle
		echo "{\"arm\":\"$1 $way server\",\"cpu_ms\":$(as "$way" server_cpu),\"before\":${before:-0}}" >>samples
	done
}

# A server's first clones load it and teach it. It then learns from one in 15.
for _ in 1 2 3 4; do
	round warm-up "$light"
done
rm samples
for _ in $(seq "${FCVM_ROUNDS:-15}"); do
	round light "$light"
done
while read -r page; do
	round corpus "$page" </dev/null
done <"$list"

# shellcheck disable=SC2016
report release 'def server($arm): map(select(.arm == "\($arm) server") | .cpu_ms - .before) | add / length; {
	figures: [("light", "corpus") as $pages | ("release", "today") as $way | "\($pages) \($way)" as $arm |
		{arm: $arm, n: map(select(.arm == $arm)) | length, ms: of($arm; .ms) | round,
		 private_mib: of($arm; .usage.private_mib) | short, server_cpu_ms: server($arm) | short}],
	gates: [
		(of("light today"; .ms) / of("light release"; .ms) | at_most("light page, time / release"; 0.7)),
		(server("light today") / server("light release") | at_most("CPU of the memory server / release"; 0.35)),
		(of("light today"; .usage.private_mib) | at_most("light page, private MiB"; 28)),
		(of("corpus today"; .usage.private_mib) | at_most("corpus, private MiB"; 45))]}'
