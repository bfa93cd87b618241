#!/bin/sh
# The two promises: what each release stored opens with today's programs, and the commands of the last
# one's tutorial still work. The releases are built from git's history.
# shellcheck source=t/tools/online.sh
. "$(dirname "$0")/../tools/online.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

releases="7c4cd1c 9ef23f3"
release=${1-}
if [ -z "$release" ]; then
	for release in $releases; do
		check "what $release stored" online sh "$top/t/long/release.sh" "$release"
	done
	done_testing
	exit
fi
old=$build/releases/$release

"$top/t/tools/build-release.sh" "$release" "$old" || skip_all "$release cannot be built from git's history"

# as_released COMMAND...
as_released() {
	env PATH="$old/build/bin:$old/build/tools:$PATH" "$@"
}

# A server of the release's would answer today's programs in the place of their own.
end_servers() {
	for pid in $(fc-memserve stats | jq .pid) $(fc-netslot stats | jq .pid) $(fc-reqbench replay --stats | jq .pid); do
		kill "$pid"
		eventually 30 ended "$pid"
	done
}

serve_folder 8000 "$top/fixtures/pages"
mkdir www
serve_folder 8001 www
page=http://127.0.0.1:8000/light.html

store() {
	online env PATH="$old/build/bin:$PATH" fc-golden build
	as_released sh -e <<-EOF
		fc-netslot --allow 127.0.0.1:8000 $page http://127.0.0.1:1/ | fc-clone |
			fc-cdp-shot --timeout 5m -d before --format png >results || [ \$? = 1 ]
		fc-memserve --mode file $page | fc-netslot --allow 127.0.0.1:8000 >waiting
		id=\$(fc-clone --keep about:blank | jq -r .clone.id)
		fc-clone exec \$id -- sh -c 'echo mine >/mark' </dev/null
		fc-golden fork \$id child
		fc-clone rm \$id
		fc-golden export www/default
		fc-netslot --allow 127.0.0.1:8000 $page | fc-reqbench capture -d captures >captured
		echo $page | fc-reqbench replay --log replay.log captures/*.har.gz | fc-clone | fc-cdp-shot --timeout 5m -o replayed.png
		fc-reqbench run --busy-host -o record -n 2 --warmups 0 --arms no-render about:blank </dev/null
		fc-reqbench analyze record >analysis || [ \$? = 5 ]
	EOF
	holds results 'sort_by(.seq) | map(.error.code) == [null, "blocked"]'
	end_servers
}
check "the release stores a golden, a fork, an export, a capture, results and a record" store

# same_picture FILE: it is the one that the release took.
same_picture() {
	is "$(compare -metric AE "$1" "$(jq -r '.shot.files.png // empty' results)" null: 2>&1 | cut -d' ' -f1)" 0
}

golden() {
	fc-golden verify
	fc-clone --usage <waiting 2>err | fc-cdp-shot --timeout 5m -o after.png >out
	same_picture after.png
	quiet cat err
	fc-memserve stats >out
	holds out '.[0].working_set.touched > 2500'
}
check "its golden, working set and waiting line give the same picture" golden

# Its image has its agent inside.
image() {
	rebake again
	fc-golden use again $page | fc-netslot --allow 127.0.0.1:8000 | fc-clone | fc-cdp-shot --timeout 5m -o again.png
	same_picture again.png
	fc-golden rm again
}
check "its image makes a golden today" image

fork() {
	fc-golden verify child
	id=$(fc-golden use child about:blank | fc-clone --keep | jq -r .clone.id)
	is "$(fc-clone exec "$id" -- cat /mark </dev/null)" mine
	fc-clone rm "$id"
}
check "its fork has the clone's files" fork

exported() {
	FCVM_HOME=$scratch/imported
	fc-golden import http://127.0.0.1:8001/default
	fc-clone <waiting | fc-cdp-shot --timeout 5m -o imported.png
	same_picture imported.png
}
check "its export is imported, and renders" exported

captured() {
	cp replay.log log.before
	echo $page | fc-reqbench replay --log replay.log captures/*.har.gz | fc-clone | fc-cdp-shot --timeout 5m -o again.png
	same_picture again.png
	head -n "$(wc -l <log.before)" replay.log | cmp - log.before
	holds replay.log 'map(select(.hit and .kind == "http")) | length >= 2'
}
check "its capture replays, and its log is added to" captured

results() {
	is "$(fc-golden use default --retry <results | jq -r .url)" http://127.0.0.1:1/
	fc-clone --skip-done results $page >out
	holds out 'all(.url == null)'
}
check "its results serve --retry and --skip-done" results

record() {
	exits 5 fc-reqbench analyze record >out
	is "$(jq -S . out)" "$(jq -S . analysis)"
	for kept in "$old"/fixtures/bench/corpus "$old"/fixtures/bench/scale; do
		as_released fc-reqbench report -o then.html "$kept" || [ $? = 5 ]
		fc-reqbench report -o now.html "$kept" || [ $? = 5 ]
		cmp then.html now.html
	done
}
check "its records give the same figures" record
end_servers

# The tiny guest shows the same for Firecracker, on a host whose KVM cannot run Linux.
on_firecracker() {
	FCVM_HOME=$scratch/tiny
	as_released sh -e <<-EOF
		fc-golden build --image '$old/build/tiny' --browser none --vmm firecracker --vcpus 1 --memory 32
		id=\$(fc-clone --keep about:blank | jq -r .clone.id)
		fc-golden fork \$id child
		fc-clone rm \$id
	EOF
	end_servers
	for name in default child; do
		fc-golden use $name about:blank | fc-clone | claim
	done
	fc-golden build
	fc-clone about:blank | claim
}
if [ -w /dev/kvm ] && [ -f "$old/build/tiny/kernel" ] && command -v "${FCVM_FIRECRACKER:-firecracker}" >/dev/null; then
	check "its golden and fork on Firecracker restore, and are rebuilt from their options" on_firecracker
else
	skip "goldens on Firecracker" "it needs Firecracker and /dev/kvm, on x86-64"
fi

# A benchmark's seal has always asked for a golden that the same version made.
benchmarks() {
	fc-reqbench run --busy-host -o later -n 1 --warmups 0 --arms no-render about:blank </dev/null
	exits 5 fc-reqbench analyze later >out
	holds out '.[0].gates.failures.passed'
	if [ "$(as_released fc-golden --version)" = "$(fc-golden --version)" ]; then
		holds out '.[0].gates.seal.passed'
	else
		holds out '.[0].gates.seal.passed | not'
		has out "another version of fcvm; run: fc-golden build default"
	fi
}
check "a benchmark runs on its golden, and names it if it is of another version" benchmarks

# shot OPTION...
shot() {
	fc-netslot --allow 127.0.0.1:8001 | fc-clone | fc-cdp-shot --timeout 5m "$@"
}

# shellcheck disable=SC2094
state_and_crawl() {
	echo '<a href=next.html>Next</a><script>document.cookie ||= "a=1"; localStorage.b ||= "2"</script>' >www/index.html
	echo '<a href=last.html>Last</a>' | tee www/next.html >www/last.html
	end_servers
	(
		PATH=$old/build/bin:$PATH
		echo http://127.0.0.1:8001/ | fc-golden use default --follow crawl --ignore-robots |
			shot -d pages -f links --save-state state.json >>crawl
	)
	end_servers
	fc-golden use default --follow crawl --ignore-robots </dev/null |
		shot -d pages -f links --cookies state.json --eval '[document.cookie, localStorage.b]' >out
	holds out 'map([.url, .depth, .shot.eval]) == [["http://127.0.0.1:8001/next.html", 1, ["a=1", "2"]]]'
}

if [ "$release" = "${releases##* }" ]; then
	check "its saved state logs in, and its crawl goes on" state_and_crawl
	check "the commands of its tutorial work, with its examples and its golden" \
		online env FCVM_TEST_TUTORIAL="$old" FCVM_TEST_HOME="$FCVM_HOME" FCVM_TEST_ONLY= sh "$top/t/5260-tutorial.sh"
fi

done_testing
