#!/bin/sh
# The replay server, asked from the host.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

jq -n 'def entry($url; $response): {request: {method: "GET", url: $url}, response: ({status: 200} + $response)};
	{log: {entries: [
	entry("https://a.test/"; {content: {text: "a\u0000b"}, headers: [{name: "content-encoding", value: "br"}]}),
	entry("https://a.test:8443//x?q=a|b"; {content: {text: "/wA=", encoding: "base64"}}),
	entry("http://b.test/"; {status: 301, redirectURL: "https://a.test/"}),
	entry("http://b.test/big"; {content: {text: ("x" * 3000000)}}),
	entry("data:,a"; {})]}}' >x.har
{ printf '\357\273\277' && cat x.har; } | gzip >x.har.gz

# start OPTION...: leaves a replayed request in "line".
start() {
	echo https://a.test/ | fc-reqbench replay "$@" >line
	ports=$(jq -r '.replay | "\(.http) \(.https)"' line)
}

get() {
	curl -skm 20 --connect-to ":80:127.0.0.1:${ports% *}" --connect-to "::127.0.0.1:${ports#* }" "$@"
}

answers() {
	start --log log x.har.gz
	holds line '.[0] | .options.insecure and .net.replay == ["'"$PWD"'/x.har.gz"]'
	is "$(get --compressed -L http://b.test/ 'https://a.test:8443//x?q=a|b' | od -An -tx1)" " 61 00 62 ff 00"
	is "$(get http://b.test/big | wc -c)" 3000000
	is "$(get -I -o /dev/null -w '%{http_code}' http://b.test/big --next -sm 20 \
		"http://127.0.0.1:${ports% *}/" -H 'Host: b.test' -w '%{http_code}')" 200301
	is "$(get -w '%{http_code}' http://a.test/ https://c.test/)" 404404
	is "$(get -w '%{http_code}' -d a https://a.test/)" 404
	busybox nslookup -type=a A.test "127.0.0.1:$(jq .replay.dns line)" | grep 192.0.2.1
	fc-reqbench replay --stats >stats
	holds stats '.[0] | [.hits, .misses, .lookups] == [6, 3, 1]'
	holds log 'length == 10 and all(.v == 1 and (.at / 1000 - now | fabs) < 60) and
		(.[1] | [.kind, .host, .url, .status, .hit] == ["https", "a.test", "https://a.test/", 200, true]) and
		(.[6] | [.kind, .status, .hit] == ["http", 404, false]) and
		(.[9] | [.kind, .host, .hit] == ["dns", "a.test", true])'
	get --request-target "$(printf '/\033[2J\302\233')" http://b.test/
	holds log '.[-1].url == "http://b.test/%1B[2J%C2%9B"'
	grep '^CapEff:.0*$' "/proc/$(jq .replay.pid line)/status"
}
check "hits, misses and names are answered, counted and logged" answers

lifetime() {
	start --linger 1 x.har
	first=$(jq .replay.pid line)
	start --linger 1 ./x.har
	is "$(jq .replay.pid line)" "$first"
	echo >>x.har
	start --linger 0 x.har
	[ "$(jq .replay.pid line)" != "$first" ]
	eventually 10 ended "$first"
}
check "a server is shared until its file changes, and then ends" lifetime

posts() {
	jq -n '{log: {entries: [("{\"q\":\"cats\",\"t\":1}", "{\"q\":\"dogs\",\"t\":2}") | {
		request: {method: "POST", url: "https://a.test/", postData: {text: .}},
		response: {status: 200, content: {text: (fromjson.q)}}}]}}' >posts.har
	start posts.har
	for body in '{"q":"dogs","t":2}' '{"q":"cats","t":1}' '{"q":"dogs","t":1111}'; do
		get -d "$body" https://a.test/
	done >got
	is "$(cat got)" dogscatsdogs
}
check "POSTs to one URL are told apart by their bodies" posts

# beside NAME: a capture whose one body is that file.
beside() {
	jq -n --arg name "$1" '{log: {entries: [{request: {url: "https://a.test/"},
		response: {status: 200, content: {_file: $name}}}]}}' >folder/x.har
}

bodies_beside() {
	mkdir -p folder/bodies
	printf '\377\0a' >folder/bodies/1.bin
	echo private >private
	ln -s ../private folder/link
	beside bodies/1.bin
	start folder/x.har
	get https://a.test/ | cmp - folder/bodies/1.bin
	for name in ../private "$PWD/private" link; do
		beside "$name"
		refuses 1 "outside the capture's folder" fc-reqbench replay folder/x.har
	done
	beside gone
	refuses 1 "the file gone: No such file" fc-reqbench replay folder/x.har
}
check "bodies may lie beside a capture, and nowhere else" bodies_beside

# record NAME OPTION...: wget's WARC of some of the site.
record() {
	name=$1
	shift
	wget -q -O /dev/null --warc-file "$name" "$@" http://127.0.0.1:8020/packed http://127.0.0.1:8020/moved \
		'http://127.0.0.1:8020/bytes?a|b'
}

ask() {
	curl -sLm 20 --compressed --connect-to "::127.0.0.1:${ports% *}" "$@" http://127.0.0.1:8020/packed \
		http://127.0.0.1:8020/moved 'http://127.0.0.1:8020/bytes?a|b'
}

from_wget() {
	serve 8020 python3 -I "$top/t/tools/archived-site.py"
	ports=8020 ask >wanted
	record first --warc-cdx --no-warc-compression
	record second --warc-dedup first.cdx
	has first.warc 'WARC-Target-URI: <http'
	gzip -dc second.warc.gz | grep -a 'WARC-Type: revisit'
	start first.warc
	ask | cmp - wanted
	start second.warc.gz first.warc
	ask | cmp - wanted
	refuses 1 "second.warc.gz: record 3: it is a revisit of http://127.0.0.1:8020/packed" fc-reqbench replay second.warc.gz
	head -c 1400 first.warc >cut.warc
	refuses 1 "cut short" fc-reqbench replay cut.warc
	tr -d '\r' <first.warc >edited.warc
	refuses 1 "record 1: it does not end where its Content-Length says" fc-reqbench replay edited.warc
	refuses 1 "neither a HAR nor a WARC" fc-reqbench replay first.cdx
	refuses 1 "it is a WARC" fc-reqbench fidelity first.warc
}
check "wget's WARCs are replayed, with their revisits, and damage is named" from_wget

bad_input() {
	head -c 200 x.har.gz >cut.har.gz
	head -c 200 x.har >cut.har
	echo '{}' >other.json
	sed 's|/wA=|*|' x.har >base64.har
	sed 's|http://b.test/big|http://b.test:8443/|' x.har >ports.har
	refuses 1 "cut.har.gz: its gzip data is damaged" fc-reqbench replay cut.har.gz
	refuses 1 "cut short in entry 1" fc-reqbench replay cut.har
	refuses 1 "no log.entries" fc-reqbench replay other.json
	refuses 1 "entry 2: its body: malformed base64" fc-reqbench replay base64.har
	refuses 1 "HTTP and HTTPS on port 8443" fc-reqbench replay ports.har
	refuses 2 "cannot read none.har" fc-reqbench replay none.har
	refuses 2 "both a capture and the log" fc-reqbench replay --log x.har x.har
	refuses 1 "no original" fc-reqbench fidelity x.har.gz
	echo '{"url":"http://b.test/","options":{"proxy":"http://p.test"}}' |
		refuses 1 "cannot have a proxy" fc-reqbench replay x.har.gz
}
check "bad files and requests are refused by name" bad_input

missing_capture() {
	exits 2 fc-netslot --replay "$PWD/none.har" about:blank 2>err
	has err none.har
}
check "fc-netslot refuses a missing capture before its first request" missing_capture

done_testing
