#!/bin/sh
# --format warc, and its replay, with the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

serve 8020 python3 -I "$top/t/tools/archived-site.py"
start_browser
home=http://a.test:8020

# records NAME: lists NAME.warc.gz in NAME.records.
records() {
	python3 -I "$top/t/tools/warc-records.py" "$1.warc.gz" >"$1.records"
}

whole_page() {
	shot --wait-expr 'seen.all && seen.worker && seen.russian && seen.japanese' --eval seen "$@" "$home/"
}

archives() {
	whole_page -f png,warc,har -o live.png >live.jsonl
	holds live.jsonl '.[0].shot | .files.warc == "live.warc.gz" and .cut == null and
		(.eval | [.latin, .marked, .russian, .japanese, .worker] == ["é€", "é", "привет", "日本語", "“é€”"])'
	records live
	holds live.records '.[0].type == "warcinfo" and (.[-1] | [.type, .url, .digest] ==
		["resource", "urn:view:'$home'/", "'"$(sha256sum <live.png | cut -c-64)"'"])'
	holds live.records 'map(select(.truncated) | [.url, .first]) == [["'$home'/moved", "HTTP/1.1 302 Found"]]'
	holds live.records 'map(select(.first == "POST /echo HTTP/1.1").body) | sort == ["\u0000þ", "\u0000ÿ", "cats", "x" * 70000]'
	holds live.records 'any(.body == "packed " * 9 and (.headers | .["x-archive-orig-content-encoding"] == "gzip" and
		.["content-encoding"] == null and .["transfer-encoding"] == null))'
	holds live.records 'any(.body | contains("forged.test")) and all(.url != "http://forged.test/")'
}
check "a WARC has the page, its frames, its worker, its POSTs and its picture" archives

alone() {
	shot -o alone.warc.gz "$home/twice" --wait-expr 'performance.navigation.type' >out
	is "$(echo alone*)" alone.warc.gz
	records alone
	holds out '.[0].shot | (.files | keys) == ["warc"] and .cut == null'
	holds alone.records 'all(.truncated == null) and (.[-1].body | startswith("ÿØ"))'
	refuses 2 "names no format" shot -o page.html.gz "$home/"
	refuses 1 "a record of the page's load" shot --current -f warc
}
check "it has a picture though none was asked for, and no empty twin of a page" alone

lacks_flagged() {
	shot -o cut.warc.gz --wait-expr 'window.stalled && window.broken' "$home/lacking" >out
	records cut
	holds out '.[0].shot | .cut and (.warnings[0] | test("WARC lacks all or part of 2 bodies.*/stalls"))'
	holds cut.records 'map(select(.truncated) | [.url[18:], .truncated]) == [["/stalls", "time"], ["/breaks", "disconnect"]]'
	# A renderer says that such a body was empty.
	shot -f warc,har -o blob.warc.gz --wait-expr window.blob "$home/blob" >out
	records blob
	holds blob.records 'any(.type == "response" and .url == "'$home'/packed" and (.truncated or .body == "packed " * 9))'
	holds blob.har '.[0].log.entries[1].response.content | .comment or .text == "packed " * 9'
}
check "a body that is missing or cut is flagged" lacks_flagged

raw_bodies() {
	holds blob.records 'all(.truncated == null)'
	holds alone.records 'map(select(.type == "response")) | length == 2'
	holds live.records 'any(.headers["content-type"] == "text/html; charset=shift_jis")'
	shot -o local.warc.gz "$top/fixtures/pages/light.html" >out
	holds out '.[0].shot.cut == null'
}
check "blobs, documents that have gone and other charsets are kept as they came" raw_bodies

secrets() {
	shot -o private.warc.gz -H 'X-Key: t0ken-T0KEN-t0ken' --wait-expr window.done "http://ann:pa55-W0rd@a.test:8020/private" >out
	records private
	gzip -dc private.warc.gz | tr -d '\0' >plain
	exits 1 grep -ai 't0ken\|c00kie\|pa55\|^x-key' plain
	holds private.records 'any(.url == "'$home'/echo?k=[secret]" and .body == "k=[secret]" and .headers["x-copy"] == "[secret]")'
}
check "secrets are left out, and the digests are of what is left" secrets

checked() {
	warcio check -v live.warc.gz private.warc.gz cut.warc.gz >out
	is "$(grep -c 'digest pass' out)" "$(cat live.records private.records cut.records | wc -l)"
}
if command -v warcio >/dev/null; then
	check "warcio finds every digest right" checked
else
	skip "warcio finds every digest right" "warcio is not installed"
fi

replays() {
	port=$(echo "$home/" | fc-reqbench replay --log log live.warc.gz | jq .replay.http)
	nft "add table ip t; add chain ip t o { type nat hook output priority 0; };
		add rule ip t o tcp dport 8020 redirect to $port"
	whole_page -o again.png >again.jsonl
	is "$(jq -S .shot.eval again.jsonl)" "$(jq -S .shot.eval live.jsonl)"
	cmp live.png again.png
	holds log 'length > 20 and all(.hit)'
}
check "its replay gives the page the same bytes, and the same picture" replays

done_testing
