#!/bin/sh
# Opens each suspicious link of a list in a clone, and writes a report of what it did.
#
#   triage.sh links.txt FOLDER [FC-NETSLOT-OPTION...]
#
# Links may be written as hxxp://a[.]example/. The report on the Nth is FOLDER/N.html: one file, which
# loads nothing and has no links. Beside it are the HAR, the packets and the downloads, which are
# hostile. SHOT_OPTIONS adds options for fc-cdp-shot, such as --mobile.
set -eu
[ $# -ge 2 ] || { echo "usage: $0 LINKS FOLDER [FC-NETSLOT-OPTION...]" >&2; exit 2; }
links=$1 out=$2
shift 2
[ ! -s "$out/results.jsonl" ] || { echo "$0: $out has an earlier run's reports; name a new folder" >&2; exit 2; }
mkdir -p "$out"

status=0
# shellcheck disable=SC2086
fc-netslot --contacts --pcap --urls "$links" "$@" | fc-clone |
	fc-cdp-shot -d "$out" --format jpeg,har --insecure --downloads --evidence --wait idle --delay 2s \
		--best-effort ${SHOT_OPTIONS-} >"$out/results.jsonl" || status=$?

# All text but ours goes through `cell`, which shows hidden characters and escapes the rest. The time
# that jq takes grows with the square of a text's matches, so texts and tables are cut short.
# shellcheck disable=SC2016
report='
def replace(pattern; f): reduce ([scan(pattern)] | unique)[] as $found (.; split($found) | join($found | f));
def cell: tostring | if length > 500 then "\(.[:500])... (\(length) characters)" else . end |
	replace("[\\p{Cc}\\p{Cf}]"; @uri) | replace("(?i)https?://"; "hxxp" + (.[4:] | ascii_downcase)) | @html;
def row(tag): "<tr>" + (map("<\(tag)>\(. // "" | cell)</\(tag)>") | join("")) + "</tr>\n";
def table(title; head; rows): "<h2>\(title)</h2>\n" + ([rows] |
	if . == [] then "<p>None.</p>" else "<table>" + (head | row("th")) + (.[:1000] | map(row("td")) | join("")) + "</table>" end +
	if length > 1000 then "<p>And \(length - 1000) more.</p>" else "" end);
def yes: if . then "yes" else "NO" end;
(.shot // .error.evidence) as $page | "<!doctype html>
<meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content=\"default-src \u0027none\u0027; img-src data:; style-src \u0027unsafe-inline\u0027\">
<title>Link \(.seq | cell)</title>
<style>
body { max-width: 70em; margin: 1em auto; padding: 0 1em; font: 14px sans-serif; overflow-wrap: anywhere }
table { border-collapse: collapse } img { max-width: 100%; border: 1px solid #888 }
td, th { min-width: 4em; padding: 2px 8px; border: 1px solid #ccc; text-align: left; vertical-align: top }
</style>
<h1>\(.url // .input | cell)</h1>",
table("Outcome"; ["Time", "Title", "Notes"]; [$page.time, $page.title, ([.error.message // empty, ($page.warnings // [])[],
	(. + $page | to_entries[] | select(.value == true and (.key | test("cut$|^partial$"))).key)] | join("; "))]),
(select($picture != "") | "<p><img alt=\"The page\" src=\"data:image/jpeg;base64,\($picture)\">"),
table("Contacts, as seen from outside the clone"; ["Names", "Address", "Port", "Protocol", "Allowed"]; .contacts[]? |
	[(.names | join(" ")), (.address // (select(.resolved == false) | "did not resolve") // null), .port, .protocol, (.allowed | yes)]),
"<p>Everything in this report but the contacts is what the browser in the clone said.",
table("Redirects"; ["URL", "Status"]; ($page.redirects[]?, ($page | select(.url))) | [.url, .status]),
table("Certificate"; ["Subject", "Issuer", "From", "To", "Trusted chain, name and dates", "Revocation", "SHA-256"]; $page.server.certificate // empty |
	[.subject, .issuer, .valid_from, .valid_to, (.valid | yes), "not checked", .fingerprint]),
table("Downloads"; ["URL", "Name", "Bytes", "SHA-256"]; $page.downloads[]? | [.url, .name, .bytes, .sha256 // "not kept: \(.error)"]),
table("Requests"; ["Method", "URL", "Outcome"]; $har[0].log.entries[]? | [.request.method, .request.url, (.response | if .status > 0 then .status else ._error end)]),
table("Console errors"; ["Message"]; $page.console_errors[]? | [.])'

while IFS= read -r line; do
	file_of() { printf %s "$line" | jq -r --arg format "$1" '(.shot // .error.evidence).files[$format] // "/dev/null"'; }
	base64 -w 0 <"$(file_of jpeg)" >"$out/.picture"
	printf %s "$line" | jq -r --rawfile picture "$out/.picture" --slurpfile har "$(file_of har)" "$report" \
		>"$out/$(printf %s "$line" | jq .seq).html" || status=1
done <"$out/results.jsonl"
rm -f "$out/.picture"
exit "$status"
