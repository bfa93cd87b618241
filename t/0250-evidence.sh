#!/bin/sh
# What the browser tells of a hostile page, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/lure.sh
. "$top/t/tools/lure.sh"

start_sites
start_lure
start_browser
plain=http://files.test:8010

whole_site() {
	shot -k --wait idle --wait-expr 'window.done' -f jpeg,har -o whole.jpg "$short$lure/" >whole.jsonl
	tells_all whole.jsonl
	holds whole.jsonl '.[0].shot | (.time | fromdate - now | fabs) < 600 and all(.downloads[]; keys == ["name", "url"])'
	answered whole.har >ours
	served >asked
	[ -s asked ]
	quiet comm -23 asked ours
	[ ! -e whole.downloads ]
}

like_playwright() {
	NODE_PATH=$build/clients/node_modules node "$top/t/tools/record-har.js" "$browser" "$short$lure/" theirs.har
	answered theirs.har >theirs
	[ "$(wc -l <theirs)" -gt 5 ]
	quiet comm -23 theirs ours
}

run_all() {
	{
		request named "$short$plain/file/a.pdf"
		request kept "$short$plain/file/a.pdf" '"downloads":true'
		request empty "$plain/file/a?0" '"downloads":true,"format":"har"'
		request huge "$plain/file/a?70000000" '"downloads":true'
		request popup "$site/html?<script>open('$plain/file/p')</script>" '"downloads":true,"delay":2'
		# shellcheck disable=SC2016 # the backquotes are JavaScript's
		request many "$site/any" '"downloads":true,"delay":3,"script_after":"for (let i = 0; i < 22; i++) document.body.append(Object.assign(document.createElement(`iframe`), {src: `'$plain'/file/${i}`}))"'
		request stalls "$short$plain/stalls.html" '"timeout":4'
		request evident "$plain/stalls.html" '"timeout":4,"evidence":true'
		request spins "$plain/spins.html" '"timeout":4,"evidence":true'
		request unreached "${short}http://127.0.0.1:8009/" '"evidence":true'
		echo '{"case":"input","url":"javascript:x"}'
	} | exits 1 shot -d out >results.jsonl
}

url_is_download() {
	gives named '.error | .code == "download" and (.message | startswith("'$plain'/file/a.pdf is a download")) and
		(.evidence | .downloads == [{url: "'$plain'/file/a.pdf", name: "a.pdf"}] and .redirects[0].status == 302)'
	sum=$(printf 'MZ\0\377/file/a.pdf' | tee wanted | sha256sum | cut -c-64)
	gives kept '.shot | .files == {} and (.warnings | length == 1) and .status == 200 and
		(.downloads | map([.bytes, .sha256, .file]) == [[15, "'"$sum"'", "out/kept.downloads/'"$sum"'.bin"]])'
	cmp wanted out/kept.downloads/*
	quiet find out -type f -perm /111
	gives empty '.shot | .downloads[0].bytes == 0 and .files.har and .warnings == null'
	gives popup '.shot.downloads | map(.bytes) == [11]'
}

has_limits() {
	gives huge '.error | .code == "too_large" and .evidence.downloads[0].error == "too_large"'
	gives many '.shot | .cut and (.downloads | map(.error) == [range(20) | null] + ["too_many", "too_many"])'
	is "$(find out/many.downloads -type f | wc -l)" 20
}

failures_tell() {
	gives stalls '.error.evidence | .console_errors == ["before the stall"] and .files == {} and
		(.redirects | length == 1) and (.failed_requests | map(.status) == [404])'
	gives unreached '.error.evidence | .url == "http://127.0.0.1:8009/" and .redirects[0].status == 302 and (.files | keys == ["har"])'
	gives input '.error.evidence == {redirects: [], failed_requests: [], console_errors: [], downloads: [], files: {}}'
}

evidence_files() {
	gives evident '.error.evidence.files == {jpeg: "out/evident.failed.jpg", har: "out/evident.failed.har"}'
	gives spins '.error.evidence.console_errors == ["before the loop"]'
	is "$(colour_at out/evident.failed.jpg 600 400) $(colour_at out/spins.failed.jpg 600 400)" "00FF00 00FF00"
	holds out/evident.failed.har '.[0].log.entries | length == 3 and (.[0].response.content.text | contains("/stall"))'
	is "$(cat out/evident.jpg)" good
}

check "frames, workers, pop-ups and sockets are all reported, as the server's log has them" whole_site
if [ -d "$build/clients/node_modules/playwright-core" ]; then
	check "the HAR has all that Playwright's has" like_playwright
else
	skip "the HAR beside Playwright's" "it needs Node and: make clients"
fi
mkdir out
echo good >out/evident.jpg
check "the requests run" run_all
check "a URL that is a download is named, or kept" url_is_download
check "downloads have limits, and passing one is flagged" has_limits
check "every failure carries its evidence" failures_tell
check "--evidence writes the HAR and the last picture, beside the good files" evidence_files
done_testing
