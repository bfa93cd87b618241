#!/bin/sh
# Saves every page of a site as Markdown and as a picture, in FOLDER/pages. The site's styles,
# scripts and pictures are fetched once, and kept in FOLDER/cache.
#
#   PATH=/usr/local/bin:/usr/bin:/bin
#   17 3 * * 0 crawl.sh https://example.com/docs/ site --scope https://example.com/docs/ --depth 3
#
# URL may be a sitemap's. The options are fc-netslot's. FOLDER/results.jsonl says which file is which
# page, and is all that a crawl needs to go on after it has been killed. Each run tries again what
# had failed. To crawl afresh, use a new FOLDER. It exits with 1 if, in the end, a page could not be had.
set -eu
[ $# -ge 2 ] || { echo "usage: $0 URL FOLDER [FC-NETSLOT-OPTION...]" >&2; exit 2; }
url=$1
mkdir -p "$2"
cd "$2"
shift 2
exec 9>lock
flock -n 9 || { echo "$0: an earlier run is still going" >&2; exit 1; }
touch results.jsonl

# The cause of a failure may have been mended since, so forget it, unless it was the site's own
# answer, or the site asked for a wait that is not over.
jq -rR '. as $line | fromjson? | (.shot // .error.evidence) as $page | select(
	if $page.status == 429 or $page.status >= 500 then ($page.time | fromdate) + 1 + ($page.retry_after // 0) > now
	else .error.code | IN(null, "http", "download", "no_content") end) | $line' results.jsonl >results.new
mv results.new results.jsonl

# Each round takes one step further from the start, until one adds nothing.
before=
while [ "$before" != "$(wc -c <results.jsonl)" ]; do
	before=$(wc -c <results.jsonl) status=0
	# shellcheck disable=SC2094
	fc-netslot --follow results.jsonl "$@" "$url" | fc-clone --per-host 2 |
		fc-cdp-shot -d pages --format markdown,jpeg,links --main --fail --cache cache >>results.jsonl || status=$?
done
[ "$status" = 0 ] || exit "$status"

# Links to downloads are no failure. For the rest, each URL's last attempt counts.
jq -enR '[inputs | fromjson?] | INDEX(.url) | all(.error.code | . == null or . == "download")' \
	results.jsonl >/dev/null
