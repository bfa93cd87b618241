#!/bin/sh
# Capture and replay through real clones, on a host with no route.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/jail.sh
. "$top/t/tools/jail.sh"

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stand-in \
	-keyout key.pem -out certificate.pem 2>/dev/null
serve 443 python3 -I "$top/t/bench/corpus-site.py" 127.0.0.1 certificate.pem key.pem "shop.test/=$top/fixtures/pages/hard"
serve_folder 8000 .

captures() {
	fc-netslot --dns 127.0.0.1 --allow 127.0.0.1:443 https://shop.test/shop.html |
		fc-reqbench capture -k -d captures >out
	mv "$(jq -r .shot.files.har out)" shop.har.gz
	gzip -dc shop.har.gz >shop.har
	holds shop.har '.[0].log.entries | any(.request.url == "https://shop.test/shop.css" and .response.content.size > 0)'
}
check "a page is captured through a clone" captures

faithful() {
	before=$(wc -l <server-443.log)
	if is_real_root; then
		prepare_user
		mkdir user/home
		cp -RL "$FCVM_HOME/goldens" "$FCVM_HOME/store" user/home
		chown -R 54321 user/home
		as_user fc-reqbench fidelity shop.har >out
	else
		fc-reqbench fidelity shop.har >out
	fi
	holds out '.[0] | .passed and .hits >= 2 and .misses == 0'
	is "$(wc -l <server-443.log)" "$before"
}
check "its replay, for an ordinary user, is faithful and never asks the site" faithful

archived() {
	page=http://127.0.0.1:8002/tutorial/appetite.html
	serve_folder 8002 "$build/sites/python"
	server=$!
	fc-netslot --allow 127.0.0.1:8002 $page | fc-clone | shoot -f jpeg,warc -o live.jpg >out
	holds out '.[0].shot | .cut == null and (.title | contains("Appetite"))'
	kill "$server"
	eventually 10 ended "$server"
	echo $page | fc-reqbench replay --log warc.log live.warc.gz | fc-clone | shoot -o again.jpg >out
	keep_picture live.jpg warc-live
	keep_picture again.jpg warc-replayed
	holds warc.log 'map(select(.url)) | length > 10 and all(.hit)'
	cmp live.jpg again.jpg
}
if [ -d "$build/sites/python" ]; then
	check "a real page, replayed from its WARC with the site gone, has the same picture" archived
else
	skip "a real page from its WARC" "it needs python3-doc, and: make sites"
fi

fenced() {
	sysctl -qw net.ipv4.ip_forward=1
	jq '.log.entries[0].request.url = "https://other.test:8443/"' shop.har >other.har
	echo about:blank | jq -R '{url: .}' | fc-reqbench replay --linger 0 --log log other.har >waiting
	eventually 20 ended "$(jq .replay.pid waiting)"
	fc-netslot --mode veth --allow 127.0.0.1:8000 <waiting | fc-clone --keep >line
	id=$(jq -r .clone.id line)
	exits 1 in_guest wget -qO- http://127.0.0.1:8000/key.pem
	lacks server-8000.log key.pem
	jq '.url = "https://other.test:8443/"' line | shoot -o page.jpg >out
	holds out '.[0].shot.status == 200'
	holds log 'any(.kind == "dns" and .host == "other.test" and .hit) and
		any(.url == "http://127.0.0.1:8000/key.pem" and .status == 404)'
	server=$(fc-reqbench replay --stats | jq 'select(.log) | .pid')
	fc-clone rm "$id"
	eventually 30 ended "$server"
}
check "a late clone restarts the server, holds it, and reaches nothing else" fenced

done_testing
