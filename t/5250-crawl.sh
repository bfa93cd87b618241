#!/bin/sh
# examples/crawl.sh on Python's tutorial, beside wget.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

need_golden
need wget
[ -d "$build/sites/python/tutorial" ] || skip_all "it needs python3-doc, and: make sites"
tutorial=http://127.0.0.1:8000/tutorial
mkdir www
ln -s "$build"/sites/python/* www
printf 'User-agent: *\nDisallow: /tutorial/std\nDisallow: /tutorial/c\n' >www/robots.txt
serve_folder 8000 www

crawl() {
	exec setsid env -i HOME="$scratch" FCVM_HOME="$FCVM_HOME" PATH="$build/bin:/usr/bin:/bin" \
		${FCVM_FIRECRACKER:+FCVM_FIRECRACKER="$FCVM_FIRECRACKER"} "$top/examples/crawl.sh" \
		$tutorial/index.html site --allow 127.0.0.1:8000 --scope $tutorial/ --depth 2 </dev/null
}

has_begun() {
	[ "$(grep -cs . site/results.jsonl)" -ge 4 ] 2>/dev/null
}

survives_a_kill() {
	crawl &
	eventually 600 has_begun
	kill -KILL -$!
	exits 137 wait $!
	eventually 30 flock -n site/lock true
	(crawl)
}

saves_what_wget_finds() {
	wget -q --recursive --level 2 --no-parent --follow-tags=a --no-host-directories $tutorial/index.html
	find tutorial -name '*.html' | sed 's|^|http://127.0.0.1:8000/|' | sort >theirs
	[ "$(wc -l <theirs)" -gt 10 ]
	jq -cR 'fromjson? | select(.shot.files.markdown)' site/results.jsonl >pages
	jq -r .url pages | sort | diff theirs -
	is "$(find site/pages -name '*.md' | wc -l) $(find site/pages -name '*.jpg' | wc -l)" "$(wc -l <theirs) $(wc -l <theirs)"
	has site/pages/*tutorial-errors*.md '## 8.1. Syntax Errors'
}

# The first run is refused its robots.txt.
mended() {
	set -- "$top/examples/crawl.sh" $tutorial/whatnow.html one --depth 0
	refuses 1 'forbids the whole site' "$@"
	"$@" --allow 127.0.0.1:8000
	holds one/results.jsonl 'map(.shot.status) == [200, 200]'
}

check "the crawl is killed, and goes on" survives_a_kill
check "it saves each page that wget finds, once, and no other" saves_what_wget_finds
check "a crawl that failed goes on once the cause is mended" mended
done_testing
