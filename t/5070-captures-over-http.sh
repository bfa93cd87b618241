#!/bin/sh
# The HTTP routes for captures, through Cloudflare's SDK and as browserless is called.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

start_sites
echo 127.0.0.1 >block-list
start_server --allow 127.0.0.1:8000 --allow 127.0.0.1:8001 --leases 2 --block-list block-list ||
	bail_out "the server did not start"

sdk() {
	timeout 900 node "$top/t/tools/cloudflare.js" "$1" "$api/client/v4" "$token" "$site" "$other" "$top/fixtures/pages"
}

pictures() {
	sdk screenshot
	is "$(size_of full.png) $(colour_at full.png 400 1500)" "800x1800 0000FF"
	is "$(convert full.png -format '%[pixel:p{5,5}]' info:)" "srgba(0,0,0,0)"
	is "$(size_of clip.jpg) $(colour_at clip.jpg 50 25) $(colour_at clip.jpg 50 75)" "100x100 FFFFFF 0000FF"
}
with_client cloudflare "screenshot: a whole page at twice the density, and a scaled clip" pictures

invoice() {
	sdk pdf
	pdfinfo invoice.pdf | grep -E '^Page size: +84[12][.0-9]* x 59[56]'
	pdftotext -layout invoice.pdf
	has invoice.txt "Café Zürich"
	has invoice.txt "Total: € 2050.00"
	is "$(grep -o 'Page . of .' invoice.txt | xargs)" "Page 1 of 3 Page 2 of 3 Page 3 of 3"
	pdftoppm -jpeg -r 50 invoice.pdf sheet
	convert sheet-*.jpg -bordercolor gray -border 2 -append invoice.jpg
	keep_picture invoice.jpg invoice
}
with_client cloudflare "pdf: a posted invoice is landscape, with page numbers" invoice

fields() {
	sdk content
	holds requests.jsonl 'map(select(.path | startswith("/html?window.far")))[0] | .["x-order"] == "42" and .authorization == null'
	lacks requests.jsonl '"/any/rejected'
}
with_client cloudflare "content: each common field has its effect" fields
with_client cloudflare "markdown, with scripts off" sdk markdown
with_client cloudflare "links: the visible ones on the page's host" sdk links

scrapes() {
	sdk scrape
	has requests.jsonl /any/fetched
	lacks requests.jsonl /any/not-allowed
}
with_client cloudflare "scrape, with one type of request allowed" scrapes

snapshot() {
	sdk snapshot
	is "$(size_of snapshot.png)" 1920x1080
}
with_client cloudflare "snapshot, in all four formats" snapshot
with_client cloudflare "accessibilityTree, from a root" sdk accessibilityTree
with_client cloudflare "a page that leaves while it loads gets its script where it lands" sdk leaving
with_client cloudflare "errors come in its envelope, and bestAttempt is flagged" sdk errors

browserless() {
	ask /screenshot -o page.png -D head -d "{\"url\":\"$site/status/404?<body%20bgcolor=red>\"}"
	is "$(size_of page.png) $(colour_at page.png 400 300)" "800x600 FF0000"
	has head "X-Response-Code: 404"
	grep -E '^Server-Timing: queue;dur=.* restore;dur=.* navigate;dur=.* capture;dur=.* total;dur=' head
	logged | grep " route=screenshot origin=$site outcome=ok status=200 page_status=404 "
	ask /chromium/scrape -d @- >out <<-EOF
		{"url": "http://nowhere.example/", "elements": [{"selector": "p"}],
		 "requestInterceptors": [{"pattern": "nowhere", "response": {"contentType": "text/html", "body": "<title>Made up</title>"}}],
		 "addScriptTag": [{"content": "document.dispatchEvent(new Event('go')); setTimeout(() => window.set = document.body.innerHTML = '<p>' + document.title, 300)"}],
		 "waitForFunction": {"fn": "async () => window.set", "polling": 50}, "waitForEvent": {"event": "go"}}
	EOF
	holds out '.[0].data | map([.selector, .results[].text]) == [["p", "Made up"]]'
}
check "browserless: a picture with the page's status; interceptors, functions and events" browserless

loose_fields() {
	ask '/content?trackingId=a&blockAds=false&timeout=600000' -d @- >out <<-EOF
		{"url": "http://nowhere.example/", "html": "", "viewport": {"width": "321", "height": "200"},
		 "requestInterceptors": [{"pattern": ".", "response": {"contentType": "text/html", "body": "PGgxPlBlYXJzPC9oMT4="}}],
		 "waitForFunction": {"fn": "async () => { await new Promise(done => setTimeout(done, 100)); document.title = innerWidth }"}}
	EOF
	has out "<title>321</title></head><body><h1>Pears</h1>"
	ask /pdf -o long.pdf -d '{"html":"<div style=height:5000px></div>The end","options":{"fullPage":true}}'
	pdfinfo long.pdf | grep -E '^Pages: +1$'
	pdftotext long.pdf - | grep 'The end'
	is "$(status_of "$api/content?token=$token" -d '{"url":"http://127.0.0.1:8009/--timeout/--selector"}')" 500
	has body "8009/--timeout/--selector: the network policy refused"
}
check "browserless: base64, an async wait, numbers in strings, one long sheet, and a URL left as it is" loose_fields

logins() {
	ask /content -d @- >out <<-EOF
		{"url": "$site/html/home?<img src=http://localhost:8001/any/stranger><img src=/any/own>",
		 "setExtraHTTPHeaders": {"Authorization": "Bearer k3y", "Cookie": "in=1", "X-Order": "7"}}
	EOF
	holds requests.jsonl 'map(select(.path | test("^/any/(own|stranger)"))) | sort_by(.path) |
		map([.authorization, .cookie, ."x-order"]) == [["Bearer k3y", "in=1", "7"], [null, null, "7"]]'
}
check "Authorization and Cookie stay with the URL's site" logins

large_page() {
	{
		printf '{"html":"<!--'
		head -c $((32 * 1024 * 1024 - 28)) /dev/zero | tr '\0' x
		printf -- '--><h1>At the end</h1>"}'
	} >large.json
	is "$(ask /markdown --data-binary @large.json | jq -r .result)" "# At the end"
}
check "32 MiB of HTML" large_page

blocks_ads() {
	ask '/content?blockAds=true' -d "{\"html\":\"<img src=$other/advert-1>\"}" >out
	has out advert-1
	lacks requests.jsonl /advert-1
	ask /content -d "{\"html\":\"<img src=$other/advert-2>\"}" >out
	has requests.jsonl /advert-2
}
check "blockAds blocks what the server lists, for that request alone" blocks_ads

leaves() {
	eventually 60 health_is 0 0
	curl -s -H "Authorization: Bearer $token" -d "{\"url\":\"$site/silent/left\",\"gotoOptions\":{\"timeout\":0}}" "$api/pdf" &
	eventually 300 grep -q /silent/left requests.jsonl
	kill $!
	eventually 30 health_is 0 0
	ask /metrics >metrics
	has metrics 'fcvm_http_requests_total{route="pdf",outcome="abandoned"} 1'
	has metrics 'fcvm_http_requests 0'
}
check "a client that leaves frees its clone" leaves

done_testing
