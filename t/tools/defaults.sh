# shellcheck shell=sh disable=SC2154,SC2016
# What must hold with default settings, whatever the browser runs in. The test defines
# `capture FIRST-STAGE-OPTIONS OPTION...`, which takes requests on its input, and calls check_defaults.

foreign=http://localhost:8001 www=http://127.0.0.1:8002
mkdir www
serve_folder 8002 www

# cookies_sent PATH: the names, of the last request for it.
cookies_sent() {
	jq -sr --arg path "$1" 'map(select(.path == $path))[-1].cookie // "" | [scan("(\\w+)=")[]] | sort | join(" ")' requests.jsonl
}

first_origin_only() {
	printf '%s\n' "$site/any/1" "$foreign/any/2" "$site/any/3" >list
	exits 1 capture "--urls list" -f none -H 'X-Key: s3cret' >out 2>err
	holds out 'sort_by(.seq) | map(.error.code) == [null, "denied", null] and .[0].first_origin == null'
	has err --secret-origin
	lacks requests.jsonl /any/2

	# The stranger is the first, and the only one, that reaches the last stage in these.
	exits 1 capture "--urls list --skip-done out" -f none -H 'X-Key: s3cret'
	exits 1 capture --retry -f none -H 'X-Key: s3cret' <out
	lacks requests.jsonl /any/2
	capture --retry -f none -H 'X-Key: public' --secret-origin '*' <out
	holds requests.jsonl 'map(select(.path | test("^/any/[123]"))."x-key") == ["s3cret", "s3cret", "public"]'
}

own_secrets() {
	request own "$foreign/html/own?<img src=$site/any/embedded>" '"header":"X-Own: theirs"' |
		capture "" -f none -H 'X-Key: ours' --secret-origin "$site"
	holds requests.jsonl 'map(select(.path | test("^/(html/own|any/embedded)")) | [."x-own", ."x-key"]) == [["theirs", null], [null, "ours"]]'
}

held_back() {
	printf '%s\tFALSE\t/\tFALSE\t0\t%s\tv\n' 127.0.0.1 here localhost there bank.test bank >cookies.txt
	{
		request stays "$site/any/stays" '"save_state":"kept.json"'
		request turns "$site/redirect?$foreign/any/turns"
		request named "$site/redirect?$foreign/any/named" "\"secret_origin\":\"$foreign\",\"save_state\":\"both.json\""
	} | capture "" -f none --cookies cookies.txt >results.jsonl 2>err
	is "$(cookies_sent /any/stays)/$(cookies_sent /any/turns)/$(cookies_sent /any/named)" here//there
	gives stays '.shot.warnings == null'
	gives turns '.shot.warnings[0] | test("localhost.*held back")'
	holds kept.json '.[0] | (.cookies | map(.name) | sort) == ["bank", "here", "there"] and .fcvm == null'
	holds both.json '.[0].fcvm == {v: 1, logins: [["127.0.0.1", "localhost"]]}'
	echo "$site/redirect?$foreign/any/together" | capture "" -f none --cookies both.json
	is "$(cookies_sent /any/together)" there
}

partitions() {
	cat >www/renews.html <<-'END'
		<body><script>document.cookie = `pass=${location.search.slice(1)}; Secure; SameSite=None; Path=/; Partitioned`</script>
	END
	echo "$www/renews.html?old" | capture "" -f none --save-state partitioned.json
	holds partitioned.json '.[0].cookies | map(.partitionKey) == ["http://127.0.0.1"]'
	jq '.cookies += [.cookies[0] | .name = "elsewhere" | .partitionKey = "https://shop.test"]' partitioned.json >more.json
	echo "$www/renews.html?new" | capture "" -f none --cookies more.json --eval document.cookie >out
	holds out '.[0].shot.eval == "pass=new"'
}

# typed PASSWORD: into a form that mirrors it in an attribute, and sends it in the URL.
typed() {
	cat >www/form.html <<-'END'
		<!doctype html><meta charset=utf-8><form><input id=field name=q type=password><button id=go>Go</button></form>
		<p class=admin>Ask the admin. <a href="">Again</a> <a href="/admin/?page=admin">Manage</a>
		<script>field.setAttribute("value", new URLSearchParams(location.search).get("q") ?? ""); document.body.id = location.search && "in"</script>
	END
	echo "$1" >typed.txt
	rm -rf typed
	request typed "$www/form.html" '"steps":[{"fill":"#field","secret":"pw"},{"click":"#go"},{"wait":"#in"}]' |
		capture "" -d typed -f html,mhtml,markdown,links,har,pdf --secret pw=typed.txt >out
	python3 -m quopri -d <typed/typed.mhtml >typed/decoded
	cp out typed
}

long_password() {
	typed 'Quince7_a&b<Quince7 Quince7 Quince7 Quince7 Quince7 Quince7 Quince7 Quince7'
	exits 1 grep -rl 'Quin\|nce7' typed
	has typed/typed.links 'form.html?q=[secret]'
	pdftotext typed/typed.pdf - | grep 'Ask the admin'
}

common_password() {
	typed admin
	exits 1 grep -rE 'q=admin|value=\\?"admin' typed
	has typed/typed.html '<p class="admin">Ask the admin. <a href="">Again</a> <a href="/admin/?page=admin">'
	is "$(xargs <typed/typed.links)" "$www/form.html?q=[secret] $www/admin/?page=admin"
}

stored_tokens() {
	cat >www/app.html <<-'END'
		<body class=dark><p id=shown></p><a href=/teams/7f3a9c1e5b2d4f60>Team</a><script>shown.append(localStorage.order);
		document.body.dataset.token = localStorage.t; console.error(JSON.parse(localStorage.user).accessToken);
		fetch("/", {headers: {"X-Auth-Token": localStorage.t}}).then(() => document.body.id = "done")</script>
	END
	jq -n --arg origin "$www" '{cookies: [], origins: [{origin: $origin, localStorage: ({t: "tok-5f2c9e81d7", theme: "dark",
		order: "9d8c7b6a5f4e", team: "7f3a9c1e5b2d4f60", user: ({accessToken: "Zx81kQ0pLm"} | tojson)} | to_entries | map({name: .key, value}))}]}' >tokens.json
	request app "$www/app.html" | capture "" -d app -f har,html,links --cookies tokens.json --wait-selector '#done' >out
	exits 1 grep -r 'tok-5f2c\|Zx81kQ' app out
	has app/app.har '"X-Auth-Token","value":"[secret]"'
	has app/app.html '<body class="dark" data-token="[secret]" id="done"><p id="shown">9d8c7b6a5f4e</p>'
	is "$(cat app/app.links)" "$www/teams/7f3a9c1e5b2d4f60"
}

certificate() {
	echo "$secure/any" | capture "" -k -f none >out
	holds out '.[0].shot.server.certificate | .valid == false and .checked == ["chain", "name", "dates"] and .revocation == "unchecked"'
}

no_shared_file() {
	page="$site/html?<body><script>document.write(document.cookie)</script>"
	for who in first second second; do
		echo "{\"url\":\"$page\",\"who\":\"$who\",\"options\":{\"cookie\":\"who=$who\"}}"
	done >users
	capture "" -d users.d -f text <users >out
	is "$(jq -r '"who=" + .who' out)" "$(jq -r .shot.files.text out | xargs cat)"
	holds out 'map(.shot.files.text) | unique | length == 3'
	grep first out >finished
	capture "--skip-done finished" -d users.d -f text <users >again
	is "$(jq -r .who again | xargs)" "second second"
	is "$(jq -r .secret_tag again | uniq)" "$(jq -r 'select(.who == "second").secret_tag' out | uniq)"
	jq -c '{url, secret_tag}' finished | refuses 1 "had secrets of its own" capture "" -d users.d -f text

	printf '%s\n' "$site/html?one" "$site/html?two" | refuses 1 "written in this run" capture "" -d named -f text --name page >out
	is "$(jq -r 'select(.error | not).url | split("?")[1]' out)" "$(cat named/page.txt)"
}

unfinished() {
	printf '%s\n' "$site/status/"429?a "$site/status/"503?a "$site/status/"404?a >list
	capture "--urls list" -f none >out
	echo '{"v":1,"url":"'"$site"'/any/cut","shot":{"status":200,"partial":true}}' >>out
	echo "$site/any/cut" >>list
	capture "--urls list --skip-done out" -f none >again
	holds again 'map(.seq) | sort == [1, 2, 4]'
}

written_where_named() {
	ln -s real link
	mkfifo pipe
	cat pipe >piped &
	{
		request lost "$site/any" '"expect_url":"/other"'
		request linked "$site/any" '"save_state":"link"'
		request piped "$site/any" '"save_state":"pipe"'
	} | exits 1 capture "" -f none -d new/folder --evidence
	wait $!
	[ -s new/folder/lost.failed.jpg ] && [ -L link ] && [ -p pipe ]
	is "$(stat -c %a real)" 600
	holds real '.[0].cookies == []'
	holds piped '.[0].cookies == []'
}

markdown_is_text() {
	printf '%s' '<p>Now!<a href=/buy>Buy</a><p>a | b<br>-|-<ul><li><pre>x&#13;&#13;&lt;h1&gt;</pre></ul><p>http://a.test/&lt;img src=x&gt;' >www/tricks.html
	echo "$www/tricks.html" | capture "" -o tricks.md
	cmark-gfm --unsafe -e table -e autolink tricks.md >tricks.html
	has tricks.html "Now!<a href=\"$www/buy\">"
	exits 1 grep -E '<(h1|img|table)' tricks.html
}

crawls() {
	mkdir -p www/bücher
	printf 'User-agent: fcvm\nCrawl-delay: 0\nUser-agent: other\nDisallow: /bücher/private\n' >www/robots.txt
	cat >www/bücher/index.html <<-END
		<meta charset=utf-8><nav><a href="./%61pp.html#/fees">a</a> <a href="app.html#/fees">b</a> <a href="two.html#part">c</a>
		<a href=private>d</a> <a href=in.html>e</a> <a href=out.html>f</a></nav><main>Start</main>
		<script>history.replaceState(null, "", "two.html")</script>
	END
	echo '<body><script>document.write(location.hash)</script>' >www/bücher/app.html
	echo 'Second' >www/bücher/two.html
	echo '<script>location = "private.html"</script>' >www/bücher/in.html
	echo "<meta http-equiv=refresh content='0;url=$site/any/beyond'>" >www/bücher/out.html
	echo 'Forbidden' >www/bücher/private.html
	: >crawl.jsonl
	for _ in 1 2 3 4 5 6; do
		echo "$site/redirect?$www/b%25C3%25BCcher/" | capture "--follow crawl.jsonl --scope $www/bücher/" -d crawled -f text,links --main >round
		cat round >>crawl.jsonl
	done
	quiet cat round
	is "$(cat crawled/*.txt | sort | xargs)" "#/fees Second Start"
	lacks server-8002.log private
	lacks requests.jsonl /any/beyond
	holds crawl.jsonl 'map(.shot.led_to // empty | split("/")[-1]) | sort == ["", "beyond", "private.html"]'
}

check_defaults() {
	check "the command line's secrets belong to the first request's origin, on a second run too" first_origin_only
	check "a request's own secrets are its own" own_secrets
	check "a clone gets only its own sites' saved cookies, and a saved state loses none" held_back
	check "a partitioned cookie keeps its partition" partitions
	check "a typed password is in no file" long_password
	check "a common one is taken out where it is a value, and the page is left whole" common_password
	check "stored tokens are in no file, and settings, ids and what is shown stay" stored_tokens
	check "a certificate says what was checked" certificate
	check "no two requests write one file" no_shared_file
	check "--skip-done asks again after a partial capture, a 429 or a 5xx" unfinished
	check "-f none keeps evidence, and --save-state writes through a link and a FIFO" written_where_named
	check "a page's text is text in its Markdown" markdown_is_text
	check "a crawl follows menus and routes, once each, and no redirect past its bounds" crawls
}
