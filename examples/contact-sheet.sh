#!/bin/sh
# Writes a web page that shows every picture and every failure of a run.
#
#   fc-clone --urls urls.txt | fc-cdp-shot -d out --thumbnail 320 >results.jsonl
#   contact-sheet.sh results.jsonl >index.html
#
# Put the page in the folder where fc-cdp-shot ran: it links to the files as the results name them.
set -eu
[ $# = 1 ] || { echo "usage: $0 RESULTS >index.html" >&2; exit 2; }

# Titles, URLs and messages come from strangers. @html escapes all that is put into its strings.
jq -rnR '
def link: split("/") | map(@uri) | join("/");
def picture:
	(.shot.files | .jpeg // .png // .webp // .thumbnail) as $full |
	if .error then @html "<p class=failed>\(.error.code): \(.error.message)</p>"
	elif $full then @html "<a href=\"\($full | link)\"><img loading=lazy alt=\"\" src=\"\(.shot.files.thumbnail // $full | link)\"></a>"
	else "<p>No picture</p>" end;
def notes: [.shot.status // empty, (select(.shot.partial) | "partial"), (select(.shot.cut) | "cut"),
	(select(.shot.unsettled) | "unsettled"), .shot.warnings[]?[:200]] | map(tostring) | join(", ");

[inputs | fromjson?] | "<!doctype html>
<meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content=\"script-src \u0027none\u0027\">
<title>\(length) pages, \(map(select(.error)) | length) failed</title>
<style>
body { display: flex; flex-wrap: wrap; gap: 16px; margin: 16px; font: 13px sans-serif }
figure { width: 320px; margin: 0; overflow-wrap: anywhere }
img, p { display: block; box-sizing: border-box; width: 320px; height: 200px; margin: 0 0 4px;
  border: 1px solid #bbb; object-fit: cover; object-position: top }
p { padding: 12px; overflow: auto }
.failed { background: #fdd }
</style>",
(sort_by(.seq)[] | "<figure>" + picture +
	@html "<figcaption><b><bdi>\(.shot.title // "")</bdi></b> \(notes)<br>\((.url // .input // "")[:200])</figcaption></figure>")
' "$1"
