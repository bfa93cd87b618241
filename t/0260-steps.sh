#!/bin/sh
# --steps, --secret and --save-state, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/steps.sh
. "$top/t/tools/steps.sh"

start_sites
start_browser
foreign=other.test:8001

run_all() {
	step_requests 5 | exits 1 shot -j 3 -d out --secret pw=password.txt >results.jsonl 2>messages.txt
}

state_is_read() {
	printf '\357\273\277// The token.\r\nlocalStorage.token;\r\n' >token.js
	shot --cookies state.json --expect-url "$site/account" --eval @token.js -f none "$site/account" >again.jsonl
	holds again.jsonl '.[0].shot.eval == "t0ken"'
}

playwright_reads_it() {
	is "$(NODE_PATH=$build/clients/node_modules node -e '(async () => {
		const browser = await require("playwright-core").chromium.connectOverCDP(process.argv[1]);
		const page = await (await browser.newContext({storageState: "state.json"})).newPage();
		await page.goto(process.argv[2]);
		console.log(await page.evaluate("document.title + localStorage.token"));
		await browser.close();
	})()' "$browser" "$site/account")" Accountt0ken
}

# bad_steps JSON TEXT
bad_steps() {
	echo "$1" >bad.json
	refuses 2 "$2" shot --steps bad.json "$site/any"
}

mistakes() {
	bad_steps '{"click":"a"}' 'a JSON array'
	bad_steps '[{"click":"a"}, {"clik":"a"}]' 'step 2: "clik" is none of'
	bad_steps '[{"click":"a","wait":"b"}]' 'a step does one thing'
	bad_steps '[{"fill":"a"}]' 'a value or a secret'
	bad_steps '[{"wait":2}]' 'takes text'
	bad_steps '[{"press":"Return"}]' 'a key is one character, or Enter'
	refuses 1 'step 2 names a secret that was not given' shot --steps login.json "$site/any"
	refuses 2 'takes a file that holds the value' shot --secret pw=hunter2 "$site/any"
	lacks err hunter2
	refuses 2 'none.js' shot --script-after @none.js "$site/any"
}

check "the requests run" run_all
check_steps
check "--cookies reads the state, and a script may be a file" state_is_read
if [ -d "$build/clients/node_modules/playwright-core" ]; then
	check "so does Playwright" playwright_reads_it
else
	skip "Playwright reads the state" "it needs Node and: make clients"
fi
check "mistakes in steps are named" mistakes
done_testing
