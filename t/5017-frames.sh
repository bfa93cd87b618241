#!/bin/sh
# The standby tab's twin, which is drawn on demand: pages get their frames, and others never see it.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"

start_sites

# clone_for PATH [OPTION...]
clone_for() {
	path=$1
	shift
	fc-netslot --allow 127.0.0.1:8000 "$site/$path" | fc-clone "$@"
}

gets_frames() {
	clone_for needs-frames.html | tee line | shoot -o page.png --wait-expr 'seen.size == 9' --eval '[...seen].sort()' >out
	holds line '.[0].clone.standby.on_demand.target'
	holds out '.[0].shot | .warnings == null and .eval == ["animation frames", "idle", "intersection", "paint",
		"pop-up a", "pop-up b", "pop-up c", "resize", "transitions"]'
}
check "animation frames, observers, transitions and pop-ups all run" gets_frames

# alike OPTION...
alike() {
	clone_for 'tall.html?3' | shoot -o on-demand.png "$@" >out
	clone_for 'tall.html?3' | jq -c --unbuffered 'del(.clone.standby.on_demand)' | shoot -o ordinary.png "$@" >>out
	cmp on-demand.png ordinary.png
}
check "a window larger than the browser's own is the ordinary tab's picture" alike --viewport 1500x1000
check "so is a phone's whole page" alike --mobile --full-page

one_tab() {
	clone_for landing.html | NODE_PATH=$build/clients/node_modules xargs -d '\n' node -e '(async () => {
		const {clone} = JSON.parse(process.argv[1]);
		const browser = await require("puppeteer-core").connect({browserWSEndpoint: clone.cdp, protocolTimeout: 3e5});
		const pages = await browser.pages();
		console.log(pages.map(page => page.target()._targetId === clone.target), (await pages[0].screenshot()).length > 0);
		await browser.disconnect();
	})()' >tabs
	is "$(cat tabs)" "[ true ] true"
}
if [ -d "$build/clients/node_modules/puppeteer-core" ] && command -v node >/dev/null; then
	check "another client finds one tab, an ordinary one" one_tab
else
	skip "another client finds one tab" "it needs Node and: make clients"
fi

done_testing
