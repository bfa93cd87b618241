# shellcheck shell=sh disable=SC2154
# Text, Markdown, saved HTML and PDF, and what the browser says of itself. A test runs
# reading_requests through `fc-cdp-shot -d out >results.jsonl`, then check_reading. $foreign is the
# host and port of another site.

reading_requests() {
	request composed "$site/reading/composed.html?$foreign" '"format":"text,links,html,markdown,png"'
	request article "$site/reading/article.html" '"format":"markdown,links,text,html","main":true'
	request within "$site/reading/article.html" '"format":"markdown,text,html,links","within":"#amounts"'
	request outside "$site/reading/article.html" '"format":"text","within":"#none"'
	request turned "$site/reading/printed.html" \
		'"format":"pdf","paper":"a5","landscape":true,"margin":"1in 2in","pdf_header":"Head","pdf_footer":"<span class=pageNumber></span> of <span class=totalPages></span>"'
	request screen "$site/reading/printed.html" '"format":"pdf","paper":"4x6in","media":"screen"'
	request ruled "$site/html?<style>@page{size:3in 5in;margin:0}body{margin:0}</style>Ruled" \
		'"format":"pdf","landscape":true,"margin":"1in"'
	request app "$site/regions/main-scrolls.html" '"format":"pdf","paper":"400x300px","margin":"0"'
	request styled "$site/reading/printed.html" \
		'"format":"png,webp,jpeg,text","media":"print","transparent":true,"style":"p { background: #00f; height: 40px }"'
	request workers "$site/workers.html" '"format":"none","user_agent":"Tester/2","locale":"de-DE","eval":"answers"'
	request stream "$site/streams.html" '"format":"none","wait":"idle"'
	request poll "$site/streams.html?poll" '"format":"none","wait":"idle"'
	request certificate https://127.0.0.1:8444/ '"insecure":true'
	request plain https://127.0.0.1:8000/
}

composed_text() {
	is "$(grep . out/composed.txt | tr '\n' '|')" "Before|Shadow slotted link|Near frame|Far frame|After typed last once|"
	is "$(xargs <out/composed.links)" "$site/shadow $site/near http://$foreign/far $site/reading/last"
	has out/composed.md "Far [frame](http://$foreign/far)"
}

# saved_html COMMAND...: the command is a fc-cdp-shot for one request on its standard input.
saved_html() {
	serve_folder 8009 out
	request saved http://127.0.0.1:8009/composed.html | "$@" -d out -f png
	is "$(runs out/composed.png 1x40+20+0)" "FF0000:20 00FF00:20"
	is "$(compare -metric AE out/composed.png out/saved.png null: 2>&1)" 0
}

main_content() {
	diff "$hard/reading/article.md" out/article.md
	is "$(cat out/article.links)" "$site/reading/salt%20(fine).html"
	for file in out/article.txt out/article.html; do
		has $file 'To taste'
		for word in About Menu cookies Terms; do
			lacks $file $word
		done
	done
}

one_element() {
	is "$(cat out/within.md)" "$(grep '^|' "$hard/reading/article.md")"
	is "$(tr '\t\n' ',;' <out/within.txt)" "What,Grams;a | b,500;To taste;"
	has out/within.html '<body><table id="amounts">'
	[ ! -s out/within.links ]
	fails_with outside selector
}

# Prints the pages and their size, in whole points.
paper_of() {
	pdfinfo "$1" | awk '/^Pages:/ { pages = $2 } /^Page size:/ { printf "%d %.0fx%.0f", pages, $3, $5 }'
}

# left_of FILE WORD, in whole points
left_of() {
	pdftotext -bbox "$1" - | awk -F'"' -v word=">$2<" 'index($0, word) { printf "%.0f", $2; exit }'
}

papers() {
	is "$(paper_of out/turned.pdf) $(left_of out/turned.pdf On)" "2 595x420 144"
	is "$(pdftotext -layout out/turned.pdf - | tr -d '\f' | xargs)" "Head On paper 1 of 2 Head Overleaf 2 of 2"
	is "$(paper_of out/screen.pdf) $(pdftotext -l 1 out/screen.pdf - | head -n 1)" "2 288x432 On screen"
	is "$(paper_of out/ruled.pdf) $(left_of out/ruled.pdf Ruled)" "1 842x595 72"
	is "$(paper_of out/app.pdf)" "3 300x225"
}

clear_and_styled() {
	is "$(head -n 1 out/styled.txt)" "On paper"
	for file in out/styled.png out/styled.webp; do
		is "$(convert $file -format '%[fx:p{600,20}.a] %[fx:p{600,400}.a]' info:) $(colour_at $file 600 20)" "1 0 0000FF"
	done
	is "$(colour_at out/styled.jpg 600 400)" FFFFFF
}

workers_agree() {
	gives workers '.shot.eval == ["Tester/2 de-DE 0,5", "Tester/2 de-DE 0,5", "Tester/2 de-DE 0,5"]'
	holds requests.jsonl 'map(select(.path | test("^/(any/)?worker"))) | length >= 7 and
		all(."user-agent" == "Tester/2" and (."accept-language" | startswith("de-DE")))'
}

idles() {
	gives stream '.shot | .title == "Fetched" and .warnings == null'
	gives poll '.shot | .title == "Fetched" and (.warnings[0] | contains("/silent for a long poll"))'
}

names_tls_faults() {
	gives certificate '.error | .code == "tls" and (.message | contains("client certificate"))'
	gives plain '.error | .code == "tls" and (.message | contains("write http://"))'
}

# check_reading COMMAND...: as for saved_html.
check_reading() {
	check "text and links reach into shadow roots and frames" composed_text
	check "saved HTML, opened again, looks like the page" saved_html "$@"
	check "Markdown of the main content" main_content
	check "--within limits four formats to an element" one_element
	check "papers, margins, headers and footers" papers
	check "--transparent, --style and --media" clear_and_styled
	check "workers of every kind have the page's agent and language" workers_agree
	check "--wait idle is not held up by a stream or a long poll" idles
	check "a demand for a client certificate, and TLS to a plain port" names_tls_faults
}
