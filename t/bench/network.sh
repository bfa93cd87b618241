#!/bin/sh
# What a page costs from a site that is far away, at native speed: the guest's browser with and without
# --cache, beside Playwright with a new context and with a shared one. Then what a block list saves
# and costs, and what a crawl in clones fetches.
# shellcheck source=t/tools/online.sh
. "$(dirname "$0")/../tools/online.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/lib.sh
. "$top/t/bench/lib.sh"
# shellcheck source=t/bench/pages.sh
. "$top/t/bench/pages.sh"
# shellcheck source=t/bench/browsers.sh
. "$top/t/bench/browsers.sh"
# shellcheck source=t/bench/far-sites.sh
. "$top/t/bench/far-sites.sh"
need_golden

resolver="--host-resolver-rules=MAP *:443 $far, MAP * 127.0.0.1"
start_playwright "$trust" "$resolver"

# ours URL [SHOT-OPTION...]
ours() {
	page=$1
	shift
	as_user native warm "$page" ours.jpg "$trust" "$resolver" -- --fail "$@"
}

seq 100000 | sed 's/.*/||tracker-&.test^/' >rules

# visit first|later URL: the cache and the shared context are those that began with $first.
visit() {
	progress "$2"
	measure "$1 fcvm" "$2" counted ours "$2"
	[ "$1" = later ] || measure "$1 fcvm --block-list" "$2" counted ours "$2" --block-list rules
	measure "$1 new context" "$2" counted playwright "$2"
	measure "$1 fcvm --cache" "$2" counted ours "$2" --cache cache
	measure "$1 shared context" "$2" counted playwright "$2" "$first"
}

# The page that a manual's page calls its next. An application has only one, which is loaded again.
page_after() {
	next=$(ask_far "$1" | sed -n 's/.*<link rel="next"[^>]* href="\([^"]*\)".*/\1/p')
	echo "${1%/*}/$next"
}

for _ in 1 2 3; do
	playwright "$light" >/dev/null
done
while read -r first; do
	rm -rf cache
	visit first "$first" </dev/null
	later=$first
	for _ in $(seq "${FCVM_ROUNDS:-1}"); do
		later=$(page_after "$later")
		visit later "$later" </dev/null
	done
done <"$list"
stop_playwright

tutorial=https://$far/3/tutorial/

# A page of the manual with 30 third parties. Each sends a tag, which loads a library and then a pixel.
mkdir ads
ask_far "https://$far/3/_static/jquery.js" >ads/library.js
printf 'GIF89a\1\0\1\0\0\0\0;' >ads/pixel.gif
cat >ads/tag.js <<-'END'
	(from => document.head.append(Object.assign(document.createElement('script'), {
	    src: new URL('library.js', from), onload: () => new Image().src = new URL('pixel.gif', from)
	})))(document.currentScript.src);
END
{
	ask_far "${tutorial}appetite.html" | sed "s|<head>|&<base href=/3/tutorial/>|"
	seq 30 | sed 's|.*|<script async src=https://cdn.tracker-&.test/ads/tag.js></script>|'
} >ads/page.html
sed s/tracker/stranger/ rules >other-rules
with_ads=https://news.test/ads/page.html
for _ in $(seq $((${FCVM_ROUNDS:-1} * 5))); do
	progress $with_ads
	measure "ads fcvm" $with_ads counted ours $with_ads
	measure "ads fcvm --block-list" $with_ads counted ours $with_ads --block-list rules
	measure "ads fcvm, none listed" $with_ads counted ours $with_ads --block-list other-rules
done

crawl_pages=4

# crawl_round [SHOT-OPTION...]: prints how many pages it took.
crawl_round() {
	fc-netslot --allow "$far:443" --follow crawled --scope "$tutorial" --ignore-robots "${tutorial}index.html" |
		fc-clone -j 2 | fc-cdp-shot -d pages --format jpeg,links --insecure --fail "$@" >round &&
		cat round >>crawled && jq -sc '{pages: length}' round
}

# crawl ARM [SHOT-OPTION...]: the tutorial's index, and then the first few pages that it links to.
crawl() {
	progress "$1"
	name=$1
	shift
	rm -rf cache pages
	: >crawled
	crawl_round "$@" >/dev/null || bail_out "$name failed: $(cat round)"
	links=$(jq -r .shot.files.links crawled)
	grep -F "$tutorial" "$links" | grep -v -e index.html -e '#' | head -n $crawl_pages >few
	mv few "$links"
	counted crawl_round "$@" >result || bail_out "$name failed: $(cat round)"
	jq -ce --arg arm "$name" "select(.pages == $crawl_pages) | {arm: \$arm} + map_values(. / $crawl_pages) + {pages}" \
		result >>samples || bail_out "$name did not take $crawl_pages pages"
}

crawl "crawl fcvm"
crawl "crawl fcvm --cache" --cache cache

# Pages differ far more than arms do, so each sample is set against the other arm's of the same visit.
# shellcheck disable=SC2016
report network '
	def all_of($arm; f): map(select(.arm == $arm) | f);
	def mean($arm; f): all_of($arm; f) | add / length | short;
	def ratio($arm; $other): [all_of($arm; .ms), all_of($other; .ms)] | transpose | map(.[0] / .[1]) | median;
	{emulated: false, vmm: null, link: '"$(cat link.json)"',
	figures: [(("first", "later", "ads", "crawl") + " " +
			("fcvm", "fcvm --cache", "fcvm --block-list", "fcvm, none listed", "new context", "shared context")) as $arm |
		select(has_arm($arm) and $arm != "first shared context") |
		{arm: $arm, n: all_of($arm; .pages // 1) | add, ms: (if $arm | startswith("crawl") then null else of($arm; .ms) | short end),
		 requests: mean($arm; .requests), kB: mean($arm; .bytes / 1e3), connections: mean($arm; .connections)}] |
		sort_by(.arm | {first: 1, later: 2, ads: 3, crawl: 4}[split(" ")[0]]),
	gates: [
		(ratio("later fcvm --cache"; "later shared context") | at_most("later pages, time with --cache / a shared context"; 1)),
		(ratio("first fcvm --cache"; "first fcvm") | at_most("first pages, time with --cache / without"; 1.05)),
		(ratio("ads fcvm --block-list"; "ads fcvm") | at_most("30 third parties, time with them blocked / without a list"; 0.7)),
		(ratio("first fcvm --block-list"; "first fcvm") | at_most("first pages, time with 100,000 rules / without"; 1.05)),
		(ratio("ads fcvm, none listed"; "ads fcvm") | at_most("30 third parties, time with 100,000 other rules / without"; 1.05)),
		(of("crawl fcvm --cache"; .bytes) / of("crawl fcvm"; .bytes) | at_most("a crawl, bytes of later pages with --cache / without"; 0.15))]}'
