# shellcheck shell=sh disable=SC2154
# That text, pictures and PDFs hold what a reader sees on pages that are built as real ones are. A
# test runs content_requests through `fc-cdp-shot -d out >results.jsonl`, then check_content. It
# also uses is_whole and the colours of regions.sh.

pages=$site/content small='"viewport":"400x300"'
rows=$(seq 0 59 | sed 's/^.\?[01]$/Ditto/; s/^[0-9]/Row &/' | xargs)

content_requests() {
	request rich "$pages/rich.html" '"format":"markdown,text"'
	request feed "$pages/feed.html" "$small"',"format":"text","scroll":true'
	request fades "$pages/fades.html" "$small"',"format":"png","scroll":true,"full_page":true'
	request placed "$pages/virtual.html?placed" "$small"',"format":"text,png,pdf","scroll":true,"full_page":true'
	request paper "$pages/paper.html" '"format":"pdf","paper":"600x400px","margin":"0"'
	request saved "$pages/saved.html" "$small"',"format":"html,mhtml"'
}

unflagged() {
	for name; do
		gives "$name" '.error == null and (.shot | .cut == null and .warnings == null)'
	done
}

rich_text() {
	unflagged rich
	diff "$hard/content/rich.md" out/rich.md
	diff "$hard/content/rich.txt" out/rich.txt
}

feeds() {
	unflagged feed
	is "$(xargs <out/feed.txt)" "$(seq -f 'Item %g' 20 | xargs)"
}

virtual_lists() {
	is_whole placed 400x2400 "$down" "$green:1200 $blue:1200"
	is "$(xargs <out/placed.txt)" "$rows"
	is "$(pdftotext -layout out/placed.pdf - | tr -d '\f' | xargs)" "$rows"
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

# check_content COMMAND...: as for opens_again.
check_content() {
	check "code, formulas, emphasis, lists, grids, fields and folded sections" rich_text
	check "--scroll follows a slow feed to its end" feeds
	check "what fades in is in the picture" \
		is_whole fades 400x1800 "$down" "$white:700 $green:200 $blue:200 $white:700"
	check "a virtual list gives all its rows to every format" virtual_lists
	check "a PDF has all of wide code and tables, and no bar hides any of it" printed_whole paper
	check "MHTML opens as its page" opens_again "file://$PWD/out/saved.mhtml" "$@"
}
