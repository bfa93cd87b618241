#!/bin/sh
# One fc-clone serve taking the place of another.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

in_backlog() {
	[ "$(ss -Hltn 'sport = :9333' | awk '{ print $2 }')" = "$1" ]
}

everything_passes() {
	names alice
	start_server --tokens tokens --leases 2
	as_name alice lease -d '{"name":"job","ttl":600}' >kept
	curl -sN -m 60 -H 'Sec-WebSocket-Key: x' "$api/?token=$token" >frames &
	connected=$!
	eventually 10 health_is 2 0
	lease >queued &
	queued=$!
	eventually 10 health_is 2 1
	mkfifo rest
	curl -sS -m 60 -H 'Content-Length: 15' -H Transfer-Encoding: -H Expect: -X POST -T - "$api/leases?token=$token" <rest >arriving &
	arriving=$!
	exec 3>rest
	printf '{"name":' >&3
	eventually 10 sh -c "[ \$(ss -Htnp 'sport = :9333' | grep -c pid=$(cat server.pid),) = 2 ]"
	take_over --take-over --tokens tokens --leases 4 3>&-
	wait $queued
	exits 1 ended "$(cat old.pid)"
	printf '"late"}' >&3
	exec 3>&-
	wait $arriving
	holds arriving '.[0].lease.name == "late"'
	eventually 10 ended "$(cat old.pid)"

	health_is 4 0
	claim <kept >out
	is "$(as_name alice ask /leases | jq -c 'map([.name, .ttl_s])')" '[["job",600]]'
	fc-clone logs job >out
	as_name alice release kept
	exits 1 ended $connected
	kill $connected
	eventually 10 has server.log "ended (disconnected)"
	release queued
	release arriving
	clones_are 0
}
check "leases, their URLs and owners, the queue and a request that is arriving all pass to the successor" everything_passes

backlog() {
	kill -STOP "$(cat server.pid)"
	for n in $(seq 40); do
		curl -sS -m 60 "$api/healthz" >"health.$n" &
	done
	eventually 10 in_backlog 40
	{
		eventually 10 sh -c "ss -Hxl | grep -q ' 1 .*/serve\.'"
		kill -CONT "$(cat old.pid)"
	} &
	take_over --take-over
	eventually 10 ended "$(cat old.pid)"
	eventually 10 sh -c "[ \$(cat health.* | grep -c '\"ok\":true') = 40 ]"
}
check "so do the connections that nobody has accepted" backlog

only_if_asked() {
	export FCVM_TOKEN=$token
	lease >held
	refuses 1 "another fc-clone serve has it; --take-over" fc-clone serve
	refuses 3 'no golden "absent"' fc-clone serve --take-over --golden absent
	python3 - "$FCVM_HOME"/run/serve.* <<-'EOF'
		import socket, sys
		with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
		    server.connect(sys.argv[1])
		    for word in b'{"ask":"port","v":1,"insist":true}', b"{}":
		        server.send(word)
		        server.recv(99)
	EOF
	eventually 10 has server.log "a successor failed"
	claim <held >out
	kill "$(cat server.pid)"
	eventually 10 has server.log draining
	take_over
	answers 200 /healthz
	eventually 10 ended "$(cat old.pid)"
	claim <held >out
	release held
}
check "a server gives way only when asked or draining, and goes on if its successor fails" only_if_asked

withdrawn() {
	names alice bob
	start_server --tokens tokens
	as_name alice lease >hers
	as_name bob lease >his
	names alice
	take_over --take-over --tokens tokens
	eventually 10 clones_are 1
	claim <hers >out
	kill "$(cat server.pid)"
	as_name alice release hers
	eventually 10 ended "$(cat server.pid)"
	exits 2 ls "$FCVM_HOME"/run/serve.*
}
check "a name that the successor lacks loses its leases, and the last server leaves no socket" withdrawn

rounds_of() {
	grep -c "^$1 " rounds || :
}

has_done() {
	[ "$(rounds_of "$1")" -ge "$2" ]
}

under_load() {
	start_server --leases 3 --restores 2
	python3 "$top/t/tools/steady-load.py" "$token" stop >rounds &
	load=$!
	for _ in $(seq 10); do
		eventually 30 has_done kept $(($(rounds_of kept) + 2))
		take_over --take-over --leases 3 --restores 2
		cat old.pid >>retired
	done
	eventually 30 has_done capture $(($(rounds_of capture) + 1))
	: >stop
	wait $load
	quiet sed '/ ok$/d' rounds
	is "$(cut -d' ' -f1 rounds | sort -u | xargs)" "capture connected health kept slow"
	eventually 10 sh -c "[ \$(grep -c ' route=links' server.log) = $(rounds_of capture) ]"
	while read -r pid; do
		eventually 10 ended "$pid"
	done <retired
	eventually 10 clones_are 0
}
check "ten upgrades under load refuse and lose no request" under_load

done_testing
