# shellcheck shell=sh disable=SC2154
# One use of each main feature, whatever the browser runs in. A test runs capture_requests through
# `fc-cdp-shot -d out >results.jsonl`, then check_captures.

capture_requests() {
	request all "$site/shop.html?all" \
		'"format":"jpeg,png,webp,pdf,html,text,links,har,mhtml","thumbnail":320'
	request phone "$site/shop.html?phone" '"mobile":true,"dark":true,"full_page":true,
		"locale":"de-CH","timezone":"Asia/Tokyo","script_before":"seed = 7",
		"script_after":"await 0; window.after = early * 6",
		"eval":"Promise.resolve([innerWidth, navigator.maxTouchPoints, navigator.language, (1000).toLocaleString().length, new Date(0).getHours(), after])"' |
		tr -d '\n'
	echo
	request card "$site/shop.html" '"selector":"#card","user_agent":"Tester/1"'
	request scroll "$site/lazy.html" \
		'"scroll":true,"clip":"0,5000,200,200","viewport":"400x2000","eval":"scrollY"'
	request selector "$site/late.html" '"wait_selector":"#late","format":"text"'
}

has_pictures() {
	gives all '.shot.files | keys == ["har","html","jpeg","links","mhtml","pdf","png","text","thumbnail","webp"]'
	is "$(grep -c '"/shop.html?all"' requests.jsonl)" 1
	for file in out/all.jpg out/all.png; do
		is "$(size_of $file) $(colour_at $file 1279 799)" "1280x800 0000FF"
	done
	is "$(size_of out/all.thumb.jpg) $(colour_at out/all.thumb.jpg 319 199)" "320x200 0000FF"
	is "$(head -c 12 out/all.webp | tail -c 4)" WEBP
}

has_documents() {
	is "$(head -n 1 out/all.html)" '<!DOCTYPE html>'
	has out/all.html 'made by script'
	has out/all.txt 'Crème brûlée made by script'
	lacks out/all.txt unseen
	is "$(xargs <out/all.links)" "$site/landing.html https://example.org/a?b=c"
	has out/all.mhtml "Content-Location: $site/shop.css"
	pdftotext out/all.pdf printed.txt
	has printed.txt 'Crème brûlée'
}

has_archive() {
	holds out/all.har '.[0].log | .version == "1.2" and .pages[0].title == "Café shop" and
		(.entries | map(.request.url | ltrimstr("'"$site"'/")) | .[0] == "shop.html?all" and
			index("shop.css") and index("green.svg")) and
		(.entries | all(.time > 0 and (.startedDateTime | test("^2...-..-..T..:..:..\\....Z$"))))'
	jq -j '.log.entries[0].response | select(.status == 200).content.text' out/all.har |
		cmp - "$hard/shop.html"
}

# The first block is 100vh: a capture that stretched the viewport would push the second down.
is_a_phone() {
	gives phone '.shot.eval == [390, 1, "de-CH", 5, 9, 42]'
	is "$(colour_at out/phone.jpg 300 1680) $(colour_at out/phone.jpg 300 1900)" "000000 FF0000"
	holds requests.jsonl 'map(select(.path == "/shop.html?phone"))[0] |
		(."user-agent" | test("Android.*Mobile")) and (."accept-language" | startswith("de-CH"))'
}

frames_element() {
	is "$(size_of out/card.jpg)" 300x120
	is "$(colour_at out/card.jpg 0 0) $(colour_at out/card.jpg 299 119)" "FF0000 FF0000"
	has requests.jsonl '"user-agent": "Tester/1"'
}

scrolls() {
	gives scroll '.shot.eval == 0'
	is "$(colour_at out/scroll.jpg 100 100)" 00FF00
}

check_captures() {
	check "one load gives JPEG, PNG, WebP and a thumbnail" has_pictures
	check "and HTML, text, links, MHTML and PDF" has_documents
	check "and a HAR with bodies" has_archive
	check "a dark phone in Tokyo, with scripts before and after" is_a_phone
	check "one element, under another user agent" frames_element
	check "scrolling wakes what watches the viewport" scrolls
	check "waits for a selector" has out/selector.txt Here
}
