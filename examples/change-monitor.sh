#!/bin/sh
# Prints how the text of each page in a list has changed since the last run. Cron mails it.
#
#   PATH=/usr/local/bin:/usr/bin:/bin
#   0 * * * * FIELDS=fields.json change-monitor.sh urls.txt state
#
# FOLDER keeps each page's last good text and picture: a page that fails is reported, and is not
# taken for a change. As with diff, the status is 0 for no change, 1 for changes, 2 for trouble.
#
# FIELDS=FILE     compares only these, as in {"price": "#total", "stock": ".stock"}
# LOGIN=URL       logs in there first, by STEPS=FILE, whose secret "password" is in PASSWORD=FILE
# EXPECT=PATTERN  fails a page that lands elsewhere, as on the login page
# ALLOW=ADDR:PORT opens one private destination
set -eu
[ $# = 2 ] || { echo "usage: $0 URL-LIST FOLDER" >&2; exit 2; }
urls=$1 folder=$2 context=3 status=

# A command that fails, as on a full disk, often exits with 1 too.
trap '[ -n "$status" ] || exit 2' EXIT
mkdir -p "$folder/last" "$folder/changes"
exec 9>"$folder/lock"
flock -n 9 || { echo "$0: an earlier run is still going" >&2; exit 2; }

clone() {
	fc-netslot ${ALLOW:+--allow "$ALLOW"} "$@" | fc-clone --per-host 2
}

set -- -d "$folder/new" --format jpeg,text --fail ${EXPECT:+--expect-url "$EXPECT"}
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
outcome=0
clone --urls "$urls" | fc-cdp-shot "$@" >"$folder/results.jsonl" || outcome=2
cd "$folder"

# A URL that is listed twice is captured under a second, longer name too.
jq -rs 'map(select(.error | not)) | group_by(.url)[] | min_by(.shot.files.text | length) |
	"\(.shot.files.text | sub(".*/"; "") | rtrimstr(".txt")) \(.url)"' results.jsonl >captured
while read -r name url; do
	[ -z "${FIELDS-}" ] || jq -nr --arg url "$url" 'first(inputs | select(.url == $url).shot.eval // empty)' \
		results.jsonl >"new/$name.txt"
	: >difference
	[ ! -f "last/$name.txt" ] || diff -aU "$context" --label "$url (before)" --label "$url (now)" \
		"last/$name.txt" "new/$name.txt" >difference || [ $? = 1 ]
	if [ -s difference ]; then
		kept=changes/$(date +%FT%H%M%S)-$name
		cp "last/$name.jpg" "$kept.before.jpg"
		cp "new/$name.jpg" "$kept.after.jpg"
		printf 'Pictures: %s\n' "$folder/$kept.before.jpg and .after.jpg"
		# The text is a stranger's: no control character of it reaches a terminal.
		LC_ALL=C sed 's/[\x00-\x08\x0b-\x1f\x7f]/?/g; s/\xc2[\x80-\x9f]/?/g' difference
		[ "$outcome" = 2 ] || outcome=1
	fi
	mv "new/$name.txt" "new/$name.jpg" last
done <captured
status=$outcome
exit "$status"
