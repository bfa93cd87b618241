#!/bin/sh
# Several clients of one clone, and the ways to its view. The tiny guest echoes every command.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

company() {
	timeout 60 node "$top/t/tools/company.js" "$@"
}

full() {
	fc-clone --keep about:blank >kept
	id=$(jq -r .clone.id kept)
	company full "$(jq -r .clone.cdp kept)" "$(fc-clone watch "$id")" '! claim <kept >out'
	has out "429 The clone has 16 clients already"
	claim <kept >out
	fc-clone rm "$id"
}
with_client ws "a kept clone serves 16 clients at once, and tells a 17th so" full

in_turn() {
	fc-clone --keep about:blank >kept
	yes "$(cat kept)" | head -n 40 | claim >out
	holds out 'length == 40 and all(.error == null)'
	fc-clone rm "$(jq -r .clone.id kept)"
}
check "captures take turns in it, so any number may be sent" in_turn

one_request() {
	fc-clone --keep-failed about:blank >line
	id=$(jq -r .clone.id line)
	refuses 1 "serves one request" fc-clone watch "$id"
	company fails "$(jq -r .clone.cdp line)" "fc-clone watch $id"
	fc-clone rm "$id"
	refuses 1 "there is no clone" fc-clone watch "$id"
}
with_client ws "a request's clone can be joined and watched only once --keep-failed has kept it" one_request

# is_view URL
is_view() {
	is "$(status_of "$1")" 200
	has head "Content-Security-Policy: default-src 'none'; script-src 'nonce-"
	has head "Referrer-Policy: no-referrer"
	has body "</script>"
}

links() {
	start_server
	lease -d '{"name":"job"}' >a
	lease >b
	link=$(jq -r .lease.view a) own=$(jq -r .clone.cdp a) id=$(jq -r .clone.id a)
	is "$(curl -s -w '%{http_code} %{redirect_url}' "$api/leases/job/view?token=$token" | xargs)" "$link 303 $link"
	is "$(curl -s "http${own#ws}/view") $(status_of "$api/leases/job/view")" "$link 401"
	is_view "$link"
	fc-clone watch job >local-link
	is_view "$(cat local-link)"
	cat body head local-link >given
	echo "$link" >>given
	lacks given "$token"
	lacks given "${own##*/}"
	key=${link##*/}
	for url in "$api/leases/$(jq -r .clone.id b)/view/$key" "$api/leases/$id/view/${own##*/}" \
		"$api/leases/$id/devtools/browser/$key/json" "$(cat local-link)0" "$(sed s,/view/,/devtools/browser/, local-link)"; do
		is "$url $(status_of -H 'Sec-WebSocket-Key: x' "$url")" "$url 404"
	done
	lacks server.log "$key"
	release b
}
check "a view's link has no token, and opens nothing but that view" links

with_client ws "a view may send nothing but what its page does" company oversteps "$(jq -r .lease.view a 2>/dev/null)"

counted() {
	ask /metrics | grep -qFx "$1"
}

bad_queries() {
	for query in format=gif quality=50 'format=jpeg&quality=101' full_page=maybe clip=1; do
		answers 400 "/leases/job/screenshot?$query"
		has body "$(echo "$query" | sed 's/.*&//; s/=.*//')"
	done
	logged | grep " route=lease_screenshot outcome=refused status=400 error=input stage=request clone=$(jq -r .clone.id a) "
	eventually 10 counted 'fcvm_capture_seconds_count{route="lease_screenshot",outcome="refused"} 5'
}
check "a lease's screenshot refuses a bad query by name, and is logged and timed" bad_queries

full_lease() {
	company full "$(jq -r .clone.cdp a)" "$(jq -r .lease.view a)" \
		"curl -s -o body -w '%{http_code}' '$api/leases/job/screenshot?token=$token' >status"
	is "$(cat status)" 429
	has body "16 clients"
	release a
}
with_client ws "a lease has the same limit" full_lease

connected() {
	company owner "$door&name=job" "$api/leases/job?token=$token"
	eventually 10 health_is 0 0
	has server.log "ended (disconnected)"
}
with_client ws "a lease that was made by connecting ends with that client, and with no other" connected

idle() {
	start_server --idle 3s
	company idle "$api/leases?token=$token"
}
with_client ws "looking does not keep a lease from being idle, but typing does" idle

behind_tls() {
	start_server --advertise wss://fcvm.test:443
	link=$(lease | jq -r .lease.view)
	is "${link%%/leases/*}" https://fcvm.test:443
	is "$(status_of -H 'Host: fcvm.test' -H 'Origin: https://fcvm.test' "$api${link#*:443}")" 200
	is "$(status_of -H 'Host: fcvm.test' -H 'Origin: https://page.test' "$api${link#*:443}")" 403
}
check "behind a proxy with TLS, the view is at the advertised address" behind_tls

# The page comes from a keeper, and the test answers for the guest.
in_browser() {
	fc-clone --keep about:blank >kept
	timeout 90 node "$top/t/tools/view.js" "$1" "$(fc-clone watch "$(jq -r .clone.id kept)")"
}
if command -v chromium-headless-shell >/dev/null; then
	with_client playwright-core "whatever a guest sends, the view shows only text and modest pictures" in_browser hostile
	with_client playwright-core "it follows tabs, and passes on clicks, keys, pastes and the wheel" in_browser input
else
	skip "the view in a browser" "no chromium-headless-shell"
fi

done_testing
