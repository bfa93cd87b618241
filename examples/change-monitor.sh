#!/bin/sh
# Prints how each page in a list has changed since the last run, in its text and in how it looks on a
# desktop and a phone. Cron mails it. The pictures are in one HTML file, which needs no other.
#
#   PATH=/usr/local/bin:/usr/bin:/bin
#   0 * * * * MASK=.clock change-monitor.sh urls.txt state --hide-notices
#
# FOLDER keeps each page's last good text and pictures: a page that fails is reported, and is not
# taken for a change. As with diff, the status is 0 for no change, 1 for changes, 2 for trouble.
# Options are fc-cdp-shot's, such as --threshold or --wait.
#
# MASK=CSS        ignores these elements, in the pictures and in the text
# FIELDS=FILE     compares only these, as in {"price": "#total", "stock": ".stock"}
# PHONE=no        does without the phone
# LOGIN=URL       logs in there first, by STEPS=FILE, whose secret "password" is in PASSWORD=FILE
# EXPECT=PATTERN  fails a page that lands elsewhere, as on the login page
# ALLOW=ADDR:PORT opens one private destination
set -eu
[ $# -ge 2 ] || { echo "usage: $0 URL-LIST FOLDER [OPTION...]" >&2; exit 2; }
urls=$1 folder=$2 context=3 status=
shift 2

# A command that fails, as on a full disk, often exits with 1 too.
trap '[ -n "$status" ] || exit 2' EXIT
mkdir -p "$folder/last/desktop" "$folder/last/phone" "$folder/changes"
exec 9>"$folder/lock"
flock -n 9 || { echo "$0: an earlier run is still going" >&2; exit 2; }
rm -rf "$folder/new/desktop" "$folder/new/phone"
cat -- "$urls" >"$folder/list"

clone() {
	fc-netslot ${ALLOW:+--allow "$ALLOW"} "$@" | fc-clone --per-host 2
}

set -- --full-page --fail ${EXPECT:+--expect-url "$EXPECT"} "$@"
style='' previous=''
for word; do
	case $previous:$word in --style:*) style=$word ;; *:--style=*) style=${word#*=} ;; esac
	previous=$word
done
# What is hidden is not in the text, and is still painted over.
[ -z "${MASK-}" ] || set -- "$@" --mask "$MASK" --style ":is($MASK), :is($MASK) * { visibility: hidden !important } $style"
if [ -n "${FIELDS-}" ]; then
	fields=$(jq -ce objects "$FIELDS") || { echo "$0: $FIELDS is not a JSON object" >&2; exit 2; }
	context=0
	set -- "$@" --eval "Object.entries($fields).map(([name, css]) =>
		name + ': ' + (document.querySelector(css)?.innerText.trim() ?? '(missing)')).join('\n')"
fi
if [ -n "${LOGIN-}" ]; then
	clone "$LOGIN" | fc-cdp-shot -f none --steps "$STEPS" --secret "password=$PASSWORD" \
		--save-state "$folder/session.json" >"$folder/login.jsonl" || exit 2
	set -- "$@" --cookies "$folder/session.json"
fi

# capture VIEW RESULTS OPTION...: adds to $warnings.
capture() {
	view=$1 results=$folder/$2
	shift 2
	warnings=$(
		printf '%s\n' "$warnings"
		clone --urls "$folder/list" |
			fc-cdp-shot -d "$folder/new/$view" --compare "$folder/last/$view" "$@" 2>&1 >"$results"
	) || outcome=2
}

outcome=0 warnings=
: >"$folder/phone.jsonl"
capture desktop results.jsonl --format jpeg,text "$@"
[ "${PHONE-}" = no ] || capture phone phone.jsonl --mobile --scale 1 "$@"
cd "$folder"

# A warning that the last run gave too, as of a block list's unused rules, is not worth a mail.
[ "$outcome" = 0 ] && [ -f warned ] && known=warned || known=/dev/null
printf '%s\n' "$warnings" | LC_ALL=C grep -avxF -e '' -f "$known" | LC_ALL=C sort -u >&2
printf '%s\n' "$warnings" >warned

html() {
	jq -Rr @html
}

# figure CAPTION TYPE FILE
figure() {
	printf '<figure><figcaption>%s</figcaption><img alt="%s" src="data:image/%s;base64,' "$1" "$1" "$2"
	base64 -w0 "$3"
	echo '"></figure>'
}

# pictures VIEW: adds to $summary, and prints its part of the page. A small change is shown close up.
pictures() {
	jq -r --arg file "/$1/$name.diff.png" '.shot.compared | select(.file // "" | endswith($file)) |
		(.box | "\(.x + .width / 2 | floor) \([.y - 60, 0] | max) \(.height + 120) \(.width < 360 and .height < 600) ") +
		if .resized then "went from \(.resized.from | join("x")) to \(.resized.to | join("x"))"
		else "changed by \(.percent)%" end' results.jsonl phone.jsonl >measures
	read -r x y height is_small how <measures
	summary="$summary${summary:+, }the $1 picture $how"
	[ "$is_small" = true ] && close_up=checked || close_up=
	echo "<section style='--x: ${x}px; --y: ${y}px; --height: ${height}px'><h3>The $1 picture $how</h3>"
	echo "<label><input type=checkbox $close_up> Close up</label><div>"
	figure Before jpeg "last/$1/$name.jpg"
	figure After jpeg "new/$1/$name.jpg"
	figure Difference png "new/$1/$name.diff.png"
	echo '</div></section>'
}

# A URL that is listed twice is captured under a second, longer name too.
jq -rs 'map(select(.error | not) | {url, name: (.shot.files.jpeg | sub(".*/"; "") | rtrimstr(".jpg"))}) |
	group_by(.url)[] | min_by(.name | length) | "\(.name) \(.url)"' results.jsonl phone.jsonl >captured
report=changes/$(date +%FT%H%M%S).html
: >sections
: >said
while read -r name url; do
	text=new/desktop/$name.txt summary=
	: >difference
	if [ -f "$text" ]; then
		[ -z "${FIELDS-}" ] || jq -nr --arg url "$url" 'first(inputs | select(.url == $url).shot.eval // empty)' \
			results.jsonl >"$text"
		[ ! -f "last/$name.txt" ] || diff -aU "$context" --label "$url (before)" --label "$url (now)" \
			"last/$name.txt" "$text" >difference || [ $? = 1 ]
	fi
	[ -s difference ] || [ -z "${FIELDS-}" ] || continue
	for view in desktop phone; do
		[ ! -f "new/$view/$name.diff.png" ] || pictures $view
	done >section
	[ -s difference ] || [ -s section ] || continue
	{
		printf '%s: %s; see %s\n' "$url" "${summary:-the text changed}" "$folder/$report"
		cat difference
	} >>said
	{
		printf '<h2>%s</h2><pre>' "$(printf %s "$url" | html)"
		tail -n +3 difference | html | sed 's|^-.*|<del>&</del>|; s|^+.*|<ins>&</ins>|'
		echo '</pre>'
		cat section
	} >>sections
done <captured

if [ -s said ]; then
	cat - sections >page <<-END
		<!DOCTYPE html><html lang=en><meta charset=utf-8><meta name=viewport content="width=device-width">
		<meta http-equiv=Content-Security-Policy content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
		<title>Changes of $(date '+%F %R')</title>
		<style>
		body { font: 16px system-ui, sans-serif; margin: 1.5em; overflow-wrap: anywhere }
		h2 { border-top: 1px solid #999; padding-top: 1em } h3 { display: inline-block; margin-right: 1em }
		pre { white-space: pre-wrap } del { background: #fdd } ins { background: #dfd } del, ins { text-decoration: none }
		section div { display: grid; grid-template-columns: repeat(auto-fit, minmax(300px, 1fr)); gap: 1em }
		figure { margin: 0 } img { max-width: 100%; outline: 1px solid #999 }
		section:has(:checked) img { width: 100%; height: var(--height); object-fit: none;
		  object-position: clamp(min(100%, 0%), 50cqw - var(--x), 0%) calc(-1 * var(--y)) }
		figure { container-type: inline-size }
		</style>
		<h1>Changes of $(date '+%F %R')</h1>
	END
	mv page "$report"
	# The text is a stranger's: no control character of it reaches a terminal.
	LC_ALL=C sed 's/[\x00-\x08\x0b-\x1f\x7f]/?/g; s/\xc2[\x80-\x9f]/?/g' said
	[ "$outcome" = 2 ] || outcome=1
fi

# Only now, so that a run which fails before this point loses no change.
while read -r name url; do
	[ ! -f "new/desktop/$name.txt" ] || mv "new/desktop/$name.txt" last
	for view in desktop phone; do
		[ ! -f "new/$view/$name.jpg" ] || mv "new/$view/$name.jpg" "last/$view"
	done
done <captured
status=$outcome
exit "$status"
