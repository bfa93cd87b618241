#!/bin/sh
# What fc-cdp-shot refuses before any page is loaded.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# refuses TEXT OPTION...
is_misuse() {
	text=$1
	shift
	refuses 2 "$text" fc-cdp-shot "$@" >out
	lacks err s3cret
	quiet cat out
}

needs_a_clone() {
	echo https://a.example/ | exits 1 fc-cdp-shot >out
	holds out '.[0].error | .code == "usage" and (.message | contains("fc-clone"))'
}

suspects_buffering() {
	echo '{"url":"https://a.example/","clone":{"cdp":"ws://127.0.0.1:8009/x"}}' | exits 1 fc-cdp-shot >out
	holds out '.[0].error | .code == "lost" and (.message | contains("buffering"))'
}

knows_a_web_server_from_a_browser() {
	serve_folder 8000 .
	exits 1 fc-cdp-shot --cdp http://127.0.0.1:8000 about:blank >out
	holds out '.[0].error | .code == "browser" and (.message | contains("not a Chromium debugging port"))'
}

warns_of_a_typo() {
	echo '{"url":"about:blank","options":{"fullpage":true}}' | exits 1 fc-cdp-shot 2>err
	has err 'unknown option "fullpage"'
}

# Every code that a request can fail with.
# An unclaimed clone is only a warning, since its line has already gone.
lists_every_code() {
	grep -rhoE --exclude='error.[ch]' --exclude-dir=bake --exclude-dir=bench --exclude-dir=lease --exclude='pipeline.[ch]' '\bERROR_[A-Z_]+' \
		"$top/lib" "$top/cmd/fc-clone" "$top/cmd/fc-cdp-shot" | grep -vxE 'ERROR_(CODES|UNCLAIMED)' | sort -u | while read -r code; do
		sed -n "s/^ *\[$code\] = {\"\([a-z_]*\)\".*/\1/p" "$top/lib/base/error.c"
	done >codes
	has codes no_content
	while read -r code; do
		grep -qx ".It Sy $code" "$top/man/fc-cdp-shot.1" || die "the manual lacks $code"
	done <codes
}

lists_every_option() {
	fc-cdp-shot --help | sed -n '/^Options/,/^Examples/s/^  \(-., \|    \)--\([a-z-]*\).*/\2/p' >options
	has options full-page
	while read -r option; do
		grep -qE "^\.It .*Fl -$option( |\$)" "$top/man/fc-cdp-shot.1" || die "the manual lacks --$option"
	done <options
}

printf 'a.example\tyes\t/\tFALSE\t0\tk\ts3cret\n' >bad-cookies.txt
check "an unknown format" is_misuse '"gif"' --format jpeg,gif
check "an unknown extension" is_misuse 'give --format' -o page.gif
check "a format that contradicts -o" is_misuse 'format of page.png' -o page.png --format jpeg
check "two formats on standard output" is_misuse 'one format' -o - --format jpeg,html
check "-o in a missing folder" is_misuse 'No such file' -o gone/page.jpg
check "-d on a file" is_misuse 'Not a directory' -d bad-cookies.txt
check "a malformed viewport" is_misuse WIDTHxHEIGHT --viewport 1280
check "two regions" is_misuse 'only one of' --full-page --selector p
check "a name that leaves the folder" is_misuse 'no slash' --name a/../../b
check "a header that holds a second line" is_misuse 'on one line' -H "$(printf 'A: s3cret\r\nB: c')"
check "credentials without a colon" is_misuse USER:PASSWORD --auth s3cret
check "a malformed cookie file" is_misuse 'bad-cookies.txt: line 1: ' --cookies bad-cookies.txt
: >empty.txt
check "a cookie file that a failed export left empty" is_misuse "is empty" --cookies empty.txt
check "a cookie where a file belongs" is_misuse "use --cookie" --cookies k=s3cret
check "a page with no browser" is_misuse 'give --cdp' https://a.example/
check "politeness where the clones are already running" is_misuse 'give them to fc-clone' --per-host 1
check "a request with no clone" needs_a_clone
check "a clone that has gone suggests a buffering filter" suspects_buffering
check "--cdp at something else" knows_a_web_server_from_a_browser
check "an unknown option in a request is pointed out" warns_of_a_typo
check "the manual lists every error code" lists_every_code
check "the manual lists every option" lists_every_option
done_testing
