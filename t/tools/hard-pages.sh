# shellcheck shell=sh disable=SC2154
# Pages that break other tools, and the right result for each, whatever the browser runs in.
# A test runs hard_requests through `fc-cdp-shot -d out >results.jsonl`, then check_hard_pages.

# hard_requests SECONDS: the time to allow for those that never finish.
hard_requests() {
	request dialogs "$site/dialogs.html"
	request attachment "$site/attachment"
	request during "$site/leaves-during-load.html"
	request after "$site/leaves-after-load.html"
	request aborted "$site/aborts.html?to=/status/204"
	request headless "$site/aborts-in-head.html"
	request tall "$site/tall.html" '"full_page":true,"viewport":"400x800"'
	request surrogate "$site/surrogate.html" '"format":"jpeg,text"'
	request glyphs "$site/glyphs.html" '"format":"png"'
	request lazy "$site/lazy.html" '"full_page":true,"viewport":"400x800"'
	request stalled "$site/stalled.html" "\"timeout\":$1"
	request partial "$site/stalled.html" "\"timeout\":$1,\"best_effort\":true"
	request 204 "$site/status/204"
	request 404 "$site/status/404"
	request 500 "$site/status/500"
	request 401 "$site/private"
	request auth "$site/private" '"auth":"ann:s3cret:é"'
	request tls "$secure/landing.html"
	request dns "http://unknown.invalid/"
	request connect "http://127.0.0.1:8009/"
}

# bands FILE COUNT: the picture is that many bands of tall.html, each once and in order.
bands() {
	djpeg -pnm "$1" | python3 -I "$top/t/tools/bands.py" >bands.txt
	seq 0 $(($2 - 1)) | diff - bands.txt
}

lands() {
	shows "$1" Landing 0000FF
	gives "$1" '.shot | (.url | endswith("/landing.html")) and .status == 200 and
		(.redirects | length == 1 and (.[0].url | contains("/leaves-")))'
}

survives() {
	shows "$1" Survivor 00FF00
	gives "$1" '.shot | (.url | contains("/aborts")) and .status == 200 and .redirects == []'
}

is_tall() {
	gives tall '.error == null and .shot.cut == null'
	bands out/tall.jpg 300
}

mends_surrogate() {
	gives surrogate '.shot | .title == "a\ufffdb" and .console_errors == ["c\ufffdd\u0000e"]'
	is "$(cat out/surrogate.txt)" "$(printf 'a\357\277\275b')"
	iconv -f UTF-8 -t UTF-8 results.jsonl >/dev/null
}

has_glyphs() {
	gives glyphs '.shot.title == "中文 العربية 😀"'
	convert out/glyphs.png -crop 1200x200+0+0 +repage -crop 200x200 -format '%#\n' info: >cells.txt
	is "$(sort -u cells.txt | wc -l)" 6
	is "$(colour_at out/glyphs.png 1060 110)" FF0000
}

has_lazy_image() {
	is "$(colour_at out/lazy.jpg 100 8800)" 00FF00
}

times_out() {
	fails_with stalled timeout
	gives stalled '.error.stage == "navigate" and (.error.message | contains("/never"))'
	shows partial Stalled 00FF00
	gives partial '.shot.partial'
}

has_status() {
	gives "$1" ".error == null and .shot.status == $1 and (.shot.url | startswith(\"$site/\"))"
	is "$(size_of "out/$1.jpg")" 1280x800
}

logs_in() {
	has_status 401
	gives auth '.shot.status == 200 and .shot.title == "Private"'
	lacks results.jsonl s3cret
}

adds_up() {
	holds results.jsonl 'map(.timing | (del(.total_ms) | add) - .total_ms | fabs) | max < 0.2'
}

check_hard_pages() {
	check "dialogs are dismissed" shows dialogs "Dialogs: false null" 00FF00
	check "an attachment is error download" fails_with attachment download
	check "a script that leaves during load is followed" lands during
	check "a script that leaves just after load is followed" lands after
	check "a page survives an aborted navigation" survives aborted
	check "even one from before its body" survives headless
	check "30,000 pixels: every band once, in order" is_tall
	check "a lone surrogate becomes U+FFFD" mends_surrogate
	check "Chinese, Arabic and emoji have glyphs" has_glyphs
	check "a lazy image far down is in the full page" has_lazy_image
	check "a stalled image is a timeout, or a flagged best effort" times_out
	check "204 is error no_content" fails_with 204 no_content
	check "an empty 404 is captured with its status" has_status 404
	check "an empty 500 is captured with its status" has_status 500
	check "401, and 200 with credentials" logs_in
	check "a bad certificate is error tls" fails_with tls tls
	check "an unknown host is error dns" fails_with dns dns
	check "a refused port is error connect" fails_with connect connect
	check "each line's stages add up to its total" adds_up
}
