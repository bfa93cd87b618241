#!/bin/sh
# The figures in the manual and the README are those of the records in fixtures/bench.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

manual=$top/man/fcvm-bench.7

tables() {
	"$top/t/tools/figures.sh" >fresh
	diff "$manual" fresh
	is "$(sed -n 's/^\.\\" record //p' "$manual" | sort)" "$(ls "$top/fixtures/bench")"
}
check "fcvm-bench(7) has the figures of every record" tables

# headline WHAT FILE FILTER: README has that row, with what the jq filter gives.
headline() {
	is "$(sed -n "s/^    $1   *//p" "$top/README")" "$(jq -r "def tenths: . * 10 | round / 10; $3" "$2")"
}

readme() {
	quick=$top/fixtures/bench/quick.json
	for row in "fresh/a fresh clone" "prepared/a prepared clone" "running/a guest that is already running" "cold boot/a cold boot"; do
		headline "${row#*/}" "$quick" ".figures[] | select(.arm == \"${row%/*}\") | \"\(.median_ms / 1000 | tenths) s\""
	done
	headline "guest memory that a clone does not share" "$quick" '"\(.gates[-1].value | round) MiB"'
}
check "so has the README" readme

done_testing
