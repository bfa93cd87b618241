#!/bin/sh
# The commands of fcvm-tutorial(7), in one shell, and what it says that they give.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

need_golden
tree=${FCVM_TEST_TUTORIAL:-$top}

# There is no internet here, so a local page stands for example.com, and the golden is not rebuilt.
# curl opens the link that a reader would.
sed -n '/^\.Bd -literal/,/^\.Ed/p' "$tree/man/fcvm-tutorial.7" |
	sed "/^\.[BE]d/d; s/\\\\e/\\\\/g; s|^examples=.*|examples='$tree/examples'|
		s|https://example.com|'$top/fixtures/pages/light.html'|; s/fc-golden build --if-stale/fc-golden verify/
		s/^fc-clone watch .*/& | xargs curl -sSf/" >commands

runs() {
	sh -e commands >said
}
check "every command succeeds" runs

captures() {
	is "$(size_of first.jpg)" 1280x800
	has shots/*green*.txt "4 euros"
	holds daily/*/results.jsonl 'map(.shot.status) == [200, 200]'
	grep -x "12 euros" said
	is "$(grep -h '^# ' crawl/pages/*.md | sort | xargs)" "# Black tea # Green tea # The tea shop"
}
check "the picture, the list, the login and the crawl" captures

triages() {
	has said '["10.0.0.1",80,false]'
	has triage/1.html prize.exe
	refuses 2 "name a new folder" "$tree/examples/triage.sh" missing.txt triage
	has triage/results.jsonl /win
	has triage/1.html /win
}
check "the report on the link" triages

serves_and_debugs() {
	pdftotext note.pdf - | grep "Thank you"
	has said "It failed, as expected."
	has said devtools://
	has said 'class="price"'
	holds failed.jsonl '.[0].error.code == "timeout"'
	holds mended.jsonl '.[0].shot.status == 200'
}
check "the HTTP routes, and the failed page" serves_and_debugs

compares_and_watches() {
	holds compared.jsonl '.[0].shot.compared | .changed and .box.width < 40 and .box.height < 40'
	is "$(size_of "$(jq -r .shot.compared.file compared.jsonl)")" 1280x800
	has said "<title>fcvm live view</title>"
}
# A release's tutorial may be older than these jobs.
[ "$tree" != "$top" ] || check "the changed digit, and the live view" compares_and_watches

done_testing
