#!/bin/sh
# Leases, prepared clones, DevTools and forks, with Chromium and other people's clients.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

page=$site/button.html
serve_folder 8000 "$top/fixtures/pages"

client() {
	timeout 600 node "$top/t/tools/clients.js" "$@"
}

# A client that never finishes its request is waited out during the tests that follow.
start_server --allow 127.0.0.1:8000 || bail_out "the server did not start"
python3 -c 'import socket; s = socket.create_connection(("127.0.0.1", 9333)); s.send(b"GET /"); print(s.recv(99))' >slow &

drives() {
	is "$(client "$1" "$door" "$page")" "session=42 member"
	is "$(colour_at "$1.png" 400 300)" 00FF00
	eventually 30 health_is 0 0
}
with_client playwright-core "Playwright opens a context, clicks and takes a picture" drives playwright
with_client playwright-core "Puppeteer does" drives puppeteer

operator() {
	timeout 600 node "$top/t/tools/view.js" "$@"
}

# with_operator DESCRIPTION FUNCTION
with_operator() {
	if command -v chromium-headless-shell >/dev/null; then with_client playwright-core "$@"; else skip "$1" "no Chromium"; fi
}

second_factor() {
	operator login "$door" "$api" "$token" "$site/second-factor.html" "
		curl -fsS -D head -o now.png '$api/leases/job/screenshot?token=$token' &&
		curl -fsS -o whole.jpg '$api/leases/job/screenshot?token=$token&format=jpeg&quality=50&full_page=true' &&
		curl -fsS '$api/leases/job?token=$token' | fc-cdp-shot --current -f markdown -o now.md >out"
	keep_picture view.jpg view
	is "$(identify -format '%m %wx%h %Q,' whole.jpg) $(identify -format '%m %wx%h' now.png)" "JPEG 1100x1500 50, PNG 1100x640"
	logged | grep " route=lease_screenshot origin=$site outcome=ok status=200 page_status=200 clone=.* capture_ms="
	has now.md ada
	eventually 30 health_is 0 0
}
with_operator "beside Playwright, captures change nothing, and an operator looks, takes over, types and hands back" second_factor

kept_failed() {
	fc-netslot --allow 127.0.0.1:8000 "$page" | fc-clone --keep-failed | exits 1 shoot -f none --eval 'absent()' >out
	id=$(jq -r .clone.id out)
	operator shows "$(fc-clone watch "$id")" waiting
	fc-clone rm "$id"
}
with_operator "the view shows the page of a clone that --keep-failed has kept" kept_failed

unleased() {
	endpoint=$(fc-netslot --allow 127.0.0.1:8000 "$page" | fc-clone --ttl 10m | jq -r .clone.cdp)
	is "$(client first "$endpoint" "$page" | xargs)" "session=42 member true"
}
with_client playwright-core "Playwright can use the tab of an ordinary request's clone" unleased
check "a slow client is cut off" eventually 15 has slow "408 Request Timeout"

ticks() {
	cut -d' ' -f14,15 "/proc/$1/stat"
}

prepared() {
	start_server --allow 127.0.0.1:8000 --prepared 1
	eventually 300 prepared_are 1
	pid=$(fc-clone ls | jq .clone.pid)
	sleep 0.5
	before=$(ticks "$pid")
	sleep 3
	is "$(ticks "$pid")" "$before"
	lease -d "{\"url\":\"$page\"}" >lease.json
	earliest=$(date +%s%3N)
	shoot -o page.jpg --eval 'Date.now()' <lease.json >out
	holds out ".[0] | .clone.start == \"prepared\" and .shot.title == \"waiting\""
	# The guest read its clock between these two times, and had been paused for longer than 3 s.
	holds out ".[0] | .shot.eval > $earliest + .timing.attach_ms + .timing.navigate_ms - 1000 and .shot.eval < $(date +%s%3N) + 1000"
	shoot -o page.jpg <lease.json >out
	release lease.json
}
check "a prepared lease costs no CPU, has the right time, and serves fc-cdp-shot twice" prepared

resumes() {
	names alice
	start_server --allow 127.0.0.1:8000 --tokens tokens
	as_name alice lease -d "{\"url\":\"$page\",\"name\":\"job\"}" |
		shoot -f none --eval 'document.cookie = "session=42"' >out
	take_over --take-over --allow 127.0.0.1:8000 --tokens tokens
	as_name alice answers 201 /leases/job/fork -m 900 -d '{"name":"signed-in"}'
	fc-clone cp out job:/tmp/out
	fc-clone exec job -- cat /tmp/out | cmp - out
	start_server --allow 127.0.0.1:8000 --tokens tokens
	as_name alice ask '/content?golden=signed-in' -d @- >page.html <<-EOF
		{"url": "$page", "addScriptTag": [{"content": "document.title = 'has ' + document.cookie"}]}
	EOF
	has page.html "<title>has session=42</title>"
}
check "a lease that has outlived an upgrade forks over HTTP, and a later server's capture has its cookie" resumes
stop_server

shell() {
	echo input | exits 7 fc-clone exec "$id" -- sh -c 'cat; echo oops >&2; exit 7' >out 2>err
	is "$(cat out err | xargs)" "input oops"
	fc-clone exec -t "$id" -- tty | grep /dev/pts/
	script -qec 'fc-clone ls' /dev/null | grep "^$id  *kept"
}
fc-netslot --allow 127.0.0.1:8000 about:blank | fc-clone --keep >kept
id=$(jq -r .clone.id kept)
check "exec has streams, a status and a terminal, and ls a table" shell

fork_while_connected() {
	mkfifo stay
	client login "$(jq -r .clone.cdp kept)" "$page" <stay >said &
	exec 3>stay
	eventually 300 has said "session=42 member" 2>/dev/null
	fc-golden fork "$id" member
	exec 3>&-
	wait $!
	is "$(tail -n 1 said)" session=42
	fc-golden use member "$page" "$page" | fc-netslot --allow 127.0.0.1:8000 | fc-clone -j 2 |
		shoot -d shots --format text --eval '[Math.random(), crypto.randomUUID()]' >out
	holds out 'all(.shot.title == "session=42 member") and ([.[].shot.eval[]] | unique | length) == 4'
}
with_client playwright-core "a fork's clones are logged in, with randomness of their own, and Playwright goes on" fork_while_connected

devtools() {
	client inspect "$(fc-clone ls | jq -r 'select(.clone.kept).clone.devtools | sub(".*ws="; "ws://")')" >out
	holds out '. == [{id: 1, result: {result: {type: "string", value: "session=42 member"}}}]'
}
with_client playwright-core "after the fork, the DevTools URL leads to the kept clone's page" devtools

with_tabs() {
	fc-golden fork --keep-tabs "$id" tabs
	client inspect "$(fc-golden use tabs about:blank | fc-clone --keep | jq -r '.clone.devtools | sub(".*ws="; "ws://")')" >out
	holds out '.[0].result.result.value == "session=42 member"'
}
with_client playwright-core "--keep-tabs leaves that page open in the fork's clones" with_tabs

done_testing
