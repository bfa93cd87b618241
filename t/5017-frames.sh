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
	for _ in 1 2; do
		clone_for needs-frames.html | jq -c --unbuffered '.clone.standby.session = "unusable"' | shoot -o page.png
	done >out
	holds out 'map(.shot.title | split(" ")) | all(.[0] == "a,animation,b,c,idle,intersection,resize,transition") and
		.[0][1] != .[1][1]'
}
check "animation frames, observers, transitions and pop-ups run in it, and it is reseeded" gets_frames

# With the twin's flag, a tab that draws nothing would get one idle period at most.
stays_ordinary() {
	idle='(async () => { for (let i = 0; i < 20; i++) await new Promise(requestIdleCallback); return "idle" })()'
	clone_for "html?Text" | shoot -f none --eval "$idle" >out
	clone_for "html?Text" --keep >kept
	shoot -f none <kept >/dev/null
	shoot -f none --eval "$idle" <kept >>out
	fc-clone rm "$(jq -r .clone.id kept)"
	clone_for "html?Text" --linger 2m --fill | fc-clone --linger 0 | shoot -f none --eval "$idle" >>out
	holds out 'map(.shot.eval) == ["idle", "idle", "idle"] and .[2].clone.start == "prepared"'
}
check "idle callbacks run in the ordinary tab, in a kept clone and in a prepared one" stays_ordinary

waits_are_drawn() {
	clone_for "html?Text" | shoot -f none --wait-expr 'performance.getEntriesByType("paint").length == 2'
}
check "a request that waits for something gets drawn frames" waits_are_drawn

# drawn_late OPTION...
drawn_late() {
	clone_for drawn-late.html | shoot -o page.png --viewport 200x400 "$@" >out
	is "$(runs page.png 1x200+50+0)" "00FF00:50 0000FF:50 FFFF00:50 000000:50"
}
check "a video, an offscreen canvas, a lazy picture and a view transition are in the picture" drawn_late
# On an overloaded emulator this page can stall in the ordinary tab, and the request times out. The
# cause is not known; Chromium may be falling behind the 60 frames a second that it is offered.
check "likewise in a region, for which the ordinary tab is taken" drawn_late --full-page

# alike OPTION...
alike() {
	clone_for 'tall.html?3' | shoot -o on-demand.png "$@" >out
	clone_for 'tall.html?3' | jq -c --unbuffered 'del(.clone.standby.on_demand)' | shoot -o ordinary.png "$@" >>out
	cmp on-demand.png ordinary.png
}
check "a window larger than the browser's own is the ordinary tab's picture" alike --viewport 1500x1000

one_tab() {
	clone_for landing.html | NODE_PATH=$build/clients/node_modules xargs -d '\n' node -e '(async () => {
		const {clone} = JSON.parse(process.argv[1]);
		const browser = await require("puppeteer-core").connect({browserWSEndpoint: clone.cdp, protocolTimeout: 3e5});
		const pages = await browser.pages();
		console.log(pages.map(page => page.target()._targetId === clone.target), (await pages[0].screenshot()).length > 0);
		await browser.disconnect();
	})()' >found
	is "$(cat found)" "[ true ] true"
}
if [ -d "$build/clients/node_modules/puppeteer-core" ] && command -v node >/dev/null; then
	check "another client finds one tab, an ordinary one" one_tab
else
	skip "another client finds one tab" "it needs Node and: make clients"
fi

done_testing
