#!/bin/sh
# The scripts in examples/.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

need_golden
start_sites

mkdir pages
serve_folder 8002 pages

asked() {
	grep -c "\"path\": \"$1" requests.jsonl
}

cron_job() {
	ALLOW=127.0.0.1:8000 "$top/examples/cron-job.sh" "$@"
}

retries_what_failed() {
	printf '%s\n' "$site/html?<title><img src=x onerror=alert(1)></title>" "$site/status/204" >urls.txt
	exits 1 cron_job urls.txt shots 2>err
	has err 'answered 204'
	cp shots/*/results.jsonl .
	holds results.jsonl 'map(.error.code) == [null, "no_content"]'
	is "$(asked /html) $(asked /status/204)" "1 2"
}

is_silent_when_done() {
	head -n 1 urls.txt >good.txt
	cron_job good.txt shots >said 2>&1
	is "$(cat said)" ""
	is "$(asked /html)" 1
}

never_overlaps() {
	exits 1 flock shots/lock "$top/examples/cron-job.sh" good.txt shots 2>err
	has err 'still going'
}

makes_a_contact_sheet() {
	"$top/examples/contact-sheet.sh" results.jsonl >index.html
	is "$(size_of "$(sed -n 's/.* src="\([^"]*\)".*/\1/p' index.html)")" 320x200
	has index.html '&lt;img src=x onerror=alert(1)&gt;'
	lacks index.html '<img src=x'
	has index.html 'no_content: '
}

monitor() {
	ALLOW=127.0.0.1:8002 "$top/examples/change-monitor.sh" watched.txt state
}

reports_a_change() {
	echo http://127.0.0.1:8002/price.html >watched.txt
	echo '<p>Price: 10' >pages/price.html
	monitor >report
	is "$(cat report)" ""
	printf '<p>Price: 12\033[2J' >pages/price.html
	exits 1 monitor >report
	is "$(tail -n 2 report | xargs)" "-Price: 10 +Price: 12?[2J"
}

check "the cron job retries what failed, and reports what still does" retries_what_failed
check "it spends no clone on what is done, and says nothing" is_silent_when_done
check "its runs never overlap" never_overlaps
check "the contact sheet shows pictures and failures, and titles stay text" makes_a_contact_sheet
check "the monitor reports a change" reports_a_change
done_testing
