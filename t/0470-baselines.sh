#!/bin/sh
# fc-reqbench on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

command -v chromium-headless-shell >/dev/null || skip_all "no chromium-headless-shell"
jq -n '{log: {entries: [{request: {method: "GET", url: "https://a.test/"},
	response: {status: 200, content: {mimeType: "text/html", text: "<h1>a</h1>"}}}]}}' >a.har

arms() {
	exits 1 fc-reqbench run --busy-host -o a --warmups 0 --seed 3 --arms host-warm:3,host-cold:1 \
		--replay a.har https://a.test/ https://a.test/missing
	jq -c 'select(.type == "attempt")' a/record.jsonl >attempts
	is "$(jq -j '"\(.arm):\(.site):\(.error.code) "' attempts)" "host-warm:1:http host-warm:0:null host-cold:0:null host-warm:0:null "
	holds attempts 'map(select(.ms)) | all(((.stages | add) - .ms | fabs < 1) and .bytes > 1000 and .cpu.ms > 20)'
	holds a/record.jsonl 'map(select(.type == "thumbnail").site) == [0] and any(.captured == 3)'
	fc-reqbench report a
	has a/report.html "data:image/jpeg;base64,/9j/"
}
check "a seed fixes the order, and a failed request is recorded once" arms

memory() {
	fc-reqbench memory --busy-host -o m --only host -n 2 --rounds 1 --replay a.har https://a.test/
	holds m/record.jsonl 'map(select(.type == "point")) | map(.n) == [1, 2] and .[0].processes >= 3 and
		.[1].processes > .[0].processes and .[0].pss_anon_mib > 10 and .[1].pss_anon_mib > 1.5 * .[0].pss_anon_mib'
}
check "memory counts every process of each browser" memory

done_testing
