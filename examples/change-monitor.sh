#!/bin/sh
# Prints how the text of each page in a list has changed since the last run. Cron mails it.
#
#   0 * * * * change-monitor.sh urls.txt state
#
# FOLDER keeps each page's last good text and picture: a page that fails is reported, and is not
# taken for a change. As with diff, the status is 0 for no change, 1 for changes, 2 for trouble.
# ALLOW=ADDR:PORT opens one private destination.
set -eu
[ $# = 2 ] || { echo "usage: $0 URL-LIST FOLDER" >&2; exit 2; }
mkdir -p "$2"
exec <"$1"
cd "$2"
exec 9>lock
flock -n 9 || { echo "$0: an earlier run is still going" >&2; exit 2; }
mkdir -p last

status=0
fc-netslot --urls - ${ALLOW:+--allow "$ALLOW"} | fc-clone --per-host 2 |
	fc-cdp-shot -d new --format jpeg,text --fail >results.jsonl || status=2

jq -r 'select(.error | not) | "\(.shot.files.text | ltrimstr("new/") | rtrimstr(".txt")) \(.url)"' \
	results.jsonl | sort -u >captured
while read -r name url; do
	if [ -f "last/$name.txt" ] && ! cmp -s "last/$name.txt" "new/$name.txt"; then
		# The text is a stranger's: no control character of it reaches a terminal.
		diff -au --label "$url (before)" --label "$url (now)" "last/$name.txt" "new/$name.txt" |
			jq -rR 'gsub("[\\x00-\\x08\\x0b-\\x1f\\x7f-\u009f]"; "?")'
		[ "$status" = 2 ] || status=1
	fi
	mv "new/$name.txt" "new/$name.jpg" last
done <captured
exit "$status"
