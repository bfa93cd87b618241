#!/bin/sh
# fc-cdp-shot --cdp over 1,000 URLs: its memory and descriptors stay flat from the 100th on.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

start_sites
start_browser

# One in ten is a download, and one in ten a refused port.
url_number() {
	case $1 in
	*3) echo "$site/attachment?$1" ;;
	*7) echo "http://127.0.0.1:8009/$1" ;;
	*) echo "$site/shop.html?$1" ;;
	esac
}

has_lines() {
	[ "$(wc -l <results.jsonl)" -ge "$1" ]
}

is_idle() {
	[ -z "$(cat "/proc/$1/task/$1/children")" ]
}

count_fds() {
	find "/proc/$1/fd" -mindepth 1 | wc -l
}

# The input stays open, so that the program can be measured at rest after each hundred.
run_all() {
	mkfifo urls
	: >results.jsonl
	fc-cdp-shot --cdp "$browser" -d out --urls urls >results.jsonl 2>messages.txt &
	pid=$!
	exec 3>urls
	for done_count in $(seq 100 100 1000); do
		for n in $(seq $((done_count - 99)) "$done_count"); do url_number "$n"; done >&3
		eventually 600 has_lines "$done_count"
		eventually 10 is_idle $pid
		printf '{"urls":%d,"anon_kib":%d,"fds":%d,"tabs":%d}\n' "$done_count" \
			"$(awk '/^RssAnon/ { print $2 }' /proc/$pid/status)" "$(count_fds $pid)" \
			"$(curl -s "$browser/json/list" | jq length)" >>samples.jsonl
	done
	exec 3>&-
	exits 1 wait $pid
}

all_right() {
	holds results.jsonl '(map(.seq) | sort == [range(1; 1001)]) and all(
		(.error.code // .shot.title) == ({"3": "download", "7": "connect"}[.seq % 10 | tostring] // "Café shop"))'
	is "$(find out -type f | wc -l)" 800
}

check "1,000 URLs run" run_all
sed 's/^/# /' samples.jsonl
check "each has its right line" all_right
check "descriptors are flat" holds samples.jsonl 'length == 10 and (map(.fds) | unique | length == 1)'
check "memory is flat, to within 64 KiB" holds samples.jsonl '(map(.anon_kib) | max) - .[0].anon_kib <= 64'
check "tabs do not gather in the browser" holds samples.jsonl 'all(.tabs <= 5)'
done_testing
