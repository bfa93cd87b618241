#!/bin/sh
# The scripts in examples/.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/steps.sh
. "$top/t/tools/steps.sh"

need_golden
start_sites
sed 's/"pw"/"password"/' login.json >steps.json

# cron [NAME=VALUE...] EXAMPLE ARGUMENT...: in this process's place, with no more than a crontab sets.
cron() {
	exec env -i HOME="$scratch" FCVM_HOME="$FCVM_HOME" PATH="$top/examples:$build/bin:/usr/bin:/bin" \
		${FCVM_FIRECRACKER:+FCVM_FIRECRACKER="$FCVM_FIRECRACKER"} "$@" </dev/null
}

mkdir pages
serve_folder 8002 pages

asked() {
	grep -c "\"path\": \"$1" requests.jsonl
}

cron_job() {
	(cron ALLOW=127.0.0.1:8000 cron-job.sh "$@")
}

retries_what_failed() {
	printf '%s\n' "$site/html?<title><img src=x onerror=alert(1)></title>" "$site/status/204" "$site/busy/a?1" >urls.txt
	exits 1 cron_job urls.txt shots 2>err
	has err 'answered 204'
	cp shots/*/results.jsonl .
	holds results.jsonl 'map(.error.code) == [null, "no_content", null] and .[2].shot.status == 200'
	is "$(asked /html) $(asked /status/204)" "1 2"
}

is_silent_when_done() {
	head -n 1 urls.txt >good.txt
	cron_job good.txt shots >said 2>&1
	quiet cat said
	is "$(asked /html)" 1
}

never_overlaps() {
	exits 1 flock shots/lock "$top/examples/cron-job.sh" good.txt shots 2>err
	has err 'still going'
}

makes_a_contact_sheet() {
	"$top/examples/contact-sheet.sh" results.jsonl >index.html
	is "$(size_of "$(sed -n 's/.* src="\([^"]*\)".*/\1/p' index.html | head -n 1)")" 320x200
	has index.html '&lt;img src=x onerror=alert(1)&gt;'
	lacks index.html '<img src=x'
	has index.html 'no_content: '
}

# monitor [NAME=VALUE...]
monitor() {
	(cron ALLOW=127.0.0.1:8002 MASK=time "$@" change-monitor.sh watched.txt state --block-list rules.txt)
}

# shop PRICE [STYLE]: a page with a clock.
shop() {
	printf '<body style="%s"><p>Price: %b<p><time></time>
		<script>document.querySelector("time").innerText = Math.random()</script>' "${2-}" "$1" >pages/price.html
}

reports_a_change() {
	echo http://127.0.0.1:8002/price.html >watched.txt
	printf '%s\n' '||ads.test^' '||other.test/ads/' >rules.txt
	shop 10
	monitor >report 2>err
	quiet cat report
	is "$(grep -c 'could not use 1 of its 2 rules' err)" 1
	monitor PHONE=no >report 2>err
	quiet cat report
	lacks err 'could not use'
	shop '12\033[2J&lt;b>'
	exits 1 monitor >report
	is "$(tail -n 2 report | xargs)" "-Price: 10 +Price: 12?[2J<b>"
	grep -q 'the desktop picture changed by .*, the phone picture changed by .*; see state/changes/' report
	is "$(grep -c '<img alt="[A-Za-z]*" src="data:image/' state/changes/*.html)" 6
	lacks state/changes/*.html '<b>'
}

reports_a_look() {
	shop '12\033[2J&lt;b>' 'color: red'
	exits 1 monitor PHONE=no >report
	has report 'the desktop picture changed by'
	lacks report Price
}

full_disk() {
	mkdir small
	mount -t tmpfs -o size=1m none small
	at_exit "umount $PWD/small"
	cp -r state/. small
	exits 1 cat /dev/zero >small/ballast
	exits 2 eval '(cron ALLOW=127.0.0.1:8002 PHONE=no change-monitor.sh watched.txt small)' >report
	lacks report Price
}

monitor_account() {
	(cron ALLOW=127.0.0.1:8000 LOGIN="$site/login/" STEPS=steps.json PASSWORD=password.txt FIELDS=fields.json \
		EXPECT=/account PHONE=no change-monitor.sh account.txt prices)
}

reports_one_price() {
	echo "$site/account" >account.txt
	echo '{"tea": "#tea", "rice": "#rice"}' >fields.json
	echo '<p id=tea>10<p id=rice>3<p>Monday' >account.html
	monitor_account >report
	quiet cat report
	echo '<p id=tea>10<p id=rice>4<p>Tuesday' >account.html
	exits 1 monitor_account >report
	is "$(tail -n +5 report | xargs)" "-rice: 3 +rice: 4"
	has prices/changes/*.html '<ins>+rice: 4</ins>'
	exits 1 grep -r Zq7 prices
}

# logs_in_once WAY
logs_in_once() {
	before=$(asked /signin)
	printf '%s\n' "$site/account?1" "$site/account?2" >inside.txt
	(cron log-in-once.sh "$1" "$site/login/" steps.json password.txt inside.txt out --allow 127.0.0.1:8000) >inside.jsonl
	holds inside.jsonl 'map(.shot.title) == ["Account", "Account"]'
	is "$(asked /signin) $(fc-golden list | jq -r .name)" "$((before + 1)) default"
}

no_clone() {
	[ -z "$(fc-clone ls)" ]
}

cleans_up() {
	echo "$site/silent/inside" >inside.txt
	cron log-in-once.sh fork "$site/login/" steps.json password.txt inside.txt out --allow 127.0.0.1:8000 &
	eventually 600 grep -q /silent/inside requests.jsonl
	kill $!
	exits 1 wait $!
	eventually 10 no_clone
	is "$(fc-golden list | jq -r .name)" default
}

check "the cron job retries what failed, and reports what still does" retries_what_failed
check "it spends no clone on what is done, and says nothing" is_silent_when_done
check "its runs never overlap" never_overlaps
check "the contact sheet shows pictures and failures, and titles stay text" makes_a_contact_sheet
check "the monitor reports a price and not the clock, with pictures for desktop and phone" reports_a_change
check "the monitor reports a change that is not in the text" reports_a_look
check "a full disk is a failure, and no change" full_disk
check "it logs in, and reports just the one price that changed" reports_one_price
check "one login serves a list, by its saved state" logs_in_once state
check "and by a fork" logs_in_once fork
check "SIGTERM leaves no logged-in clone or golden" cleans_up
done_testing
