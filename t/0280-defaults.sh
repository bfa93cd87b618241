#!/bin/sh
# No default leaks a secret, loses a page or overwrites a file, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/defaults.sh
. "$top/t/tools/defaults.sh"

need cmark-gfm
start_sites
start_browser

capture() {
	first=$1
	shift
	# shellcheck disable=SC2086
	shot $first "$@"
}
check_defaults

# Each seed makes 150 samples; see the page.
any_markdown() {
	cp "$top/t/tools/any-text.js" www
	echo '<!doctype html><meta charset=utf-8><body><script src=any-text.js></script>' >www/any.html
	for seed in $(seq "${FCVM_TEST_SEED:-1}" $((${FCVM_TEST_SEED:-1} + 7))); do
		shot -o any.md --eval 'anyText.expected()' "$www/any.html?$seed" | jq .shot.eval >www/expected.json
		for extensions in "" "-e autolink -e footnotes"; do
			# shellcheck disable=SC2086
			cmark-gfm --unsafe -e table -e strikethrough $extensions any.md >www/rendered.txt
			shot -f none --eval 'anyText.compare()' "$www/any.html" >out
			holds out '.[0].shot.eval == {samples: 150, wrong: []}'
		done
	done
}
check "any text, in any nesting, is that text once cmark-gfm has rendered it" any_markdown

spellings() {
	spell-urls >www/urls.json
	echo "$www/" | shot -f none --eval 'fetch("/urls.json").then(reply => reply.json()).then(all => all.map(url => URL.parse(url)?.href ?? null))' |
		jq .shot.eval >theirs.json
	spell-urls www/urls.json theirs.json >out
	holds out '.[0] | .compared > 1500 and .wrong == []'
}
check "a URL and Chromium's spelling of it are the same URL to us" spellings
done_testing
