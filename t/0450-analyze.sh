#!/bin/sh
# fc-reqbench analyze and report, on records whose figures are known.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# shellcheck disable=SC2016
shared='def seal: {problem: null, programs: {"fc-clone": "aa"}, vmm: "bb", golden: "cc"};
	def begin($kind): {type: "begin", v: 1, kind: $kind, load: 2, own_load: 3, seal: seal,
		host: {cores: 8}, golden: {vmm: "firecracker", accel: "kvm", options: {vcpus: 2}}};
	def finish: {type: "end", seal: seal};'

jq -nc "$shared"'
	def dns: {type: "dns", when: ., hosts: [{host: "a.test", resolved: true, logged: true}]};
	begin("run") + {settings: {arms: {screenshot: 200, "no-render": 200}}, corpus: {replayed: true},
		sites: ["https://a.test/", "https://a.test/b"]},
	("before" | dns),
	(range(30) | {type: "attempt", arm: "screenshot", site: 0, warmup: true, ms: 9999, load: 1}),
	(range(200) | {type: "attempt", site: (. % 2), at_s: ., load: 5} +
		({arm: "screenshot", ms: (500 + .), stages: {restore: 100, capture: (400 + .)}, cpu: {ms: 700}},
		 {arm: "no-render", ms: (100 + . % 5)})),
	("after" | dns), finish' >good

# edited FOLDER FILTER: the good record, with the jq filter applied to each line.
edited() {
	mkdir -p "$1"
	jq -c "$2" good >"$1/record.jsonl"
}

figures() {
	edited plain .
	fc-reqbench analyze plain >out
	holds out '.[0] | .publishable and .reasons == [] and (.emulated | not) and
		(.failures | [.attempts, .failed, .low_percent, .high_percent] == [430, 0, 0, 0.85]) and
		(.arms.screenshot | (.ms | [.n, .median, .mean, .p90, .p99] == [200, 599.5, 599.5, 679.1, 697.01]
			and (.low - 586 | fabs) < 2 and (.high - 613 | fabs) < 2) and
			.stages.capture.median == 499.5 and .cpu_ms.mean == 700 and
			(.sites | map(.ms.median) == [599, 600]))'
	gzip plain/record.jsonl
	fc-reqbench analyze plain | cmp - out
}
check "a good record is publishable, without its warm-ups, gzipped or not" figures

# fails GATES TEXT FILTER
fails() {
	edited case "$3"
	exits 5 fc-reqbench analyze case >out
	is "$(jq -r 'select(.publishable == false).reasons | map(sub(":.*"; "")) | join(" ")' out)" "$1"
	has out "$2"
}
check "199 requests are too few" fails count "199 measured" 'select(.ms != 699)'
check "a failed warm-up counts" fails failures "30 of 430" 'if .warmup then .error = {code: "timeout"} else . end'
check "a busy start" fails quiet "2.01 at the start" 'if .kind then .load = 2.01 else . end'
check "a busy moment" fails quiet "at most 5.01" 'if .ms == 650 then .load = 5.01 else . end'
check "a program that changed" fails seal "changed during the run: programs" \
	'if .type == "end" then .seal.programs."fc-clone" = "ab" else . end'
check "a golden that does not belong" fails seal "damaged" 'if .seal then .seal.problem = "damaged" else . end'
check "a drift upwards" fails drift "differ by 11.00" 'if .arm == "no-render" and .at_s >= 100 then .ms += 11 else . end'
check "a drift downwards" fails drift "differ by -11.00" 'if .arm == "no-render" and .at_s < 100 then .ms += 11 else . end'
check "noise that could hide a drift" fails drift "differ by 0.00" 'if .arm == "no-render" then .ms += .at_s % 100 * 9 else . end'
check "a lookup that the server did not see" fails dns "after the run, a.test was not in" \
	'if .when == "after" then .hosts[0].logged = false else . end'
check "a host that did not resolve" fails dns "before the run, a.test did not resolve" \
	'if .when == "before" then .hosts[0].resolved = false else . end'
check "live pages" fails dns "live servers" 'del(.corpus)'
check "a killed run" fails "complete seal dns" "cut short" 'select(.type != "end" and .when != "after")'

damaged() {
	edited bad 'if .v then .v = 2 else . end'
	exits 1 fc-reqbench analyze bad 2>err
	has err "newer fcvm"
	sed '5s/}$//' good >bad/record.jsonl
	exits 1 fc-reqbench analyze bad 2>err
	has err "bad/record.jsonl: line 5"
	rm bad/record.jsonl
	gzip <good | head -c 1000 >bad/record.jsonl.gz
	exits 1 fc-reqbench report bad 2>err
	has err damaged
	exits 2 fc-reqbench analyze missing
}
check "a damaged, newer or missing record is named" damaged

ladder() {
	edited runs/a .
	edited runs/b 'if .arm == "screenshot" then .ms += 100 else . end'
	edited runs/c 'if .kind then .golden.options.vcpus = 4 | .load = 9 else . end'
	exits 5 fc-reqbench analyze runs >out
	holds out '.[0] | (.reasons | length == 1 and (.[0] | startswith("c: quiet"))) and
		[.spread[] | select(.arm == "screenshot") | [.vcpus, .n, .median_ms, .min_ms, .max_ms, .cv_percent]] ==
		[[2, 2, 649.5, 599.5, 699.5, 10.89], [4, 1, 599.5, 599.5, 599.5, null]]'
	fc-reqbench report runs/a runs/b -o two.html >out
	has out "Every gate was passed"
	has two.html "Each run, by vCPUs"
}
check "several runs give the spread of each rung" ladder

# memory_record UNEXPLAINED
memory_record() {
	mkdir -p memory
	jq -nc --argjson lost "$1" "$shared"'begin("memory"), (range(1; 5) | {type: "point", side: "clones",
		n: ., load: 1, pss_mib: (300 + 50 * .), available_mib: (200 + 60 * .), unexplained_mib: ($lost * .)}),
		finish' >memory/record.jsonl
}

memory() {
	memory_record 9
	fc-reqbench analyze memory >out
	holds out '.[0].sides.clones | .pss_mib == {slope: 50, intercept: 300, r2: 1} and .available_mib.slope == 60'
	memory_record -10
	exits 5 fc-reqbench analyze memory >out
	has out "reconciled: clones -16.7%"
}
check "memory has a slope and an intercept, and must be reconciled" memory

load() {
	mkdir load
	jq -nc "$shared"'begin("load"), (range(200) | {type: "session", step: 0, load: 1, client_ms: (400 + .)} +
		if . < 50 then {start: "prepared", checkout_ms: 5} else {start: "cold", checkout_ms: 130} end),
		{type: "step", step: 0, rate: 10, restores: 2, sessions: 200, ms: 25000, cpu_ms: 1000}, finish' \
		>load/record.jsonl
	fc-reqbench analyze load >out
	holds out '.[0].steps[0] | .per_second == 8 and .cpu_ms == 5 and .client_ms.median == 499.5 and
		(.checkout_ms | [.cold.n, .cold.median, .prepared.n, .prepared.median] == [150, 130, 50, 5])'
	fc-reqbench report load
	has load/report.html "Latency against load"
}
check "load keeps cold and prepared checkouts apart" load

marked() {
	edited marked 'if .kind then .golden.accel = "tcg" | .load = 3 | .sites[0] = "<b>x" else . end'
	fc-reqbench report marked >out
	for file in out marked/report.html; do
		has $file "UNDER EMULATION"
		has $file "NOT PUBLISHABLE"
		has $file "3.00 at the start"
	done
	has marked/report.html "&#60;b&#62;x"
}
check "a report marks emulation and a missed gate, and escapes text" marked

done_testing
