#!/bin/sh
# 100 URLs through clones, with every hard page among them: 100 right lines.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/hard-pages.sh
. "$top/t/tools/hard-pages.sh"

need_golden
start_sites

long=$(printf '%05000d' 0)

odd_requests() {
	hard_requests 45
	request bomb "$site/memory-bomb.html" '"timeout":90'
	printf '{"case":"name","url":"%s"}\n' "$site/any/a" "$other/any/a" "$site/any/A" \
		"$site/any/a?b" "$site/any/$long" "$site/any/..%2F..%2Fescape"
}

# Plain pages that each say their own number fill the gaps.
all_requests() {
	odd_requests >odd.in
	for n in $(seq 100); do
		line=
		[ $((n % 3)) != 0 ] || line=$(sed -n "$((n / 3))p" odd.in)
		printf '%s\n' "${line:-$(request "plain$n" "$site/html?<body bgcolor=lime><title>$n</title>")}"
	done
}

run_all() {
	all_requests | exits 1 in_clones -d out >results.jsonl
	holds results.jsonl '(map(.seq) | sort) == [range(1; 101)] and (map(.clone.id) | unique | length) == 100'
}

plain_pages_are_unharmed() {
	jq -r 'select(.case | startswith("plain")).seq' results.jsonl >plain.txt
	is $(($(wc -l <plain.txt) + $(wc -l <odd.in))) 100
	while read -r n; do
		shows "plain$n" "$n" 00FF00
	done <plain.txt
}

names_are_distinct() {
	holds results.jsonl 'map(select(.case == "name").shot.files.jpeg) | unique | length == 6'
	is "$(find out -maxdepth 1 -name '127.0.0.1-800?-any-*.jpg' | wc -l)" 6
}

check "100 requests give 100 lines from 100 clones" run_all
check_hard_pages
check "a memory bomb ends by its deadline" gives bomb \
	'(.error.code | IN("crashed", "timeout")) and .timing.navigate_ms < 96000'
check "like URLs get distinct names" names_are_distinct
check "every plain page has its own title and picture" plain_pages_are_unharmed
done_testing
