#!/bin/sh
# fc-reqbench run, on the tiny guest.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

run() {
	fc-reqbench run --busy-host --warmups 1 "$@"
}

nothing_is_left() {
	! grep -qszF "FCVM_HOME=$FCVM_HOME/bench/" /proc/[0-9]*/environ && [ -z "$(ls "$FCVM_HOME/bench")" ]
}

echo '<p>a</p>' >page.html

measures() {
	run -o a --arms no-render -n 6 --seed 7 --revision abc page.html http://me:hunter2@a.test/
	holds a/record.jsonl '(.[0] | .sites == ["page.html", "http://me@a.test/"] and .settings.seed == 7 and
			.source == {revision: "abc", clean: false} and .golden.vmm == "'"$vmm_name"'" and .seal.problem == null)
		and .[-1].seal == .[0].seal and (.[1:-1] | map(.warmup) == [true] + [range(6) | null] and
			all((.stages | add) - .ms | fabs < 1) and all(.teardown_ms > 0 and .load >= 0) and
			all(.cpu.ms > .cpu.servers_ms and .cpu.servers_ms > 0))'
	is "$(jq -r 'select(.v).seal.programs."fc-clone"' a/record.jsonl)" "$(sha256sum <"$build/bin/fc-clone" | cut -c-64)"
	lacks a/record.jsonl "$scratch"
	nothing_is_left
	cp a/record.jsonl before
	exits 2 run -o a --arms no-render page.html
	cmp before a/record.jsonl
}
check "stages add up, servers' CPU is counted, and the record has no secrets" measures

# The load is faked in a mount namespace of the check's own.
busy() {
	exits 5 unshare --mount sh -c 'echo 2.01 0 0 1/1 1 >loadavg && mount --bind loadavg /proc/loadavg &&
		exec fc-reqbench run -o busy page.html' 2>err
	has err "load is 2.01"
	[ ! -e busy ]
}
check "it does not start on a busy host" busy

has_lines() {
	[ -f "$1" ] && [ "$(wc -l <"$1")" -ge "$2" ]
}

killed() {
	fc-reqbench run --busy-host -o killed --arms no-render -n 100000 about:blank &
	eventually 60 has_lines killed/record.jsonl 5
	kill -KILL $!
	eventually 60 nothing_is_left
	exits 5 fc-reqbench analyze killed >out
	holds out '.[0] | .arms."no-render".ms.n >= 2 and .failures.failed == 0 and (.gates.complete.passed | not)'
}
check "a killed run keeps what it measured, and leaves nothing running" killed

# The tiny guest has no browser, so every page fails; the leases are real.
open_loop() {
	exits 1 fc-reqbench load --busy-host -o load -n 3 --rate 1000 --leases 1 --prepared 1 --burst 2 2>err
	holds load/record.jsonl 'map(select(.type == "step") | [.rate, .sessions]) == [[1000, 3], [null, 2]] and
		(map(select(.type == "session")) | length == 7 and .[0].start == "prepared" and
			all(.error.stage == "render" and .service_ms > .checkout_ms) and
			(.[3] | .queue_ms > 0 and .client_ms > .queue_ms + .checkout_ms))'
	nothing_is_left
}
check "sessions arrive regardless of the cap, and their wait is counted" open_loop

mistakes() {
	refuses 2 'no arm "shot"' fc-reqbench run -o x --arms html,shot page.html
	refuses 2 "count of html" fc-reqbench run -o x --arms html:0 page.html
	refuses 2 "give -o DIR" fc-reqbench run page.html
	refuses 2 "no pages" fc-reqbench run -o x
	refuses 2 "operand 2: cannot open" fc-reqbench run -o x page.html missing.html
	refuses 2 "--rate takes a number" fc-reqbench load -o x --rate 1,fast
	refuses 2 "needs --burst" fc-reqbench load -o x --restores 1,2
	[ ! -e x ]
}
check "mistakes are named before anything runs" mistakes

done_testing
