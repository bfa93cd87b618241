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
	frames="$site/html?<iframe src=//other.test:8001/content/virtual.html?placed height=250></iframe><p style=height:900px></p>"
	frames="$frames<iframe src=/content/feed.html loading=lazy height=250></iframe>"
	paper='"format":"pdf","paper":"600x400px","margin":"0"'
	{
		content_requests
		request story "$pages/story.html" '"format":"markdown,links","main":true'
		for name in thread shop manual; do
			request $name "$pages/$name.html" '"format":"text","main":true'
		done
		for name in cards introduced directory; do
			request $name "$pages/listing.html?$name" '"format":"text","main":true'
		done
		request closed "$site/html?<p id=p></p><script>p.attachShadow({mode:'closed'}).append('Shut')</script>" '"format":"text"'
		request endless "$pages/feed.html?endless" "$small"',"format":"text","scroll":true,"max_height":1500'
		request spaced "$pages/virtual.html?spaced" "$small"',"format":"markdown","scroll":true'
		request unscrolled "$pages/virtual.html?placed" "$small"',"format":"text"'
		request grid "$pages/grid.html" "$small"',"format":"text,pdf","scroll":true'
		request unswept "$pages/grid.html" "$small"',"format":"text"'
		request fixed "$pages/grid.html?fixed" "$small"',"format":"text","scroll":true'
		request shelf "$pages/shelf.html" "$small"',"format":"text","scroll":true'
		request frames "$frames" "$small"',"format":"text","scroll":true'
		request unentered "$frames" "$small"',"format":"text"'
		request stray "$pages/stray.html" "$small"',"format":"png","full_page":true'
		request panels "$pages/panels.html" '"format":"pdf"'
		request screen "$site/content/paper.html" "$paper"',"media":"screen"'
		request sandboxed "$site/sandboxed/content/paper.html" "$paper"
		request too-wide "$site/html?<table width=9000><td>Wide</table>" '"format":"pdf"'
		request framed "$site/html?<iframe src=/content/panels.html style='width:100%25;height:95vh'></iframe>" '"format":"pdf"'
		request veiled "$site/html?<body style=visibility:hidden>Veiled" '"format":"markdown"'
		request blank "$site/any" '"format":"text"'
	} | shot -j 3 -d out >results.jsonl 2>messages.txt
}

story_alone() {
	diff "$hard/content/story.md" out/story.md
	[ ! -s out/story.links ]
}

others_whole() {
	for word in ann 'dry dock' bob Afloat 'Cut the rings'; do has out/thread.txt "$word"; done
	for word in Windlasses 'Short throw' £32 'two sockets'; do has out/shop.txt "$word"; done
	for word in 'The jar' 'a hash' 'no longer read'; do has out/manual.txt "$word"; done
	exits 1 grep Boards out/thread.txt out/shop.txt out/manual.txt
}

listings_whole() {
	for name in cards introduced directory; do
		is "$name $(grep -c 'A walk along the towpath' out/$name.txt)" "$name 12"
		lacks out/$name.txt Boards
	done
}

printed_panels() {
	unflagged panels
	is "$(pdftotext -layout out/panels.pdf - | tr -d '\f' | xargs)" "Toolbar Files $(seq -f 'Entry%g' 0 79 | xargs)"
}

saved_blobs() {
	serve_folder 8009 out
	opens_again http://127.0.0.1:8009/saved.html "$@"
}

other_lists() {
	is "$(xargs <out/spaced.md)" "$rows"
	unflagged spaced
	gives unscrolled '.shot | .cut and (.warnings[0] | endswith("--scroll gathers them"))'
}

sideways() {
	unflagged grid shelf
	is "$(cat out/grid.txt)" "$(seq 0 30 | sed 's/.*/A&\tB&\tC&\tD&\tE&\tF&\tG&\tH&\tI&\tJ&\tK&\tL&/')"
	is "$(pdftotext out/grid.pdf - | grep -o '[A-L][0-9][0-9]*' | sort -u | wc -l)" 372
	is "$(xargs <out/shelf.txt)" "Noon $(seq -f 'Card %g' 6 | xargs)"
	gives unswept '.shot | .cut and any(.warnings[]; endswith("columns that are in sight; --scroll gathers them"))'
	gives fixed '.shot | .cut and (.warnings[0] | endswith("columns that are in sight, and not all could be gathered"))'
}

in_frames() {
	unflagged frames
	is "$(xargs <out/frames.txt)" "$rows $(seq -f 'Item %g' 20 | xargs)"
	gives unentered '.shot | .cut and (.warnings[0] | endswith("rows that are in sight; --scroll gathers them"))'
}

endless_feed() {
	gives endless '.shot | .cut and (.warnings[0] | endswith("after 1500 pixels; raise --max-height"))'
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

padded_mhtml() {
	sed 's/\r$/ \t\r/' out/saved.mhtml >padded.mhtml
	opens_again "file://$PWD/padded.mhtml" shot
}

damaged_mhtml() {
	head -c 900 out/saved.mhtml >short.mhtml
	exits 1 shot -f text ./short.mhtml >short.jsonl 2>err
	has err 'short.mhtml: it ends before its last part does'
}

check "the requests run" run_all
check_content shot
check "--main finds a story that its markup hides, and nothing else" story_alone
check "and keeps all of a thread, a shop and a manual" others_whole
check "and all of a listing: of headlines, under an introduction, or marked as navigation" listings_whole
check "an empty text from a page that has some is flagged" \
	gives closed '.shot.warnings[0] | startswith("the text is empty")'
check "a link far out of sight does not widen a page written from the right" \
	is_whole stray 600x300 "$across" "$green:300 $red:300"
check "a PDF has the whole of a panel" printed_panels
check "saved HTML keeps the pictures that were blobs" saved_blobs shot
check "a virtual list that is drawn late, and one that was not scrolled" other_lists
check "--scroll goes sideways and gathers a grid's columns, or says that it could not" sideways
check "--scroll goes through frames of any site" in_frames
check "an endless feed is cut at the limit, and says so" endless_feed
check "printing with the screen's styles, without scripts, of a frame, and of what cannot fit" other_printings
check "hidden text is flagged, and a blank page is not" empty_texts
check "a secret that a step typed into a field is in no text" typed_secret
check "MHTML opens with blanks at the ends of its lines" padded_mhtml
check "an MHTML file that was cut short is refused" damaged_mhtml
done_testing
