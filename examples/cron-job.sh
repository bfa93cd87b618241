#!/bin/sh
# Captures a list of URLs once a day, politely, into FOLDER/DATE/.
#
#   PATH=/usr/local/bin:/usr/bin:/bin
#   17 3 * * * cron-job.sh urls.txt shots
#
# Runs never overlap. One that was cut short is resumed by the next on the same day. What fails, runs
# out of time or answers with an HTTP error is tried once more in fresh clones, and again by each later
# run that day. The job is silent unless something is still not whole.
# ALLOW=ADDR:PORT opens one private destination.
set -eu
[ $# = 2 ] || { echo "usage: [ALLOW=ADDR:PORT] $0 URL-LIST FOLDER" >&2; exit 2; }
urls=$1
today=$2/$(date +%F)
log=$today/attempts.jsonl
mkdir -p "$today"

exec 9>"$2/lock"
flock -n 9 || { echo "$0: an earlier run is still going" >&2; exit 1; }

# Works on every URL that has no good line in the log yet.
capture() {
	# shellcheck disable=SC2094
	fc-netslot --urls "$urls" ${ALLOW:+--allow "$ALLOW"} |
		fc-clone --skip-done "$log" --per-host 2 --host-delay 1s |
		fc-cdp-shot -d "$today" --format jpeg,html --thumbnail 320 --best-effort --fail >>"$log"
}

status=0
capture 2>"$today/first-attempt.err" || :
capture || status=$?

# Each request's last attempt, in the order of the list.
jq -cnR '[inputs | fromjson?] | INDEX(.url // .line) | map(.) | sort_by(.seq)[]' "$log" >"$today/results.new"
mv "$today/results.new" "$today/results.jsonl"
jq -r 'select(.shot.partial) | "only part of this page loaded in time: \(.url | @json)"' "$today/results.jsonl" >"$today/partial"
cat "$today/partial" >&2
[ ! -s "$today/partial" ] || [ "$status" != 0 ] || status=1
exit "$status"
