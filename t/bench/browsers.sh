# shellcheck shell=sh disable=SC2154
# Browsers on this host, for the pages of pages.sh: a new one of the guest's kind for each sample, and
# one warm Chromium under Playwright.

export NODE_PATH="$build/clients/node_modules" HOME="$scratch"
[ -d "$NODE_PATH/playwright-core" ] || bail_out "it needs Node and npm, and: make clients"
# shellcheck disable=SC2034
trust=--ignore-certificate-errors-spki-list=$(openssl pkey -in key.pem -pubout -outform der | openssl sha256 -binary | base64)

# Chromium has its sandbox only when it is not root.
as_user() {
	unshare --map-user=1000 --map-group=1000 "$@"
}

# start_playwright FLAG...
start_playwright() {
	mkfifo urls answers
	as_user node "$top/t/tools/new-contexts.js" "$@" <urls >answers &
	exec 3>urls 4<answers
}

stop_playwright() {
	exec 3>&-
	cat <&4 # until it has closed its browser
}

# playwright URL [CONTEXT]: pages that name the same context share it. Any other gets a new one.
playwright() {
	echo "$*" >&3
	head -n 1 <&4 | grep .
}

# measure ARM URL COMMAND...
measure() {
	arm=$1 url=$2
	shift 2
	# Now and then Chromium crashes as it starts, when one thread reads the environment as another sets it.
	"$@" >result || "$@" >result || bail_out "$arm failed on $url"
	jq -c --arg arm "$arm" --arg url "$url" '{arm: $arm, url: $url} + .' result >>samples
}
