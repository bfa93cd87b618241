#!/bin/sh
# What goes in and out of a lease besides CDP: commands, files, downloads, uploads and its tabs.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

mkdir -p site/file shared
head -c 3000000 /dev/urandom >site/file/report.bin
printf first >"shared/a b.txt"
echo secret >private.txt
ln -s "a b.txt" shared/link-inside
ln -s ../private.txt shared/link-outside
ln -s .. shared/way-out
hard=$scratch/site
start_sites
start_server --allow 127.0.0.1:8000 --share shared --leases 2 || bail_out "the server did not start"
lease -d '{"name":"job"}' >lease.json
id=$(jq -r .clone.id lease.json) url=$(jq -r .clone.cdp lease.json)

client() {
	timeout 600 node "$top/t/tools/lease-files.js" "$1" "${2:-$url}" "$site"
}

commands() {
	ask /leases/job/exec -d '{"command":"tr a-z A-Z; printf \"\\377\" >&2; exit 3","stdin":"tea"}' >out
	holds out '. == [{status: 3, stdout: "TEA", stderr: null, stderr_base64: "/w=="}]'
	is "$(ask "/leases/$id/exec" -d '{"command":["echo","a  *"]}' | jq -r .stdout)" "a  *"
	is "$(status_of "$api/leases/job/exec?token=$token" -d '{"command":"sleep 77","timeout":1}')" 504
	eventually 30 sh -c "! fc-clone exec $id -- ps | grep 'sleep 7[7]'"
	is "$(status_of "http${url#ws}/exec" -d '{"command":"id"}')" 401
}
check "a command's status and streams, by name or id, and only with the token" commands

files() {
	ask /leases/job/files/tmp/new/a%20b -T site/file/report.bin
	ask /leases/job/files/tmp/new/a%20b | cmp - site/file/report.bin
	exits 28 ask /leases/job/files/tmp/new/a%20b -X PUT -d start -H 'Content-Length: 99' -m 3
	ask /leases/job/files/tmp/new/a%20b | cmp - site/file/report.bin
	eventually 30 sh -c "[ \"\$(fc-clone exec $id -- ls -A /tmp/new)\" = 'a b' ]"
	is "$(status_of "$api/leases/job/files/tmp/new/a%20b?token=$token" -X PUT)" 411
	is "$(status_of "$api/leases/job/files/tmp/absent?token=$token")" 404
	is "$(status_of "$api/leases/job/files/tmp/new?token=$token" -T lease.json)" 400
	has body "is a folder"
}
check "a file is put and got whole, and one that is cut short changes nothing" files

slow_reader() {
	in_guest truncate -s 200M /tmp/large
	curl -s --limit-rate 20k -o part "$api/leases/job/files/tmp/large?token=$token" &
	eventually 30 test -s part
	in_guest sleep 5
	ask /leases/job/json/list -m 20
	kill $!
	in_guest truncate -s 2M /tmp/large
	is "$(ask /leases/job/files/tmp/large | wc -c)" 2097152
}
check "a slow reader of a file does not hold up its lease" slow_reader

# fetch SECONDS [TEXT]: reads /tmp/large at 20 kB/s for so long, after sending TEXT behind its request.
fetch() {
	python3 - "$token" "$@" <<-'END'
		import socket, sys, time
		client = socket.create_connection(("127.0.0.1", 9333))
		client.sendall(f"GET /leases/job/files/tmp/large?token={sys.argv[1]} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
		got, until = client.recv(1), time.time() + int(sys.argv[2])
		client.sendall("".join(sys.argv[3:]).encode())
		while piece := client.recv(2000 if time.time() < until else 1 << 20):
		    got = got[-9:] + piece
		    time.sleep(0.1 * (time.time() < until))
		sys.exit(not got.endswith(b"\r\n0\r\n\r\n"))
	END
}

steady_readers() {
	in_guest truncate -s 12M /tmp/large
	fetch 40 &
	fetch 5 'GET /healthz HTTP/1.1'
	wait $!
}
check "one that is steady gets all of it, and so does one that sends its next request early" steady_readers

sleepers_are() {
	[ "$(ask /metrics | sed -n 's/^fcvm_http_requests //p')" = "$1" ]
}

is_busy() {
	[ "$(status_of "$api/leases/job/exec?token=$token" -d '{"command":"true"}')" = 429 ]
}

many_commands() {
	for _ in $(seq 32); do
		curl -s --retry 20 --retry-delay 1 "$api/leases/job/exec?token=$token" -d '{"command":["sleep","50"]}' &
		echo $! >>sleepers
	done
	eventually 60 sleepers_are 32
	eventually 30 is_busy
	has body "32 commands"
	xargs kill <sleepers
	eventually 60 sleepers_are 0
}
check "a 33rd command at once is told to try again" many_commands

copies() {
	mkdir -p tree/empty "tree/a b"
	cp site/file/report.bin "tree/a b/-n"
	printf '#!/bin/sh\necho ran\n' | install /dev/stdin tree/run
	fc-clone cp tree "$id":/tmp
	is "$(in_guest /tmp/tree/run)" ran
	fc-clone cp "$id":/tmp/tree back
	diff -r tree back
	fc-clone cp "$id:/tmp/tree/a b/-n" .
	cmp ./-n site/file/report.bin
	refuses 1 "File exists" fc-clone cp "$id":/tmp/tree .
	refuses 1 "there is no file /tmp/absent" fc-clone cp "$id":/tmp/absent ./-n
	cmp ./-n site/file/report.bin
	in_guest ln -s /etc /tmp/tree/link
	refuses 1 "1 left out" fc-clone cp "$id":/tmp/tree again
	diff -r tree again
	refuses 2 "must be in a clone" fc-clone cp a b
}
check "fc-clone cp takes files and folders both ways, and no link" copies

delivered() {
	TMPDIR=$scratch/shared COMPANY=1 client download >said
	quiet cat said
	cmp saved.bin site/file/report.bin
}
with_client playwright-core "Playwright's download arrives whole in the shared folder, though another client has come and gone" delivered

undelivered() {
	is "$(client download)" canceled
	has server.log "the download report.bin was not delivered"
	curl -sf "http${url#ws}/downloads" >list
	holds list '.[0][-1] | .name == "report.bin" and .bytes == 3000000 and .file == null and (.undelivered | test("--share"))'
	ask "/leases/job/downloads/$(jq -r '.[-1].id' list)" | cmp - site/file/report.bin
}
with_client playwright-core "outside it, the download fails, and can be fetched over HTTP" undelivered

puppeteer() {
	client puppeteer
	cmp shared/new/folder/report.bin site/file/report.bin
	[ ! -e report.bin ] && [ ! -e elsewhere ]
}
with_client puppeteer-core "Puppeteer uploads and downloads, never through a link out, and sees one tab" puppeteer

tabs() {
	curl -sf "http${url#ws}/json/list" >list
	holds list '.[0] | map([.type, .title]) == [["page", "Form"]]'
	is "$(client page "$(jq -r '.[0].webSocketDebuggerUrl' list)")" Form
	is "$(curl -sf "http${url#ws}/json/version/" | jq -r .webSocketDebuggerUrl)" "$url"
}
with_client puppeteer-core "/json/list names the one tab, and a way to it" tabs

leaves_the_tab() {
	jq -c '.url = "data:text/html,<title>Other</title>"' lease.json | shoot -f none >out
	holds out '.[0].shot.title == "Other"'
	eventually 30 only_the_form
}
only_the_form() {
	ask /leases/job/json/list | jq -e 'map(.title) == ["Form"]' >/dev/null
}
with_client puppeteer-core "a capture in the lease leaves that tab alone" leaves_the_tab

proxied() {
	is "$(TMPDIR=$scratch/shared VIA=proxy client download)" canceled
}
with_client playwright-core "a client behind a proxy on this host has no use of the shared folder" proxied
release lease.json

with_client @playwright/mcp "Playwright's MCP server navigates, and sees one tab" client mcp "$door"

own_folders() {
	names alice bob
	mkdir shared/alice shared/bob
	start_server --allow 127.0.0.1:8000 --share shared --tokens tokens
	url=$(as_name bob lease | jq -r .clone.cdp)
	is "$(TMPDIR=$scratch/shared/alice client download)" canceled
	TMPDIR=$scratch/shared/bob quiet client download
}
with_client playwright-core "a name of --tokens has only its own folder in the shared one" own_folders

done_testing
