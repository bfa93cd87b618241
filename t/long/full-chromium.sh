#!/bin/sh
# A golden with the full browser, an extra package and an extra flag; and when it is stale.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# Only building joins the network that this script was started in, for apt.
outside=/proc/$PPID/ns/net
build_golden() {
	nsenter --net="$outside" fc-golden build "$@"
}

full() {
	build_golden --browser chromium --package tree --chromium-flag=--user-agent=custom
	fc-clone "$top/fixtures/pages/light.html" | fc-cdp-shot -o page.jpg \
		--eval '[navigator.userAgent, typeof chrome, !!document.createElement("canvas").getContext("webgl")]' >out
	holds out '.[0].shot.eval == ["custom", "object", true]'
	is "$(identify -format %wx%h page.jpg)" 1280x800
	id=$(fc-clone --keep about:blank | jq -r .clone.id)
	fc-clone exec "$id" -- tree --version
	fc-clone rm "$id"
}
check "the full browser renders, with the package and the flag" full

stale() {
	is "$(build_golden --if-stale 2>&1)" ""
	forge_manifest default '.browser.version = "1.0"'
	# It need not finish: the reason comes first.
	timeout 90 nsenter --net="$outside" fc-golden build --if-stale 2>err &
	eventually 90 grep -q "Debian's Chromium is now" err
	kill $!
}
check "it is stale only once Debian's Chromium is another" stale

done_testing
