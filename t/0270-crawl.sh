#!/bin/sh
# --follow, on the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

start_sites
start_browser
www=http://127.0.0.1:8002
mkdir -p www/docs
serve_folder 8002 www

# page NAME LINK...
page() {
	name=$1
	shift
	printf '<a href="%s">Link</a>\n' "$@" >"www/$name"
}
page index.html docs/a.html 'docs/a.html#part' docs/b.html private.html "$other/any/outside" mailto:a@b.test
page docs/a.html b.html c.html /
page docs/b.html a.html gone.html
page docs/c.html d.html
page docs/d.html a.html
page private.html hidden.html
page hidden.html /
printf 'User-agent: *\nDisallow: /\n\nUser-agent: fcvm\nDisallow: /priv\n' >www/robots.txt

# crawl RESULTS OPTION...: rounds, until one adds nothing. That one must succeed in silence.
crawl() {
	results=$1
	shift
	: >>"$results"
	for _ in $(seq 12); do
		cp "$results" before
		status=0
		# shellcheck disable=SC2094 # it is read whole before the first result
		shot --follow "$results" -d out -f links "$@" >>"$results" 2>said || status=$?
		! cmp -s before "$results" || break
	done
	cmp before "$results"
	is "$status" 0
}

# visited RESULTS: each line's path and depth, or its error.
visited() {
	jq -rR 'fromjson? | "\(.url // "" | sub("http://[^/]*/?"; "/")):\(.error.code // .depth // "-")"' "$1" | sort | xargs
}

whole_site() {
	crawl all.jsonl "$www"
	is "$(visited all.jsonl)" "/:0 /docs/a.html:1 /docs/b.html:1 /docs/c.html:2 /docs/d.html:3 /docs/gone.html:2 /robots.txt:-"
	quiet cat said
	holds all.jsonl 'map(select(.depth == 3).from) == ["'$www'/docs/c.html"]'
}

bounded() {
	crawl near.jsonl --depth 1 --ignore-robots "$www"
	is "$(visited near.jsonl)" "/:0 /docs/a.html:1 /docs/b.html:1 /private.html:1"
	crawl scoped.jsonl --ignore-robots --scope "$www/docs/b" --scope "$other" "$www"
	is "$(visited scoped.jsonl)" "/:0 /any/outside:1 /docs/b.html:1"
}

resumes() {
	{ head -n 3 all.jsonl && sed -n 4p all.jsonl | head -c 50; } >cut.jsonl
	crawl cut.jsonl
	is "$(visited cut.jsonl)" "$(visited all.jsonl)"
}

refused_starts() {
	crawl refused.jsonl "$www/private.html" http://127.0.0.1:8009/ 'not a url'
	is "$(visited refused.jsonl)" "/:robots /private.html:robots /robots.txt:- /robots.txt:connect /robots.txt:connect /robots.txt:connect not a url:input"
	has said 'cannot be fetched, which forbids the whole site'
	crawl refused.jsonl --depth 0 --ignore-robots --scope "$www"
	holds refused.jsonl 'any(.shot.url == "'$www'/private.html")'
}

sitemaps() {
	echo "<sitemapindex><sitemap><loc>$www/one.gz</loc></sitemap><sitemap><loc>$www/cut</loc></sitemap></sitemapindex>" >www/index.xml
	printf '<urlset><url><loc>%s</loc></url><url><loc>%s</loc></url></urlset>' "$www/docs/c.html" "$other/any/listed" | gzip >www/one.gz
	echo "<urlset><url><loc>$www/docs/b.html</loc></url><url>" >www/cut
	crawl mapped.jsonl --depth 0 --scope "$www/docs/" "$www/index.xml"
	is "$(visited mapped.jsonl)" "/cut:0 /cut:input /docs/b.html:0 /docs/c.html:0 /index.xml:0 /one.gz:0 /robots.txt:-"
	has mapped.jsonl 'it is cut short'
}

# gaps PATTERN SECONDS: the requests for those paths were at least that far apart.
gaps() {
	holds requests.jsonl 'map(select(.path | test("'"$1"'")).at) | length > 1 and ([.[1:], .[:-1]] | transpose | all(.[0] - .[1] >= '"$2"'))'
}

waits_when_asked() {
	shot --per-host 1 -f none "$site/busy/a?2" "$site/any/busy" >busy.jsonl
	holds busy.jsonl '.[0].shot | .status == 503 and .retry_after == 2'
	gaps '^/(busy/a|any/busy)' 2
	crawl again.jsonl --ignore-robots "$site/busy/b?$(date -ud '4 seconds' '+%a,%%20%d%%20%b%%20%Y%%20%T%%20GMT')"
	holds again.jsonl 'map(.shot.status) == [503, 200]'
	gaps ^/busy/b 2
}

crawl_delay() {
	printf 'User-agent: *\nCrawl-delay: 2\n' >www/robots.txt
	crawl slow.jsonl --depth 1 "$www/docs/b.html"
	holds slow.jsonl 'length == 4 and (.[1:] | all(.crawl.delay == 2)) and
		(map(.shot.time | fromdate) | .[3] - .[0] >= 5)'
}

mistakes() {
	shot -f none "$www" >plain.jsonl
	refuses 2 'add links to' shot --follow plain.jsonl
	(mkdir elsewhere && cd elsewhere && refuses 2 'run it in the folder' shot --follow ../all.jsonl)
	refuses 2 'need --follow' shot --depth 1 "$www"
	refuses 1 'no requests came in' shot --follow none.jsonl
}

bodies() {
	head -c 3000000 /dev/urandom >www/random.bin
	shot -o random.body "$site/redirect?$www/random.bin" >body.jsonl
	cmp random.body www/random.bin
	shot -H 'X-Key: k' --auth 'ann:s3cret:é' -o - -f body "$site/private" | grep '<title>Private'
	refuses 1 'status 404' shot --fail -o none.body "$www/none"
	refuses 2 'no other format' shot -f body,html "$www"
}

check "a site is crawled once, by its shortest ways, as robots.txt allows" whole_site
check "--depth, --scope and --ignore-robots" bounded
check "a crawl goes on from a file that was cut, with no start given" resumes
check "a start that robots.txt forbids, or that is no URL, fails once" refused_starts
check "an index leads to its sitemaps, gzipped too, and a broken one is named" sitemaps
check "Retry-After slows a host, and a crawl tries again after it" waits_when_asked
check "Crawl-delay holds within rounds and between them" crawl_delay
check "a crawl that cannot see its links says so" mistakes
check "--format body gives a response's bytes" bodies
done_testing
