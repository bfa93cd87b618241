#!/bin/sh
# Capture, fidelity and the synthetic pages, with the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

mkdir site
cp "$top"/fixtures/pages/light.html "$top"/fixtures/pages/medium.html site
serve_folder 8000 site
start_browser

captures() {
	{
		echo '{"url":"http://a.test:8000/light.html","options":{"header":["X-Key: hunter2"]}}'
		printf 'http://a.test:8000/%s\n' missing medium.html
	} | exits 1 fc-reqbench capture --cdp "$browser" --wait load -o own.har.gz >out
	holds out 'map(.shot.files.har) == ["own.har.gz", null, "own.har.gz"]'
	gzip -dc own.har.gz >own.har
	holds own.har '.[0].log | (.pages | map(.id)) == ["page_1", "page_2"] and .entries[-1].pageref == "page_2"'
	lacks own.har hunter2
	lacks out hunter2
}
check "capture gathers the pages that load in one file, without secrets" captures

# The light page is given the other's DOM in one copy, and its picture in another.
judges() {
	jq '.log.pages |= (.[1]._fcvm as $other | .[0] |
		[., (._fcvm.dom = $other.dom), (._fcvm.png = $other.png)])' own.har >forged.har
	jq '.log.pages |= .[:1]' own.har >one.har
	exits 1 fc-reqbench fidelity --cdp "$browser" one.har 2>err
	has err "did not get this page from the replay"
	port=$(echo http://a.test/ | fc-reqbench replay forged.har | jq .replay.http)
	nft "add table ip t; add chain ip t o { type nat hook output priority 0; };
		add rule ip t o tcp dport 8000 redirect to $port"
	exits 5 fc-reqbench fidelity --cdp "$browser" forged.har >out
	holds out 'map([.passed, .dom_similarity == 1, .pixels_changed == 0]) ==
		[[true, true, true], [false, false, true], [false, true, false]]'
}
check "fidelity passes a true replay, and fails another DOM, picture or server" judges

synthetic() {
	shot -d pages --eval 'document.querySelectorAll("article, td").length' -j 1 \
		"$top/fixtures/pages/medium.html" "$top/fixtures/pages/heavy.html" "$top/fixtures/pages/webgl.html" >out
	holds out 'map(.shot.eval) == [60, 10000, 0] and .[2].shot.title == "A WebGL page" and
		all(.shot.console_errors == [])'
}
check "the synthetic pages draw what they say" synthetic

done_testing
