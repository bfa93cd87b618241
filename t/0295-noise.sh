#!/bin/sh
# --block-list and --hide-notices, with the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

start_browser
mkdir pages
serve_folder 8002 pages
news=http://news.test:8002

cat >list.txt <<'END'
[Adblock Plus 2.0]
||ads.test^
@@||ads.test^*/player.js$script
||social.test^$third-party
||news.test^
||news.test.evil.test^
||new.test^
other.test##.banner
END
echo '0.0.0.0 tracker.test' >hosts
mkdir pages/v1
echo '(window.ran ??= []).push(new URL(document.currentScript.src).hostname)' | tee pages/a.js >pages/v1/player.js
for host in ads cdn.ads bads social news stats.news news.test.evil new tracker other; do
	echo "<script src=//$host.test:8002/a.js></script>"
done >pages/index.html
echo '<script src=//x.ads.test:8002/v1/player.js></script>' >>pages/index.html

blocks() {
	shot $news/ "$news/?again" -f none --eval ran --block-list list.txt --block-list hosts >results 2>err
	holds results 'length == 2 and all(.shot | .blocked == 7 and .eval == ["bads.test", "news.test", "other.test", "x.ads.test"])'
	is "$(grep -c 'list.txt: could not use 1 of its 7 rules, the first on line 8' err) $(wc -l <err)" "1 1"
}
check "listed hosts are blocked, but for exceptions and the page's own, and it says once what it left out" blocks

read_once() {
	mkfifo pipe
	cat hosts >pipe &
	shot $news/ "$news/?again" -f none --block-list pipe >results
	holds results 'map(.shot.blocked) == [1, 1]'
}
check "the list is read once for all pages" read_once

goes_on() {
	echo '<script>location = "//social.test:8002/"</script>' >pages/leaving.html
	shot $news/leaving.html -f none --eval ran --block-list list.txt >results
	holds results '.[0].shot.eval == ["bads.test", "social.test", "tracker.test", "other.test", "x.ads.test"]'
}
check "a page may lead to a listed host, and the one that it left is then blocked" goes_on

inner() {
	echo 'fetch("//ads.test:8002/a.js?worker").catch(() => {}).then(() => postMessage(0))' >pages/worker.js
	echo '<script src=//cdn.other.test:8002/a.js?own></script><script src=//ads.test:8002/a.js?frame></script>' >pages/frame.html
	echo '<iframe src=//other.test:8002/frame.html></iframe><iframe src=//ads.test:8002/frame.html?listed></iframe>
		<script>new Worker("worker.js").onmessage = () => window.done = true</script>' >pages/framing.html
	# shellcheck disable=SC2016
	printf '%s\n' '||ads.test^' '||cdn.other.test^$third-party' >inner.txt
	shot $news/framing.html -f none --wait-expr window.done --block-list inner.txt >results
	holds results '.[0].shot.blocked == 3'
	is "$(grep -o 'GET [^ ]*?[a-z]*' server-8002.log | grep -v again)" "GET /a.js?own"
}
check "frames and workers are blocked too, and a frame's own site is no third party" inner

true_failures() {
	seq -f '<script src=//ads.test:8002/%g.js></script>' 120 >pages/many.html
	echo '<script src=missing.js></script><script src=unwanted.js></script>' >>pages/many.html
	shot $news/many.html -f none --block-list list.txt --block unwanted >results
	holds results '.[0].shot | .blocked > 120 and
		(.failed_requests | map(.url | sub(".*/"; "")) | unique) == ["missing.js", "unwanted.js"]'
}
check "what a list blocks is counted, and is not among the failed requests" true_failures

bad_lists() {
	echo '<!DOCTYPE html><title>Not found</title>' >wrong.txt
	refuses 2 'wrong.txt has no rule that can be used' shot $news/ --block-list wrong.txt
	refuses 2 'cannot read none.txt' shot $news/ --block-list none.txt
	refuses 1 'cannot go with blocking' shot --current --block-list hosts
	refuses 1 'cannot go with --mask or --hide-notices' shot --current --hide-notices
}
check "a file that is no list is refused, and so is --current" bad_lists

story='<main style="height: 3000px; background: #0f0"><h1>The story</h1></main>'
asks='We use cookies to measure visits. <button onclick="fetch(&quot;/agreed&quot;)">Accept all</button>'
bar='position: fixed; inset: auto 0 0; height: 450px; background: #f00; z-index: 99'
veil='position: fixed; inset: 0; background: rgba(0, 0, 0, .8); z-index: 50'

# page NAME HTML [OPTIONS]
page() {
	printf '<!DOCTYPE html><meta charset=utf-8><body style="margin: 0">%s' "$2" >"pages/$1.html"
	request "$1" "$news/$1.html" "${3-}" >>requests
}

page bar "$story<div style='$bar'>$asks</div>"
page locked "<style>html, body { height: 100%; overflow: hidden } body { position: fixed; width: 100% }</style>
	$story<div style='$veil'></div><div style='$bar'>$asks</div>" '"full_page":true'
page lazy "<style>body { overflow: hidden }</style>$story<p id=end></p><div style='$bar'>$asks</div>
	<script>onscroll = () => end.innerText = 'The end'</script>" '"scroll":true'
page modal "$story<style>::backdrop { background: #f00 }</style><dialog id=d onclose='fetch(\`/agreed\`)'>Wir verwenden
	Cookies. <button>Alle akzeptieren</button></dialog><script>d.showModal()</script>"
page shadow "$story<div><template shadowrootmode=open><div style='$bar'>$asks</div></template></div>"
echo "$asks" >pages/message.html
page framed "$story<div style='$veil'><iframe src=//cmp.test:8002/message.html></iframe></div>"
page late "$story<div id=n style='$bar; display: none'>$asks</div>" '"eval":"n.style.display = \"block\""'
page about "<main style='height: 3000px; background: #0f0'><h1>The story</h1><p>This site uses biscuits and cookie jars.
	<div class=cookie-banner>An example: <button>Accept</button></div></main><div style='$bar'>$asks</div>"

page shell "<header>Shop</header><div style='position: fixed; inset: 40px 0 0; background: #f00'>$asks</div>"
page wall "<div style='$bar'>$asks</div>"
page login "$story<div role=dialog style='$bar'>Sign in. We use cookies for that. <input type=password><button>Accept</button></div>"
page bakery "$story<div role=dialog class=cookie-modal style='$bar'>Oat cookies are in your basket. <button>OK</button></div>"
page menu "$story<nav style='$bar'><a href=a>Using cookies</a> <a href=b>Accept</a> <a href=c>Consent and tracking</a></nav>"
page surgery "$story<div role=dialog class=consent style='$bar'>I consent to the operation. <button>I agree</button></div>"
page header "$story<div class=cookie-notice-shown style='$bar'>The Daily <a href=a>Sport</a></div>"
page both "$story<div style='$veil'></div><div role=dialog style='$bar'>Your order</div>
	<div style='$bar; height: 50px'>$asks</div>"

shot -d out -f jpeg,text --hide-notices <requests >results.jsonl

hides() {
	for name in bar locked lazy modal shadow framed late about; do
		is "$name $(colour_at out/$name.jpg 600 400)" "$name 00FF00"
		has out/$name.txt 'The story'
		exits 1 grep -i cookies out/$name.txt
	done
	is "$(colour_at out/locked.jpg 600 2900)" 00FF00
	has out/lazy.txt 'The end'
	has out/about.txt 'An example: Accept'
	lacks server-8002.log /agreed
}
check "notices leave pictures and text, with their backdrops and locks, and nothing is agreed to" hides

keeps() {
	for name in shell wall login bakery menu surgery header both; do
		is "$name $(colour_at out/$name.jpg 600 400)" "$name FF0000"
	done
	is "$(colour_at out/both.jpg 600 200)" 000000
	lacks out/both.txt cookies
}
check "content that is fixed, is a dialog or is about cookies stays" keeps

done_testing
