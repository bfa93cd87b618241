#!/bin/sh
# fc-reqbench on real clones: five of them.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"

mkdir corpus
echo https://a.test/ >corpus/urls.txt
echo '{"v":1,"name":"one page"}' >corpus/corpus.json
jq -n '{log: {entries: [{request: {method: "GET", url: "https://a.test/"},
	response: {status: 200, content: {mimeType: "text/html", text: "<h1>a</h1>"}}}]}}' >corpus/a.har

replayed() {
	fc-reqbench run --busy-host -o run -n 1 --warmups 0 --arms screenshot --corpus corpus
	exits 5 fc-reqbench analyze run >out
	holds out '.[0] | .corpus.name == "one page" and .answers.captured == 1 and
		(.gates | .dns.passed and .seal.passed and .failures.passed and (.count.passed | not)) and
		(.arms.screenshot | ((.stages | map(.mean) | add) - .ms.mean | fabs < 1) and
			.private_mib.median > 5 and .cpu_ms.mean > .stages.navigate.mean / 50)'
	holds run/record.jsonl 'map(select(.type == "dns") | .hosts) ==
		[range(2) | [{host: "a.test", resolved: true, logged: true}]]'
}
check "a replayed screenshot is measured between two checks of DNS" replayed

sessions() {
	fc-reqbench load --busy-host -o load -n 1 --rate 100 --leases 1
	exits 5 fc-reqbench analyze load >out
	holds out '.[0] | .failures.attempts == 2 and (.steps | length == 1) and (.steps[0] | .served == 1 and
		.cpu_ms > 0 and .checkout_ms.cold.median < .client_ms.median and .checkout_ms.cold.median < .service_ms.median)'
}
check "a session leases a clone, and sees its own page through the proxy" sessions

done_testing
