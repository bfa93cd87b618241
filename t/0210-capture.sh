#!/bin/sh
# Formats, framing, waits, scripts and results, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/captures.sh
. "$top/t/tools/captures.sh"

start_sites
start_browser

run_all() {
	{
		capture_requests
		request scaled "$site/shop.html" '"viewport":"400x300","scale":1.5,"quality":10'
		request joined "$site/tall.html?50" \
			'"viewport":"400x300","scale":2,"full_page":true,"format":"png"'
		request webp "$site/tall.html?170" '"viewport":"100x100","full_page":true,"format":"webp"'
		request clip "$site/tall.html?20" '"clip":"0,1500,50,200"'
		request absent "$site/shop.html" '"selector":"#\u0027]);none"'
		request unmatched "$site/shop.html" '"selector":"#none"'
		request legacy "$site/legacy" '"format":"html"'
		request dom "$site/stalled.html" '"wait":"dom","format":"none"'
		request idle "$site/late.html" '"wait":"idle","format":"none"'
		request expr "$site/late.html" '"wait_expr":"late.textContent // throws at first","format":"none"'
		request delay "$site/landing.html" '"delay":"300ms","format":"none"'
		request click "$site/shop.html" '"script_after":"document.links[0].click()","eval":"await document.title"'
		request throws "$site/landing.html" '"eval":"nothing.here"'
		request faulty "$site/redirect?/faulty.html"
		request fail "$site/status/503?Sorry" '"fail":true'
		request zone "$site/landing.html" '"timezone":"Mars/Olympus"'
		request data 'data:text/html,<title>Inline</title>'
		request blank about:blank
	} | exits 1 shot -j 4 -d out >results.jsonl
}

scales() {
	is "$(size_of out/scaled.jpg)" 600x450
	is "$(identify -format %Q out/scaled.jpg)" 10
	is "$(identify -format %Q out/all.jpg)" 80
}

joins_png() {
	convert out/joined.png -depth 8 ppm:- | python3 -I "$top/t/tools/bands.py" 200 >bands.txt
	seq 0 49 | diff - bands.txt
}

cuts_webp() {
	gives webp .shot.cut
	is "$(size_of out/webp.webp | cut -dx -f2)" 16383
	is "$(od -An -tu2 -j 27 -N 2 out/webp.webp | tr -d ' ')" 16382
}

clips() {
	is "$(djpeg -pnm out/clip.jpg | python3 -I "$top/t/tools/bands.py" | xargs)" "15 16"
}

refuses_selectors() {
	fails_with unmatched selector
	fails_with absent script
	gives absent '.error.message | contains("not a valid selector")'
}

recodes() {
	has out/legacy.html '<meta charset="utf-8">'
	has out/legacy.html 日本語
	lacks out/legacy.html shift_jis
}

waits() {
	gives dom '.shot | .title == "Stalled" and .partial == null and .files == {}'
	gives idle '.shot.title == "Late"'
	gives expr '.shot.title == "Late"'
	gives delay '.timing.wait_ms >= 300'
}

clicks() {
	shows click Landing 0000FF
	gives click '.shot.eval == "Landing"'
}

reports_faults() {
	gives faulty '.shot | .url == "'"$site"'/faulty.html" and .title == "Faulty" and
		.redirects == [{url: "'"$site"'/redirect?/faulty.html", status: 302}] and
		.console_errors == ["broken 42", "TypeError: uncaught"] and
		(.failed_requests | map([.status, .error]) | sort) ==
			[[null, "net::ERR_CONNECTION_REFUSED"], [404, null]] and
		(.navigation | 0 < .response_ms and .response_ms < .dom_ms and .dom_ms <= .load_ms)'
}

fails_on_status() {
	fails_with fail http
	gives fail '.shot.status == 503'
	[ ! -e out/fail.jpg ]
}

names_files() {
	long=$(printf '%05000d' 0)
	printf '%s\n' "$site/any/a" "$other/any/a" "$site/any/A" "$site/any/a?b" "$site/any/$long" \
		"$site/any/..%2F..%2Fescape" >urls.txt
	shot -d deep/er --format text --urls urls.txt >named.jsonl
	is "$(jq -r .shot.files.text named.jsonl | sort)" "$(find deep -type f | sort)"
	is "$(find deep/er -maxdepth 1 -name '127.0.0.1-800?-any-*.txt' | wc -l)" 6
}

writes_one_file() {
	shot -o one.png --format png,text "$site/shop.html" >one.jsonl
	holds one.jsonl '.[0].shot.files == {png: "one.png", text: "one.txt"}'
	is "$(identify -format %m one.png)" PNG
	ln -s one.txt link.html
	shot -o link.html "$site/landing.html" >/dev/null
	[ -L link.html ]
	has one.txt '<title>Landing</title>'
}

writes_to_stdout() {
	printf '%s\n' "$site/landing.html" "$site/shop.html" | exits 1 shot -o - >piped 2>err
	has err '-o takes one request'
	is "$(colour_at jpeg:piped 9 9)" 0000FF
	is "$(tail -c 2 piped | od -An -tx1)" " ff d9"
}

reports_full_disk() {
	mkdir small
	mount -t tmpfs -o size=8k none small
	at_exit "umount $scratch/small"
	echo old >small/page.jpg
	exits 1 shot -o small/page.jpg "$site/glyphs.html" >full.jsonl
	holds full.jsonl '.[0].error | .stage == "write" and (.message | contains("No space"))'
	is "$(cat small/page.jpg) $(ls -A small)" "old page.jpg"
}

check "the requests run" run_all
check_captures
check "viewport, scale and quality" scales
check "a tall PNG is joined from tiles at scale 2" joins_png
check "a WebP is cut at its format's limit" cuts_webp
check "a clip is of the page, not the viewport" clips
check "a selector that is wrong or matches nothing" refuses_selectors
check "HTML is UTF-8, and says so" recodes
check "waits for the DOM, an idle network, an expression and a delay" waits
check "a script that follows a link" clicks
check "an exception in --eval" gives throws '.error | .code == "script" and (.message | contains("nothing is not defined"))'
check "redirects, console errors, failed requests and timing" reports_faults
check "--fail makes an HTTP error a failure" fails_on_status
check "an unknown time zone" gives zone '.error | .code == "usage" and (.message | contains("--timezone"))'
check "a data: URL" gives data '.shot.title == "Inline" and .shot.status == null'
check "about:blank" shows blank "" FFFFFF
check "like URLs get distinct names inside -d" names_files
check "-o names one file, and its siblings" writes_one_file
check "-o - makes one picture all of standard output" writes_to_stdout
check "a full disk leaves the old file whole" reports_full_disk
done_testing
