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

unbuilt() {
	refuses 1 "has make been run" env FCVM_BUILD="$scratch" PATH=/usr/bin:/bin "$top/t/tools/figures.sh" >fresh
}
if PATH=/usr/bin:/bin command -v fc-reqbench >/dev/null; then
	skip "a record that cannot be analyzed is an error" "fcvm is installed"
else
	check "a record that cannot be analyzed is an error" unbuilt
fi

# headline WHAT RECORD ARM FILTER: README has that row, with what the jq filter makes of that arm.
headline() {
	is "$(sed -n "s/^    $1   *//p" "$top/README")" \
		"$(jq -r --arg arm "$3" ".figures[] | select(.arm == \$arm) | $4" "$top/fixtures/bench/$2.json")"
}

readme() {
	headline "the browser's time for a light page, with no VM" native "light fcvm" '"\(.ms | round) ms"'
	headline "the same in a new Playwright context" native "light playwright" '"\(.ms | round) ms"'
	headline "the browser's time for a real page, with no VM" native "corpus fcvm" '"\(.ms | round) ms"'
	headline "the host's CPU to make and destroy a tiny VM" load "user -j8" '"\(.cpu_ms | round) ms"'
	headline "guest memory that a real page does not share" kvm json '"\(.private_mib | round) MiB"'
	headline "a whole light page UNDER EMULATION, with no KVM" quick fresh '"\(.median_ms / 100 | round / 10) s"'
}
check "so has the README" readme

done_testing
