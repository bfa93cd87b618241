#!/bin/sh
# The loop of every filter: lines, exit status, retries, resuming and politeness.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# line HOST [MEMBERS]
line() {
	echo "{\"url\":\"https://$1.example/\"${2:+,$2}}"
}

last() {
	stand-in-stage --last "$@"
}

answers_as_they_end() {
	{ line a '"hold":0.5' && line b '"die":true' && line c; } | exits 1 last -j 2 >out
	holds out 'map(.seq) == [2, 3, 1] and .[0].error.code == "lost" and .[1].shot and .[2].shot'
}

passes_errors_on() {
	line a '"fail":"golden"' | stand-in-stage 2>err | exits 3 last >out 2>>err
	holds out '.[0] | .error.code == "golden" and .fcvm_stage == null'
	is "$(grep -c 'told to fail' err)" 1
}

fails_on_empty_input() {
	echo '# nothing' | stand-in-stage | exits 1 last 2>err
	has err 'no requests'
}

sees_a_killed_stage() {
	{ line a && line b '"die":true'; } | stand-in-stage | stand-in-stage -j 1 | exits 1 last >out 2>err
	holds out 'map(.error) == [null]'
	has err 'stopped part-way'
	quiet find "$FCVM_HOME" -name 'stage.*'
}

stops_with_its_reader() {
	yes https://a.example/ | { timeout 20 stand-in-stage -j 2 || echo $? >status; } | head -n 1 >out
	is "$(cat status)" 1
}

removes_secrets() {
	echo '{"url":"https://ann:s3cret@a.example/","fail":"x","net":{"proxy":"http://u:s3cret@p:1"},
		"options":{"auth":"a:s3cret","header":["K: s3cret"],"cookie":"k=s3cret","dark":true,
		"headers":{"K":"s3cret"},"cookies":[{"name":"k","value":"s3cret"}]}}' |
		exits 1 last >out
	lacks out s3cret
	holds out '.[0] | .url == "https://ann@a.example/" and .options == {dark: true}'
}

retries_failed_lines() {
	{ line a && line b '"error":{"code":"timeout"},"clone":{"id":"old"},"mine":1'; } | exits 1 last >results
	# shellcheck disable=SC2094
	stand-in-stage --retry results | last >>results
	holds results 'length == 3 and (.[2] | .seq == 2 and .mine == 1 and .shot and .error == null and .clone == null)'
	stand-in-stage --retry results --skip-done results | last >out
	quiet cat out
}

resumes() {
	{ line a && line b '"fail":"x"' && line c '"options":{"dark":true,"auth":"a:b"}'; } |
		stand-in-stage --skip-done absent | exits 1 last >results
	printf '{"v":1,"url":"https://d.example/","shot":{"ti' >>results
	{ line a && line b && line c && line c '"options":{"auth":"a:b","dark":true}' && line d; } |
		stand-in-stage --skip-done results | last >out
	holds out 'map(.seq) == [2, 3, 5]'
}

# shellcheck disable=SC2094
appends_after_a_cut_line() {
	{ line a && line b '"error":{"code":"timeout"}'; } | exits 1 last >results
	printf '{"v":1,"seq":3,"url":"https://c.example/","shot":{"ti' >>results
	{ line a && line c; } | stand-in-stage --skip-done results 2>err | last >>results
	has err "line 3 of the results was cut short"
	sed 3d results >whole
	holds whole 'map(.url[8:9]) == ["a", "b", "c"]'
	stand-in-stage --retry results 2>err | last >out
	has err "line 3 of the results was cut short"
	holds out 'map([.url, .error]) == [["https://b.example/", null]]'
}

succeeds_when_all_is_done() {
	line a | last >results
	line a | stand-in-stage --skip-done results | stand-in-stage | last >out 2>err
	stand-in-stage --retry <results | last >>out 2>>err
	quiet cat out err
}

refuses_a_list_as_results() {
	echo https://a.example/ >list
	exits 2 stand-in-stage --skip-done list https://a.example/
}

# shellcheck disable=SC2016
limits_each_host() {
	for host in a A a a b; do line $host '"hold":0.2'; done | last -j 5 --per-host 2 >out
	holds out 'sort_by(.seq) | (.[:2] | map(.ended) | sort) as [$first, $second] |
		.[1].began < $first and .[4].began < $first and .[2].began >= $first and .[3].began >= $second'
}

spaces_requests() {
	for host in a a a b; do line $host; done | last --host-delay 300ms >out
	holds out 'map(.seq) == [1, 4, 2, 3] and .[3].began - .[0].began > 550'
}

sums_up_on_a_terminal() {
	{ line a && line b '"fail":"dns"' && line c; } >in
	exits 1 script -qec 'stand-in-stage --last -j 1 <in >out' shown >/dev/null
	has shown '1 done, 1 failed, 1 running'
	has shown '2 done, 1 failed (1 dns), in '
	sed s/dns/mine/g out >own
	exits 1 script -qec 'stand-in-stage --last <own >out' shown >/dev/null
	has shown '1 failed (1 mine), in '
	exits 1 last <in >out 2>err
	lacks err 'done'
}

check "lines come in order of completion, and a crash costs one" answers_as_they_end
check "an error is passed on, shown once, and sets the status" passes_errors_on
check "the last stage fails on empty input" fails_on_empty_input
check "and when an earlier stage was killed" sees_a_killed_stage
check "a filter stops when its reader has gone" stops_with_its_reader
check "the last stage removes secrets" removes_secrets
check "--retry runs failed lines afresh, even into the same file" retries_failed_lines
check "--skip-done leaves out what succeeded with the same options" resumes
check "a line that a crash cut costs only itself" appends_after_a_cut_line
check "with nothing left to do, the pipeline succeeds in silence" succeeds_when_all_is_done
check "--skip-done refuses a file that holds no results" refuses_a_list_as_results
check "--per-host holds back one host and no other" limits_each_host
check "--host-delay spaces one host's requests" spaces_requests
check "progress and a summary show on a terminal only" sums_up_on_a_terminal
done_testing
