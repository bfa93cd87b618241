#!/bin/sh
# What every filter reads.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

printf '%s\n' 'https://a.example/x?y=1,2#z' 'https://bücher.example/ü' 'https://c.example:8443' >clean.txt

reads_as_clean() {
	stand-in-stage --urls "$1" | jq -r .url | diff clean.txt -
	stand-in-stage <"$1" | jq -r .url | diff clean.txt -
}

reads_saved_lists() {
	{
		printf '\357\273\277# to visit\r\n\r\n'
		sed 's|^https://|\t |; s/$/\xc2\xa0 # why\r/' clean.txt
	} >notepad.txt
	reads_as_clean notepad.txt
	{ echo '"Page URL"' && sed 's/.*/"&"/' clean.txt; } | tr '\n' '\r' | iconv -t UTF-16 >sheet.csv
	reads_as_clean sheet.csv
	{ echo 'Title;URL;' && sed 's/.*/"a;b";&;/' clean.txt && echo ';;'; } >columns.csv
	reads_as_clean columns.csv
}

reads_sitemaps() {
	{
		echo '<?xml version="1.0" encoding="UTF-8"?>'
		echo '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
		sed 's|.*|<url><loc>&</loc></url>|' clean.txt
		echo '</urlset>'
	} >sitemap.xml
	reads_as_clean sitemap.xml
	gzip -k sitemap.xml
	stand-in-stage --urls sitemap.xml.gz | jq -r .url | diff clean.txt -
	head -c 60 sitemap.xml.gz | refuses 1 'gzip data is damaged' stand-in-stage --urls -
	head -n 4 sitemap.xml | refuses 1 'it is cut short' stand-in-stage --urls - >out
	holds out 'map(.url != null) == [true, true, false]'
	sed 's/urlset/sitemapindex/' sitemap.xml | refuses 1 'a sitemap index' stand-in-stage --urls -
	sed '1a <!DOCTYPE urlset [<!ENTITY e SYSTEM "clean.txt">]>' sitemap.xml |
		refuses 1 'declares entities' stand-in-stage --urls -
	echo '<!DOCTYPE html><p>Not found' | refuses 1 'an HTML page' stand-in-stage --urls -
}

reads_pretty_json() {
	jq -R '{url: ., mine: {id: input_line_number}}' clean.txt | stand-in-stage >out
	holds out 'map([.v, .seq, .mine.id]) == [[1,1,1], [1,2,2], [1,3,3]]'
}

passes_unknown_keys() {
	mine='"id":12345678901234567890,"nul":"a\u0000b","deep":{"x":[null,1.5]}'
	echo "{\"url\":\"https://a.example/\",$mine}" | stand-in-stage | stand-in-stage -j 1 >out
	has out "$mine"
}

numbers_bad_lines() {
	printf '%s\n' 'not a url' a.example '' '{"url":' b.example '{"uri":"x"}' '{"v":2,"url":"c.example"}' \
		'https://ann:pass/word@d.example' e.example | exits 1 stand-in-stage >out 2>err
	holds out 'map(.line // .url) ==
		[1, "https://a.example", 4, "https://b.example", 6, 7, 8, "https://e.example"]'
	holds out 'map(select(.line)) | all(.error.code == "input")'
	has err 'line 8: '
	lacks out pass/word
}

strangers_get_only_the_web() {
	echo private >page.html
	printf '%s\n' ./page.html "$PWD/page.html" "file://$PWD/page.html" 'javascript:alert(1)' \
		about:blank 'data:text/html,x' 'view-source:https://a.example' >list
	exits 1 stand-in-stage <list >out
	holds out 'length == 7 and all(.url == null and .error.code == "input")'
	echo '{"url":"./page.html"}' >>list
	exits 1 stand-in-stage --urls - <list >out
	exits 1 stand-in-stage --retry out >again
	holds again 'length == 8 and all(.url == null and .error.code == "input")'
}

takes_operands() {
	echo >'a b#.html'
	echo >plain.html
	exits 1 stand-in-stage 'a b#.html' 'plain.html?x#y' about:blank data:,x a.example gone.html >out
	holds out "map(.url)[:5] == [\"file://$PWD/a%20b%23.html\", \"file://$PWD/plain.html?x#y\",
		\"about:blank\", \"data:,x\", \"https://a.example\"]"
	holds out '.[5].error.message | contains("gone.html: No such file")'
}

refuses_past_limits() {
	{
		printf 'https://a.example/%070000d\n' 0
		printf '{"url":"https://a.example/","x":%s}\n' "$(printf '%0300d' 0 | tr 0 '[')"
		printf '{"url":"' && head -c 17000000 /dev/zero | tr '\0' x && echo '"}'
		echo https://b.example/
	} | exits 1 stand-in-stage >out
	holds out 'map(.error.message // .url) | (.[0] | test("^line 1: .* 65536 bytes")) and
		(.[1] | test("^line 2: .* 200 levels")) and (.[2] | test("^line 3: .* 16777216 bytes")) and
		.[3:] == ["https://b.example/"]'
}

check "lists as people save them read as a clean one" reads_saved_lists
check "sitemaps, gzipped too; and what is wrong with one is named" reads_sitemaps
check "pretty-printed JSON" reads_pretty_json
check "unknown keys pass through unharmed" passes_unknown_keys
check "a bad line is an error with its number, and the rest go on" numbers_bad_lines
check "a bare line, or a stranger's list, can only be an http(s) URL" strangers_get_only_the_web
check "operands may be paths, about:blank and data: URLs" takes_operands
check "lines past the limits are refused" refuses_past_limits
done_testing
