# shellcheck shell=sh disable=SC2154
# That text, pictures and PDFs hold what a reader sees on pages that are built as real ones are. A
# test runs content_requests through `fc-cdp-shot -d out >results.jsonl`, then check_content. It
# also uses is_whole and the colours of regions.sh.

content_requests() {
	pages=$site/content small='"viewport":"400x300"'
	request story "$pages/story.html" '"format":"markdown,links","main":true'
	for name in thread shop manual; do
		request $name "$pages/$name.html" '"format":"text","main":true'
	done
	request rich "$pages/rich.html" '"format":"markdown,text"'
	request closed "$site/html?<p id=p></p><script>p.attachShadow({mode:'closed'}).append('Shut')</script>" '"format":"text"'
	request feed "$pages/feed.html" "$small"',"format":"text","scroll":true'
	request endless "$pages/feed.html?endless" "$small"',"format":"text","scroll":true,"max_height":1500'
	request fades "$pages/fades.html" "$small"',"format":"png","scroll":true,"full_page":true'
	request placed "$pages/virtual.html?placed" "$small"',"format":"text,png,pdf","scroll":true,"full_page":true'
	request spaced "$pages/virtual.html?spaced" "$small"',"format":"markdown","scroll":true'
	request unscrolled "$pages/virtual.html?placed" "$small"',"format":"text"'
	request stray "$pages/stray.html" "$small"',"format":"png","full_page":true'
	request panels "$pages/panels.html" '"format":"pdf"'
	request paper "$pages/paper.html" '"format":"pdf","paper":"600x400px","margin":"0"'
	request saved "$pages/saved.html" "$small"',"format":"html,mhtml"'
}

unflagged() {
	for name; do
		gives "$name" '.error == null and (.shot | .cut == null and .warnings == null)'
	done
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

rich_text() {
	unflagged rich
	diff "$hard/content/rich.md" out/rich.md
	diff "$hard/content/rich.txt" out/rich.txt
}

feeds() {
	unflagged feed
	is "$(xargs <out/feed.txt)" "$(seq -f 'Item %g' 20 | xargs)"
	gives endless '.shot | .cut and (.warnings[0] | endswith("after 1500 pixels; raise --max-height"))'
}

virtual_lists() {
	rows=$(seq 0 59 | sed 's/^.\?[01]$/Ditto/; s/^[0-9]/Row &/' | xargs)
	is_whole placed 400x2400 "$down" "$green:1200 $blue:1200"
	is "$(xargs <out/placed.txt)" "$rows"
	is "$(pdftotext -layout out/placed.pdf - | tr -d '\f' | xargs)" "$rows"
	is "$(xargs <out/spaced.md)" "$rows"
	unflagged spaced
	gives unscrolled '.shot | .cut and (.warnings[0] | endswith("--scroll gathers them"))'
}

printed_panels() {
	unflagged panels
	is "$(pdftotext -layout out/panels.pdf - | tr -d '\f' | xargs)" "Toolbar Files $(seq -f 'Entry%g' 0 79 | xargs)"
}

# printed_whole NAME, of paper.html
printed_whole() {
	unflagged "$1"
	pdftotext "out/$1.pdf" "$1.txt"
	for word in CodeEnd TableEnd BoxEnd Masthead Notice; do
		is "$word $(grep -c $word "$1.txt")" "$word 1"
	done
	is "$(grep -c Draft "$1.txt")" "$(pdfinfo "out/$1.pdf" | sed -n 's/^Pages: *//p')"
	pdftoppm -r 96 -png "out/$1.pdf" "$1"
	convert "$1"-*.png -append "$1.png"
	is "$(runs "$1.png" 1x99999+30+0 | grep -o "$green:[12][0-9]" | wc -l)" 10
}

# opens_again FILE COMMAND...: the command is a fc-cdp-shot for one request on its standard input.
opens_again() {
	url=$1
	shift
	request again "$url" '"viewport":"400x300","format":"png,markdown"' | "$@" -d out >again.jsonl
	is "$(runs out/again.png 1x240+90+0)" "$red:40 $green:40 $blue:40 $yellow:40 $green:40 $black:40"
	for text in Framed Shadowed 'Écluse, url(../green.svg?sheet)' "![Green]($site/green.svg?a&b)"; do
		has out/again.md "$text"
	done
}

saved_blobs() {
	serve_folder 8009 out
	opens_again http://127.0.0.1:8009/saved.html "$@"
}

# check_content COMMAND...: as for opens_again.
check_content() {
	check "--main finds a story that its markup hides, and nothing else" story_alone
	check "and keeps all of a thread, a shop and a manual" others_whole
	check "code, formulas, emphasis, lists, grids, fields and folded sections" rich_text
	check "an empty text from a page that has some is flagged" \
		gives closed '.shot.warnings[0] | startswith("the text is empty")'
	check "--scroll follows a slow feed to its end, or to its limit" feeds
	check "what fades in is in the picture" \
		is_whole fades 400x1800 "$down" "$white:700 $green:200 $blue:200 $white:700"
	check "a virtual list gives all its rows to every format, or says that it did not" virtual_lists
	check "a link far out of sight does not widen a page written from the right" \
		is_whole stray 600x300 "$across" "$green:300 $red:300"
	check "a PDF has the whole of a panel" printed_panels
	check "and of wide code and tables, and no bar hides any of it" printed_whole paper
	check "saved HTML keeps the pictures that were blobs" saved_blobs "$@"
	check "MHTML opens as its page" opens_again "file://$PWD/out/saved.mhtml" "$@"
}
