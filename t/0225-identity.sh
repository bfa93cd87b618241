#!/bin/sh
# IndexedDB in saved states, and what the browser says of itself, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

start_sites
start_browser
page=$site/login/databases.html
edge='Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36 Edg/140.0.0.0'
firefox='Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:140.0) Gecko/20100101 Firefox/140.0'

# identity NAME OPTIONS: a name under .localhost is another site, and as trusted as loopback.
identity() {
	request "$1" "http://$1.localhost:8000/identity.html?http://$1.frame.localhost:8001" '"format":"none","eval":"answers"'"${2:+,$2}"
}

run_all() {
	{
		identity plain
		identity phone '"mobile":true'
		identity swiss '"locale":"de-CH"'
		identity edge '"user_agent":"'"$edge"'"'
		identity firefox '"user_agent":"'"$firefox"'"'
		request made "$page" '"format":"none","script_after":"await fill(); location.reload(); await new Promise(() => {})","eval":"describe()","save_state":"state.json"'
	} | shot -j 3 >results.jsonl
	jq -r 'select(.case == "made").shot.eval' results.jsonl >made.txt
	has made.txt '["app",7],["counted",null'
	sed 's/...-t0ken-.../[secret]/g' made.txt >scrubbed.txt
}

# says NAME FILTER HEADERS: everything there says the same, and so do the requests for its documents.
says() {
	gives "$1" ".shot.eval | length == 5 and (unique | length == 1) and (.[0] | $2)"
	holds requests.jsonl 'map(select(.host | startswith("'"$1"'."))) | (map(."user-agent") | unique | length == 1) and
		(map(select(.path | startswith("/identity.html"))) | length == 2 and all('"$3"'))'
}

phone() {
	says phone '.mobile and .system == "Android/10/" and .platform == "Linux armv81" and
		.brands[0] == "Chromium " + (.userAgent | capture("Chrome/(?<n>[0-9]+)").n)' \
		'."sec-ch-ua-mobile" == "?1" and ."sec-ch-ua-platform" == "\"Android\"" and (."sec-ch-ua" | test("Headless") | not)'
}

language() {
	says swiss '.languages == ["de-CH"]' '."sec-ch-ua" | test("Chromium")'
	holds requests.jsonl 'map(select(.host | startswith("swiss."))) | all(."accept-language" | startswith("de-CH"))'
	holds results.jsonl 'map(select(.case == "plain" or .case == "swiss").shot.eval[0] | del(.languages)) | .[0] == .[1]'
}

other_agents() {
	says edge '.platform == "Win32" and .system == "Windows/10.0/x86" and .brands[:2] == ["Chromium 140", "Microsoft Edge 140"]' \
		'."sec-ch-ua-platform" == "\"Windows\"" and (."sec-ch-ua" | contains("\"Microsoft Edge\";v=\"140\""))'
	says firefox '.platform == "MacIntel" and .brands == []' '."sec-ch-ua" == null'
}

# described STATE [OPTION...]
described() {
	state=$1
	shift
	shot --cookies "$state" --eval 'describe()' -f none "$@" "$page" | jq -r .shot.eval
}

round_trip() {
	gives made '.shot.warnings == null'
	is "$(described state.json --save-state again.json)" "$(cat scrubbed.txt)"
	cmp state.json again.json
}

with_playwright() {
	NODE_PATH=$build/clients/node_modules node -e '(async ([endpoint, url]) => {
		const browser = await require("playwright-core").chromium.connectOverCDP(endpoint);
		const ours = await (await browser.newContext({storageState: "state.json"})).newPage();
		await ours.goto(url);
		console.log(await ours.evaluate("describe()"));
		const theirs = await (await browser.newContext()).newPage();
		await theirs.goto(url);
		await theirs.evaluate("fill()");
		await theirs.context().storageState({indexedDB: true, path: "theirs.json"});
		await browser.close();
	})(process.argv.slice(1))' "$browser" "$page" >read.txt
	diff made.txt read.txt
	is "$(described theirs.json)" "$(cat scrubbed.txt)"
}

# state_of RECORD: a state with that one record.
state_of() {
	printf '{"cookies":[],"origins":[{"origin":"%s","indexedDB":[{"name":"d","version":1,"stores":[{"name":"s","records":[%s]}]}]}]}' "$site" "$1"
}

earlier_encoding() {
	state_of '{"key":1,"valueEncoded":{"o":[{"k":"x","v":{"a":[{"v":"undefined"}],"id":2}},{"k":"y","v":{"ref":2}}],"id":1}}' >earlier.json
	state_of '{"key":1,"valueEncoded":["o","x",["a",{"v":"undefined"}],"y",{"ref":2}]}' >later.json
	described earlier.json >earlier.txt
	has earlier.txt '["Array",null,"undefined undefined"]'
	is "$(described later.json)" "$(cat earlier.txt)"
}

secrets() {
	shot --cookies state.json -f har -o leak.har \
		--eval 'describe().then(text => fetch("/any/leak?" + text).then(() => text))' "$page" >leak.jsonl
	has requests.jsonl Rf3-t0ken
	has leak.jsonl 'string [secret]'
	exits 1 grep t0ken leak.har leak.jsonl
	shot --cookies state.json --save-state kept.json -f none "http://other.test:8000/redirect?$page" \
		--eval 'describe()' >stranger.jsonl 2>err
	holds stranger.jsonl '.[0].shot.eval == "[]"'
	is "$(jq -c .origins kept.json)" "$(jq -c .origins state.json)"
}

losses() {
	shot --save-state part.json -f none "$page" --script-after '
		await make("cache", 1, open => open.createObjectStore("s").put("x".repeat(9 << 20), 1));
		await make("login", 1, open => { const store = open.createObjectStore("s"); store.put(new Blob([]), 1); store.put("kept", 2); })' \
		>part.jsonl 2>err
	has err 'lacks the IndexedDB database "cache"'
	has err 'lacks the records with a Blob in the IndexedDB database "login"'
	holds part.json '.[0].origins[0].indexedDB | length == 1 and .[0].stores[0].records == [{key: 2, value: "kept"}]'
}

bad_records() {
	state_of '{"key":1,"value":"s3cret"},{"key":1,"value":"s3cret"}' >twice.json
	exits 1 shot --cookies twice.json -f none "$page" >twice.jsonl 2>err
	has err "--cookies: $site: the browser refused the IndexedDB database \"d\": Key already exists"
	state_of 7 >number.json
	refuses 2 'an array of objects "records"' shot --cookies number.json "$page"
}

afterwards() {
	shot --cookies state.json --user-agent Tester/3 -f none "$page" --eval 'describe()' --script-after '
		const popup = open("/html?<script>fetch(\"/any/popup\").then(() => opener.postMessage(0))</script>");
		await new Promise(done => onmessage = done);
		await resultOf(indexedDB.deleteDatabase("app"));
		location.reload();
		await new Promise(() => {})' >after.jsonl
	holds after.jsonl '.[0].shot.eval == "[[\"empty\",1]]"'
	holds requests.jsonl 'map(select(.path == "/any/popup")."user-agent") == ["Tester/3"]'
}

check "the requests run" run_all
check "--mobile is a phone in its hints, its frames and its workers" phone
check "--locale changes the language, and nothing else" language
check "--user-agent has the hints and the platform of the browser that it names" other_agents
check "a state keeps every kind of key and value of IndexedDB" round_trip
if [ -d "$build/clients/node_modules/playwright-core" ]; then
	check "Playwright reads ours, and we read Playwright's" with_playwright
else
	skip "Playwright reads ours, and we read Playwright's" "it needs Node and: make clients"
fi
check "the encoding of earlier releases of Playwright is read too" earlier_encoding
check "tokens there are scrubbed, and held back from other sites" secrets
check "what a state cannot hold is named" losses
check "records that cannot be restored are refused" bad_records
check "a database that the page deletes stays deleted, and pop-ups are still followed" afterwards
done_testing
