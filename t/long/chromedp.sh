#!/bin/sh
# chromedp, through every kind of URL that we hand out.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

[ -x "$build/clients/chromedp" ] || skip_all "make chromedp needs Go"
need_golden
page=http://127.0.0.1:8000/button.html
serve_folder 8000 "$top/fixtures/pages"
start_server --allow 127.0.0.1:8000 --leases 2 || bail_out "the server did not start"

drives() {
	is "$("$build/clients/chromedp" "$1" $page)" "session=42 member"
}

leased() {
	lease >held
	drives "$(jq -r .clone.cdp held)"
	health_is 1 0
	release held
}

check "the server's own URL" drives "$door"
check "the URL of /json/version" drives "$(ask /json/version | jq -r .webSocketDebuggerUrl)"
eventually 30 health_is 0 0
check "a lease's URL leads to that lease, and to no new one" leased
check "an ordinary clone's URL" drives "$(fc-netslot --allow 127.0.0.1:8000 $page | fc-clone | jq -r .clone.cdp)"
check "a kept clone's URL" drives "$(fc-netslot --allow 127.0.0.1:8000 $page | fc-clone --keep --ttl 10m | jq -r .clone.cdp)"

done_testing
