#!/bin/sh
# fc-clone serve, with the tiny guest.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

memory_mode=$([ -w /dev/userfaultfd ] && echo copy || echo file)
bearer="Authorization: Bearer $token"

bad_starts() {
	exits 2 fc-clone serve 2>err
	has err FCVM_TOKEN
	export FCVM_TOKEN=x
	exits 3 fc-clone serve --golden missing
	exits 2 fc-clone serve --listen nowhere
	exits 2 fc-clone serve --allow example.com
	exits 2 fc-clone serve --mode fast
}
check "it needs a token, and refuses bad settings at once" bad_starts

one_connection() {
	printf '\357\273\277%s\r\n' "$token" >token.txt
	start_server --token-file token.txt --allow 127.0.0.1:8000 --mode "$memory_mode" --mode user --host fcvm.test
	is "$(ss -Hltn 'sport = :9333' | awk '{ print $4 }')" 127.0.0.1:9333
	blanks 3 | claim --cdp "$door" >out
	eventually 10 clones_are 0
	is "$(grep -o 'lease [0-9a-f]* .*cold' server.log | cut -d' ' -f2 | sort -u | wc -l)" 3
	ask /json/version >out
	holds out ".[0].webSocketDebuggerUrl == \"$door\""
}
check "each connection gets a clone of its own, which ends with it" one_connection

life() {
	lease -d '{"ttl":"10m","proxy":"http://me:hunter2@127.0.0.1:8000"}' >a
	holds a '.[0] | .clone.start == "cold" and .net.allow == ["127.0.0.1:8000"]
		and .net.proxy == "http://me@127.0.0.1:8000" and (.clone.cdp | startswith("ws://127.0.0.1:9333/leases/"))'
	is "$(jq -r .mem.mode a)" "$memory_mode"
	claim <a
	claim <a
	ask /leases >list
	holds list ".[0] | length == 1 and .[0].id == $(jq .clone.id a) and .[0].ttl_s == 600"
	ask /metrics >metrics
	has metrics 'fcvm_leases{state="live"} 1'
	has metrics 'fcvm_checkout_seconds_count{start="cold"} 4'
	release a
	clones_are 0
	exits 1 claim <a
	is "$(status_of -H "$bearer" -X DELETE "$api/leases/$(jq -r .clone.id a)")" 404
	lacks server.log hunter2
}
check "a lease lasts from POST to DELETE" life

strangers() {
	for path in leases metrics json/version ""; do
		is "$(status_of "$api/$path") $(status_of "$api/$path?token=${token}x")" "401 401"
	done
	is "$(status_of -X POST "$api/leases") $(status_of -X DELETE "$api/leases/x")" "401 401"
	is "$(status_of "$api/healthz")" 200
	is "$(status_of -H "$bearer" -H 'Host: rebound.test:9333' "$api/leases")" 403
	is "$(status_of -H "$bearer" -H 'Host: FCVM.test:9333' "$api/leases")" 200
	is "$(status_of -H "$bearer" -H 'Origin: http://page.test' -X POST "$api/leases")" 403
	is "$(status_of -H "$bearer" -H 'Origin: null' "$api/leases")" 403
	lacks server.log "$token"
	clones_are 0
}
check "the token, Host and Origin are checked" strangers

own_url() {
	lease >a
	lease >b
	lacks a "$token"
	secret=$(jq -r '.clone.cdp | sub(".*/"; "")' a)
	jq -c ".clone.cdp |= sub(\"[^/]*\$\"; \"$secret\")" b | exits 1 claim >out
	has out 404
	is "$(status_of "$api/leases?token=$secret")" 401
	ask /leases >list
	lacks list "$secret"
	lacks server.log "$secret"
	release a
	release b
}
check "one lease's URL opens no other" own_url

bad_requests() {
	for body in '[' '{"net":{"allow":["10.0.0.0/8"]}}' '{"golden":"../x"}' '{"golden":"missing"}' '{"ttl":"2h"}' \
		'{"url":"file:///etc/passwd"}' '{"proxy":"@/etc/passwd"}'; do
		is "$body $(status_of -H "$bearer" -d "$body" "$api/leases")" "$body 400"
		holds body '.[0].error.message | length > 10'
	done
	is "$(head -c 70000 /dev/zero | status_of -H "$bearer" --data-binary @- "$api/leases")" 413
	is "$(status_of -H "X: $(printf %020000d 0)" "$api/healthz")" 431
	is "$(status_of -H "$bearer" -X PUT "$api/leases") $(status_of "$api/nothing")" "405 404"
	eventually 10 health_is 0 0
}
check "bad and oversized requests are refused, with the cause" bad_requests

queue() {
	start_server --leases 1 --queue 2
	lease >first
	lease >second &
	second=$!
	eventually 10 health_is 1 1
	lease >third 2>&1 &
	eventually 10 health_is 1 2
	is "$(status_of -H "$bearer" -X POST "$api/leases")" 429
	has head Retry-After

	# Another address takes the place of this one's newest.
	lease --interface 127.0.0.2 >other &
	other=$!
	eventually 10 has third '"busy"'
	release first
	wait $second
	health_is 1 1
	release second
	wait $other
	holds other '.[0].timing.queue_ms > 0'

	exits 28 lease -m 0.2
	eventually 10 health_is 1 0
}
check "the queue is bounded and fair, and forgets a client that has gone" queue

lifetimes() {
	start_server --idle 300ms
	blanks 1 | exits 1 claim --cdp "$door" --hold 30 >out
	has out --idle
	blanks 1 | exits 1 claim --cdp "$door&ttl=100ms" --hold 30 >out
	has out --ttl
	lease >a
	eventually 10 health_is 0 0
}
check "idle and total lifetimes end a lease, and say so" lifetimes

# held_up LOCK COMMAND...: runs it once that lock is taken, which it stays for longer than --idle.
held_up() {
	flock "$FCVM_HOME/$1" sh -c 'echo taken; sleep 4' | { read -r _ && shift && "$@"; }
}

slow_forks() {
	start_server --idle 3s
	id=$(lease | jq -r .clone.id)
	held_up store fc-golden fork "$id" slow
	held_up goldens/.forking@ answers 201 "/leases/$id/fork?name=slow" -X POST
	fc-clone exec "$id" -- true
	eventually 10 health_is 0 0
	fc-golden rm slow
}
check "a lease is not idle while it is being forked, and is so afterwards" slow_forks

awaits_store() {
	readlink "/proc/$1/fd/"* | grep -q '/store$'
}

queued_forks() {
	start_server --idle 3s
	id=$(lease | jq -r .clone.id)
	exec 8<"$FCVM_HOME/store"
	flock 8
	earlier=
	for n in 1 2 3 4 5 6 7 8 9; do
		fc-golden fork "$id" "queued$n" 8<&- &
		eventually 10 awaits_store $!
		[ "$n" = 9 ] || earlier="$earlier $!"
	done
	for each in $earlier; do kill "$each"; done
	sleep 4
	exec 8<&-
	wait $!
	fc-golden rm queued9
}
check "a fork holds its lease however many came before it" queued_forks

rebuilt() {
	start_server --prepared 2 --linger 1
	eventually 20 prepared_are 2
	lease >old
	holds old '.[0].clone.start == "prepared"'
	eventually 20 prepared_are 2
	bake_tiny --memory 64
	lease >new
	claim <old
	claim <new
	is "$(readlink "$FCVM_HOME/goldens/default" | cut -d/ -f3)" \
		"$(sed -n 's|.*/store/\([^/]*\)/root .*|\1|p' "/proc/$(fc-clone ls | jq "select(.clone.id == $(jq .clone.id new)).clone.pid")/mountinfo")"
}
check "a rebuilt golden is picked up, and older leases go on" rebuilt

old_pool() {
	eventually 20 prepared_are 2
	mv "$FCVM_HOME/goldens/default" aside
	is "$(status_of "$api/healthz") $(status_of -H "$bearer" -X POST "$api/leases")" "503 503"
	mv aside "$FCVM_HOME/goldens/default"
	is "$(status_of "$api/healthz")" 200
}
check "the old golden's prepared clones end, and a server with no golden is not healthy" old_pool

drains() {
	pid=$(cat server.pid)
	kill "$pid"
	eventually 10 has server.log draining
	is "$(status_of "$api/healthz") $(status_of -H "$bearer" -X POST "$api/leases")" "503 503"
	claim <new
	release new
	exits 1 ended "$pid"
	release old
	eventually 10 ended "$pid"
}
check "SIGTERM drains" drains

killed() {
	start_server --proxy http://127.0.0.1:1 --advertise wss://fcvm.test:443
	is "$(status_of -H "$bearer" -d '{"proxy":"http://127.0.0.1:2"}' "$api/leases")" 400
	lease >a
	has a '"cdp":"wss://fcvm.test:443/leases/'
	stop_server
	eventually 10 ended "$(fc-clone ls | jq "select(.clone.id == $(jq .clone.id a)).clone.pid" | grep . || echo 0)"
}
check "a server's proxy and advertised address hold, and its leases end if it is killed" killed

done_testing
