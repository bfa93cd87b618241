#!/bin/sh
# Whether a round of --follow takes time in proportion to the URLs: 100,000 against a million.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"

# On a disk, the small crawl's files would stay in the page cache and the large one's might not.
mkdir memory
mount -t tmpfs -o size=4g,nr_inodes=1m memory memory || bail_out "it needs a mount namespace"
at_exit umount -l "$scratch/memory"
cd memory || exit 1

# round COUNT: half of the URLs have results, and each of those links to a new one and to the start.
round() {
	mkdir "$1"
	python3 - "$1" <<-EOF
		import json, sys
		with open(f"{sys.argv[1]}/results", "w") as results:
		    for n in range(int(sys.argv[1]) // 2):
		        url, path = f"https://a.test/{n}", f"{sys.argv[1]}/{n}.links"
		        with open(path, "w") as links:
		            print(f"{url}/next#top", "https://a.test/0", sep="\\n", file=links)
		        shot = {"url": url, "status": 200, "files": {"links": path}}
		        print(json.dumps({"v": 1, "url": url, "depth": 0, "shot": shot}), file=results)
	EOF
	for _ in 1 2 3; do
		began=$(date +%s%N)
		given=$(stand-in-stage --follow "$1/results" --ignore-robots </dev/null | wc -l)
		[ "$given" = $(($1 / 2)) ] || bail_out "it gave $given requests"
		echo "{\"arm\":\"$1\",\"ms\":$((($(date +%s%N) - began) / 1000000))}" >>samples
	done
	rm -r "$1"
}

round 100000
round 1000000
# shellcheck disable=SC2016
report crawl '{emulated: false, vmm: null,
	figures: [("100000", "1000000") as $arm | {arm: $arm, ms: of($arm; .ms) | short}],
	gates: [of("1000000"; .ms) / of("100000"; .ms) / 10 | at_most("time a URL, a million / 100,000"; 1.5)]}'
