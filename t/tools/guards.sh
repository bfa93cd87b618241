# shellcheck shell=sh disable=SC2154
# Secrets, blocking and local pages, whatever the browser runs in. A test runs guard_requests through
# `fc-cdp-shot -d out >results.jsonl`, then check_guards.

make_local_page() {
	mkdir -p "my site/sub"
	echo outside >outside.txt
	echo inside >"my site/sub/é 1.txt"
	ln -s ../outside.txt "my site/up.txt"
	ln -s "$PWD/outside.txt" "my site/absolute.txt"
	ln -s "sub/é 1.txt" "my site/within.txt"
	mkfifo "my site/pipe"
	echo 'document.body.style.background = "#0f0"' >"my site/paint.mjs"
	cat >"my site/page.html" <<-EOF
		<title>Lokál</title><body><script type=module src=paint.mjs></script>
		<script>
		const read = url => fetch(url, {mode: "no-cors"}).then(
			async answer => answer.ok ? (await answer.text()).trim() : answer.status, () => "refused");
		const socket = new Promise(done => new WebSocket("ws://127.0.0.1:8001/any/leak").onclose = done);
		const tried = socket.then(() => Promise.all(["sub/é 1.txt", "within.txt", "../outside.txt",
			"..%2Foutside.txt", "up.txt", "absolute.txt", "/$PWD/outside.txt".replace("//", "/%2F"),
			"pipe", "file://$PWD/outside.txt", "$other/any/leak"].map(read)));
		</script>
	EOF
}

guard_requests() {
	make_local_page
	cat >state.json <<-EOF
		{"cookies": [{"name": "state", "value": "s3cret-state", "domain": "127.0.0.1", "path": "/",
		              "expires": -1, "httpOnly": false, "secure": false, "sameSite": "None"}],
		 "origins": [{"origin": "$site", "localStorage": [{"name": "k", "value": "'\"</script>"}]},
		             {"origin": "$other", "localStorage": [{"name": "theirs", "value": "x"}]}]}
	EOF
	request header \
		"$site/html/cookie?<img src=/any/own><img src=$other/any/third><img src=/redirect?$other/any/hop>" \
		'"header":["X-Key: s3cret-header"],"cookie":"c=s3cret-cookie","format":"har"'
	request plain "$site/any/plain" '"header":["X-Key: s3cret-header"],"cookie":"c=s3cret-cookie"'
	request state "$site/any/state" '"cookies":"state.json","eval":"({...localStorage})"'
	request block "$site/html?<img src=/any/picture><script src=/any/ad-1.js></script><script src=/any/app.js></script>" \
		'"block":"/ANY/ad-*.js","block_type":"image,font"'
	request framed "$site/html?<iframe src='http://localhost:8000/html?<img src=/any/ad-in-frame><img src=/any/in-frame>'></iframe>" \
		'"block":"8000/any/ad-"'
	request auth "$site/private" '"auth":"ann:s3cret:é"'
	request local "my site/page.html" '"eval":"tried.then(all => [isSecureContext, ...all])"'
}

# sent PATH FILTER: the sites were asked for that path, and the jq filter is true of each request.
sent() {
	holds requests.jsonl "map(select(.path | split(\"?\")[0] == \"$1\")) | length > 0 and all($2)"
}

keeps_header_home() {
	sent /html/cookie '."x-key" == "s3cret-header" and .cookie == "c=s3cret-cookie"'
	sent /any/plain '."x-key" == "s3cret-header" and .cookie == "c=s3cret-cookie"'
	sent /any/own '."x-key" == "s3cret-header"'
	sent /any/third '."x-key" == null'
	sent /any/hop '."x-key" == null'
}

tells_no_secret() {
	lacks results.jsonl s3cret
	has out/header.har /any/own
	lacks out/header.har s3cret
	lacks out/header.har fr0m-server
}

loads_storage_state() {
	sent /any/state '.cookie == "state=s3cret-state"'
	gives state '.shot.eval == {k: "\u0027\"</script>"}'
}

blocks() {
	sent /any/app.js true
	holds requests.jsonl 'all(.path != "/any/picture" and .path != "/any/ad-1.js")'
	gives block '.shot.failed_requests | map(select(.error | test("BLOCKED"))) | length == 2'
}

blocks_in_frames() {
	sent /any/in-frame true
	lacks requests.jsonl '"path": "/any/ad-in-frame"'
}

stays_in_folder() {
	shows local Lokál 00FF00
	gives local ".shot.url == \"file://$PWD/my%20site/page.html\""
	gives local '.shot.eval == [true, "inside", "inside", 404, 403, 403, 403, 403, 403, "refused", "refused"]'
	lacks requests.jsonl /any/leak
}

check_guards() {
	check "a header goes to the page's origin only, even through a redirect" keeps_header_home
	check "no secret is in a result or a HAR" tells_no_secret
	check "a storage state gives cookies, and each origin's own storage" loads_storage_state
	check "blocks by pattern and by type" blocks
	check "blocking holds inside another site's frame" blocks_in_frames
	check "--auth answers a challenge" gives auth '.shot.status == 200'
	check "a local page reads its own folder and nothing else" stays_in_folder
}
