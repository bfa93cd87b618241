#!/bin/sh
# The main content, rich text, scrolling, printing and saved pages, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/regions.sh
. "$top/t/tools/regions.sh"
# shellcheck source=t/tools/content.sh
. "$top/t/tools/content.sh"

start_sites
start_browser

run_all() {
	paper='"format":"pdf","paper":"600x400px","margin":"0"'
	{
		content_requests
		request screen "$site/content/paper.html" "$paper"',"media":"screen"'
		request sandboxed "$site/sandboxed/content/paper.html" "$paper"
		request too-wide "$site/html?<table width=9000><td>Wide</table>" '"format":"pdf"'
		request framed "$site/html?<iframe src=/content/panels.html style='width:100%25;height:95vh'></iframe>" '"format":"pdf"'
		request veiled "$site/html?<body style=visibility:hidden>Veiled" '"format":"markdown"'
		request blank "$site/any" '"format":"text"'
	} | shot -j 3 -d out >results.jsonl 2>messages.txt
}

other_printings() {
	printed_whole screen
	printed_whole sandboxed
	is "$(pdftotext out/framed.pdf - | grep -o 'Entry[0-9]*' | sort -u | wc -l)" 80
	gives too-wide '.shot | .cut and (.warnings[0] | endswith("too wide for the paper"))'
}

empty_texts() {
	gives veiled '.shot.warnings[0] | startswith("the text is empty")'
	unflagged blank
}

typed_secret() {
	echo 'correct-horse-battery' >word.txt
	echo '[{"fill":"#boat", "secret":"word"}]' >steps.json
	shot --steps steps.json --secret word=word.txt -f text,markdown -o typed.txt "$site/content/rich.html" >typed.jsonl
	has typed.txt 'Boat [secret]'
	exits 1 grep horse typed.txt typed.md
}

damaged_mhtml() {
	head -c 900 out/saved.mhtml >short.mhtml
	exits 1 shot -f text ./short.mhtml >short.jsonl 2>err
	has err 'short.mhtml: it ends before its last part does'
}

check "the requests run" run_all
check_content shot
check "printing with the screen's styles, without scripts, of a frame, and of what cannot fit" other_printings
check "hidden text is flagged, and a blank page is not" empty_texts
check "a secret that a step typed into a field is in no text" typed_secret
check "an MHTML file that was cut short is refused" damaged_mhtml
done_testing
