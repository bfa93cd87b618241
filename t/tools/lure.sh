# shellcheck shell=sh disable=SC2154,SC2034
# A stand-in for a hostile site, and the right evidence of it. Source it after shot.sh.

lure=https://lure.test:8453
short='http://short.test:8010/go?'

# Call it after start_sites, whose certificate it uses. Its log is lure.jsonl.
start_lure() {
	serve 8010 python3 -I "$top/t/tools/lure.py" "$top/fixtures/pages/lure" lure.jsonl certificate.pem key.pem ||
		bail_out "the stand-in site did not start"
}

# answered HAR: the URLs that a server answered, or that were downloaded.
answered() {
	jq -r '.log.entries[] | select(.response | .status > 0 or (._error // "" | startswith("a download"))).request.url' "$1" | sort -u
}

served() {
	jq -r '.url // empty' lure.jsonl | sort -u
}

# tells_all RESULTS: its first line is of the whole site.
tells_all() {
	holds "$1" '.[0].shot | (.console_errors | sort) == (["dedicated worker", "frame", "page", "pop-up", "service worker",
		"shared worker"] | map("from the " + .)) and .redirects == [{url: "'"$short$lure/"'", status: 302}]'
	holds "$1" '.[0].shot.failed_requests | map(.url | sub(".*/"; "")) | sort ==
		["", "admin", "closed"] + (["dedicated", "frame", "popup", "service", "shared"] | map("missing-in-" + .))'
	sum=$(openssl x509 -in certificate.pem -outform der | sha256sum | cut -c-64)
	ends=$(date -ud "$(openssl x509 -in certificate.pem -noout -enddate | cut -d= -f2)" +%FT%TZ)
	holds "$1" '.[0].shot.server | .port == 8453 and (.certificate | del(.valid_from)) ==
		{subject: "stand-in", issuer: "stand-in", valid_to: "'"$ends"'", fingerprint: "'"$sum"'", valid: false,
		checked: ["chain", "name", "dates"], revocation: "unchecked"}'
	holds "$1" '.[0].shot.downloads | map(.url | sub(":.*"; "")) | sort == ["blob", "data", "https", "https"]'
	holds "$(jq -rs '.[0].shot.files.har' "$1")" '.[0].log.entries |
		(map(._webSocketMessages[]? | [.type, .data]) == [["send", "hello"], ["receive", "HELLO"]]) and
		all(.[] | select(.response.status == 404); .response.content.size > 0 and .serverIPAddress) and
		any(._securityDetails.subjectName == "stand-in")'
	jq -r '.shot | (.files | keys[]) as $format | "\(.sha256[$format])  \(.files[$format])"' "$1" | sha256sum -c
}
