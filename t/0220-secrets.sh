#!/bin/sh
# Where secrets go, what is blocked, and what a local page can read, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/guards.sh
. "$top/t/tools/guards.sh"

start_sites
start_browser

run_all() {
	printf '\357\273\277# for the staging site\r\nX-Key: s3cret-file\r\n' >headers.txt
	printf 'ann:s3cret:é\n' >auth.txt
	printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\n' \
		shop.test FALSE / FALSE 0 own s3cret-1 \
		'#HttpOnly_.shop.test' TRUE / FALSE 4102444800 wide s3cret-2 \
		shop.test FALSE / FALSE 1 expired s3cret-3 \
		shop.test FALSE / TRUE 0 secure s3cret-4 \
		shop.test FALSE /elsewhere FALSE 0 aside s3cret-5 >cookies.txt
	{
		guard_requests
		request named "$site/html?<img src=/any/unnamed><img src=$other/any/named>" \
			"\"header_file\":\"headers.txt\",\"secret_origin\":\"$other/\""
		request stranger "http://stranger.test:8000/any/stranger" \
			"\"cookie\":\"c=s3cret\",\"secret_origin\":\"$other\""
		request lured "$site/redirect?$other/private/lured" '"auth_file":"auth.txt"'
		request in-url "http://ann:s3cret%3A%C3%A9@127.0.0.1:8000/private" '"format":"links,har"'
		request jar "http://shop.test:8000/html/jar?<img src=//www.shop.test:8000/any/sub>" \
			'"cookies":"cookies.txt","eval":"document.cookie.length"'
		request bad "$site/any" '"header":"s3cret with no name","cookie":"a=s3cret"'
	} | exits 1 shot -j 4 -d out >results.jsonl 2>messages.txt
}

goes_where_named() {
	sent /any/named '."x-key" == "s3cret-file"'
	sent /any/unnamed '."x-key" == null'
	sent /any/stranger '.cookie == null'
}

is_not_lured() {
	gives lured '.shot.status == 401'
	sent /private/lured '.authorization == null'
}

takes_password_from_url() {
	gives in-url '.shot.status == 200 and .url == "http://ann@127.0.0.1:8000/private"'
	is "$(cat out/in-url.links)" "$site/next"
	lacks out/in-url.har Basic\ Y
}

loads_cookies_txt() {
	sent /html/jar '.cookie | split("; ") | sort == ["own=s3cret-1", "wide=s3cret-2"]'
	sent /any/sub '.cookie == "wide=s3cret-2"'
	gives jar '.shot.eval == ("own=s3cret-1" | length)'
}

refuses_bad_header() {
	fails_with bad usage
	lacks messages.txt s3cret
}

reads_secret_from_pipe() {
	echo 'X-Key: piped' | shot --header-file /dev/stdin --format none "$site/any/1st" "$site/any/2nd" >/dev/null
	sent /any/1st '."x-key" == "piped" and .cookie == null'
	sent /any/2nd '."x-key" == "piped"'
}

check "the requests run" run_all
check_guards
check "--secret-origin names who gets headers and cookies" goes_where_named
check "a redirect does not lure the password to another origin" is_not_lured
check "a password in the URL is used, and reaches no output" takes_password_from_url
check "cookies.txt keeps each cookie's scope" loads_cookies_txt
check "a bad header is refused without being quoted" refuses_bad_header
check "a pipe serves every request, and no cookie is left from before" reads_secret_from_pipe
done_testing
