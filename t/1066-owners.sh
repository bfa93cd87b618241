#!/bin/sh
# One server for several names: what each may see and have, and forks over HTTP.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

bake_tiny common 2>bake.log || bail_out "cannot bake"

bad_files() {
	printf 'name token\n' >tokens
	refuses 2 "tokens, line 1: a token is 16 or more" fc-clone serve --tokens tokens
	names alice 'bob leases=many'
	refuses 2 "tokens, line 3: leases= takes a whole number" fc-clone serve --tokens tokens
	lacks err token-of
	names alice
	refuses 2 "the token of alice is also" env FCVM_TOKEN=token-of-alice-0123456789 fc-clone serve --tokens tokens
	refuses 2 "absent: No such" fc-clone serve --tokens absent
}
check "a bad file of tokens stops the server, and no token is shown" bad_files

apart() {
	names alice bob
	start_server --tokens tokens
	as_name alice lease -d '{"name":"payroll"}' >hers
	as_name alice answers 201 /leases/payroll/fork -d '{"name":"signed-in"}'
	as_name bob lease -d '{"name":"his-own"}' >his
	routes | python3 "$top/t/tools/trespass.py" token-of-alice-0123456789 token-of-bob-0123456789 hers his signed-in >out
	holds out '.[0] | .routes > 30 and .tried >= 6 * .routes and .reached > 12'
	is "$(as_name alice ask /forks | jq -r '.[].name') $(as_name bob ask /forks)" "signed-in []"
	as_name bob release his
	lacks server.log token-of
}
check "a second name can reach nothing of the first's, by any route" apart

same_names() {
	as_name alice lease -d '{"name":"job"}' >hers
	as_name bob lease -d '{"name":"job"}' >his
	as_name bob ask /leases/job >out
	holds out ".[0] | .clone == $(jq .clone his) and (.lease | .name == \"job\" and .owner == \"bob\" and .ttl_s == 3600)"
	claim <out >claimed
	as_name bob answers 201 /leases/job/fork -d '{"name":"signed-in"}'
	as_name bob answers 400 /leases/job/fork -d '{"name":"signed-in@alice"}'
	is "$(fc-golden show signed-in@bob | jq .fork.clone)" "$(jq .clone.id his)"
	[ "$(fc-golden show signed-in@alice | jq .fork.clone)" != "$(jq .clone.id his)" ]
	as_name bob ask /json/version | grep token=token-of-bob
	is "$(ask /leases | jq -c 'map(.owner)') $(ask /forks | jq -c 'map(.name)')" '["alice","bob"] ["signed-in@alice","signed-in@bob"]'
	answers 404 /leases/job
	answers 200 /leases/job@alice
	ask /metrics | grep -Fx 'fcvm_leases{state="live",owner="alice"} 1'
	has server.log "lease $(jq -r .clone.id his) for bob at 127.0.0.1: "
}
check "two names may use the same words, and the operator sees both" same_names

commands() {
	refuses 1 "$(jq -r .clone.id his) (job@bob)" fc-clone rm job
	script -qec 'fc-clone ls' /dev/null | grep "^$(jq -r .clone.id his) .* job "
	fc-clone rm job@bob
	eventually 10 health_is 1 0
	fc-clone logs job >out
	fc-clone exec job -- true
	fc-golden fork job by-hand
	is "$(fc-golden show by-hand | jq .fork.clone)" "$(jq .clone.id hers)"
	fc-clone rm job
	clones_are 0
	refuses 1 'no clone "job"' fc-clone logs job
	as_name bob lease -d "{\"name\":$(jq .clone.id hers)}" >his
	refuses 1 'no clone' fc-clone rm "$(jq -r .clone.id hers)"
	as_name bob release his
}
check "commands take a lease's name, unless that is ambiguous or could be an id" commands

goldens() {
	names 'alice forks=1' 'bob forks=0 goldens=by-hand,signed-in@alice'
	start_server --tokens tokens
	as_name alice lease -d '{"golden":"common"}' >held
	as_name alice answers 400 '/leases?golden=by-hand' -X POST
	as_name alice lease -d '{"golden":"signed-in","name":"job"}' >held
	holds held '.[0].golden.name == "signed-in@alice"'
	as_name bob answers 400 /leases -X POST
	has body 'no golden \"default\" that this token may use'
	as_name bob answers 400 '/leases?golden=common' -X POST
	for golden in by-hand signed-in@alice signed-in; do
		as_name bob answers 201 "/leases?golden=$golden" -X POST
	done
	holds body '.[0].golden.name == "signed-in@bob"'
	as_name bob answers 404 /forks/signed-in@alice -X DELETE
	as_name bob answers 404 /forks/by-hand -X DELETE
}
check "forks keep their owners over a restart, and a list says which other goldens a name has" goldens

fork_limit() {
	as_name alice answers 409 /leases/job/fork -X POST
	has body "limit on forks is 1"
	as_name alice answers 201 '/leases/job/fork?name=signed-in' -X POST
	holds body '.[0] | .name == "signed-in" and .parent == "signed-in@alice"'
	logged | grep ' owner=alice .* route=fork outcome=ok status=201 .* fork=signed-in@alice '
	folder=$(folder_of signed-in@alice)
	await_unused signed-in@alice
	as_name alice answers 204 /forks/signed-in -X DELETE
	[ ! -e "$folder" ]
	for n in 1 2 3; do
		curl -s -o /dev/null -w '%{http_code}\n' -X POST "$api/leases/job/fork?token=token-of-alice-0123456789" >"status$n" &
	done
	wait
	is "$(sort status? | xargs)" "201 409 409"
	for body in '{"name":"../x"}' '{"name":""}' '{"golden":"x"}' '[]'; do
		as_name alice answers 400 /leases/job/fork -d "$body"
	done
}
check "a limit on forks holds against requests at once, and replacing or deleting one works" fork_limit

built_goldens() {
	before=$(folder_of common)
	answers 409 /leases/job@alice/fork -d '{"name":"common"}'
	answers 404 /forks/common -X DELETE
	is "$(folder_of common)" "$before"
	bake_tiny built@alice 2>bake.log
	as_name alice answers 409 /leases/job/fork -d '{"name":"built"}'
	has body "not a fork"
	as_name alice answers 404 /forks/built -X DELETE
	start_server --golden by-hand
	lease -d '{"name":"job"}' >held
	answers 409 /leases/job/fork -d '{"name":"by-hand"}'
	answers 404 /forks/by-hand -X DELETE
	answers 201 /leases/job/fork -d '{"name":"branch","keep_tabs":true}'
	answers 201 '/leases/job/fork?name=branch&keep_tabs=true' -X POST
	is "$(fc-golden show branch | jq .fork.tabs)" true
	answers 204 /forks/branch -X DELETE
}
check "not even the operator's token replaces a built golden, or the server's own" built_goldens

hold() {
	blanks 1 | claim --cdp "$door" --hold "$1"
}

lease_limit() {
	names 'alice leases=1' bob
	start_server --tokens tokens
	as_name alice lease >hers
	as_name alice answers 429 /leases -X POST
	has body "limit on leases is 1"
	as_name alice answers 429 /links -d '{"html":""}'
	as_name alice release hers
	curl -sN -m 30 -H 'Sec-WebSocket-Key: x' "$api/?token=token-of-alice-0123456789" >frames &
	first=$!
	eventually 10 claims_are 1
	as_name alice hold 0 >out &
	eventually 10 health_is 1 1
	as_name bob hold 0 >out
	eventually 10 health_is 1 1
	kill $first
	wait $!
}
check "a name at its limit waits for its own clones, or is refused, and holds up no other" lease_limit

# queue NAME N: so many requests, which each note their turn and end their lease.
queue() {
	for _ in $(seq "$2"); do
		{
			as_name "$1" lease >"$1.$queued" 2>/dev/null && echo "$1" >>turns && as_name "$1" release "$1.$queued"
		} &
		queued=$((queued + 1))
		eventually 10 health_is 1 $((queued < 5 ? queued : 5))
	done
}

fair() {
	names alice bob
	start_server --tokens tokens --leases 1 --queue 5
	as_name alice lease >held
	queued=0
	queue alice 5
	for n in 4 3; do
		queue bob 1
		eventually 10 grep -q busy alice.$n
	done
	as_name bob answers 429 /leases -X POST
	as_name alice release held
	eventually 20 health_is 0 0
	is "$(xargs <turns)" "bob alice bob alice alice"
}
check "names take turns in the queue, and none can fill it against another" fair

crowds() {
	stop_server
	# shellcheck disable=SC3045
	ulimit -n 82
	start_server --tokens tokens --leases 1 --queue 1
	for _ in $(seq 21); do
		curl -s -H 'Content-Length: 9' -d '' "$api/pdf?token=token-of-alice-0123456789" &
		echo $! >>stalled
	done
	eventually 10 sh -c "curl -s '$api/metrics?token=$token' | grep -x 'fcvm_http_requests{owner=.alice.} 21'"
	as_name alice answers 429 /forks
	as_name bob answers 200 /forks
	xargs kill <stalled
}
check "nor can one's slow requests take all 24 processes that the limit on files allows" crowds

hang_up() {
	lines=$(wc -l <server.log)
	kill -HUP "$(cat server.pid)"
	eventually 10 sh -c "tail -n +$((lines + 1)) server.log | grep -q '$1'"
}

reload() {
	names alice bob
	start_server --tokens tokens --leases 2
	as_name alice lease >hers
	as_name bob lease >his
	as_name bob lease >waiting 2>&1 &
	eventually 10 health_is 2 1
	echo alice >tokens
	hang_up 'stay as they were: tokens, line 1'
	as_name bob answers 200 /leases
	names alice carol
	sed -i 's/token-of-alice/token-of-anew/' tokens
	hang_up 'names in it: 2'
	exits 22 wait $!
	has waiting withdrawn
	eventually 10 health_is 1 0
	exits 1 claim <his >out
	has server.log "lease $(jq -r .clone.id his) for bob at 127.0.0.1: ended (withdrawn)"
	ask /metrics | grep -Fx 'fcvm_leases_ended_total{reason="withdrawn",owner="bob"} 1'
	as_name bob answers 401 /leases
	as_name alice answers 401 /leases
	as_name anew answers 200 "/leases/$(jq -r .clone.id hers)"
	as_name carol hold 0 >out
}
check "SIGHUP ends a withdrawn name's leases, keeps those of a new token, and survives a bad file" reload

no_operator() {
	names alice
	token='' start_server --tokens tokens
	is "$(status_of "$api/leases") $(status_of "$api/leases?token=")" "401 401"
	as_name alice answers 200 /leases
}
check "with --tokens, the operator needs no token" no_operator

installed() {
	make -s -C "$top" -o all install B="$build" DESTDIR="$scratch/root" PREFIX=/usr
	PATH=$scratch/root/usr/bin:$PATH
	start_server
	lease -d '{"name":"job"}' >held
	answers 201 /leases/job/fork -d '{"name":"installed"}'
	fc-golden verify installed
}
check "a server forks as it is installed, with its helper in another folder" installed

done_testing
