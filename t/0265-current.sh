#!/bin/sh
# --current, on a tab that Playwright holds in the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

export NODE_PATH="$build/clients/node_modules"
[ -d "$NODE_PATH/playwright-core" ] || skip_all "it needs Node and: make clients"
start_sites
start_browser
current="fc-cdp-shot --cdp $browser --current"

# beside_owner CONTEXT-OPTIONS COMMAND
beside_owner() {
	node "$top/t/tools/current.js" "$browser" "$site/in-use.html" "$@"
}

as_it_stands() {
	beside_owner '{"viewport":{"width":600,"height":400},"colorScheme":"dark"}' "
		$current -o now.png -f png,markdown,html,pdf,mhtml --save-state state.json >out &&
		$current -o whole.png --full-page >>out && $current -f none '$site/in-use.html?older' >>out"
	holds out "map(.shot | [.url, .status, .title]) == ([\"\", \"\", \"?older\"] | map([\"$site/in-use.html\" + ., 200, \"In use\"]))"
	is "$(runs now.png 1x400+500+0)" 00FF00:400
	is "$(runs whole.png 1x3000+500+0)" "FF0000:1000 00FF00:1000 0000FF:1000"
	has now.md 'Typed by the owner'
	holds state.json '.[0] | .cookies[0].value == "y3s" and .origins[0].localStorage == [{name: "note", value: "k3pt"}]'
}
check "it captures the newest tab, or the one named, and leaves it as it was" as_it_stands

phone() {
	beside_owner '{"viewport":{"width":390,"height":600},"deviceScaleFactor":2,"isMobile":true}' "
		$current -o phone.png >out && ! $current -o whole.png --full-page >>out"
	is "$(colour_at phone.png 380 300)" 00FF00
	holds out '.[1].error.message | contains("imitates a device")'
}
check "a tab that imitates a phone goes on doing so" phone

mistakes() {
	refuses 1 'cannot go with --viewport' shot --current --viewport 300x300
	refuses 1 "a record of the page's load" shot --current -f har
}
check "options that would change the tab are refused" mistakes
done_testing
