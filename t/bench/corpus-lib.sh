# shellcheck shell=sh disable=SC2154
# What the scripts that make a corpus share. They set $corpus, its folder, and $list, its URLs.

say() {
	echo "corpus: $*" >&2
}

# capture_of URL: the path of that page's capture.
capture_of() {
	echo "$corpus/$(printf %s "${1#*://}" | tr -cs 'A-Za-z0-9.' - | sed 's/-$//').har.gz"
}

# corpus_is_done PACKAGES: it has these pages, from these versions, and each passed.
corpus_is_done() {
	jq -e --rawfile list "$list" --argjson packages "$1" '.v == 1 and .packages == $packages and
		.pages == ($list | split("\n") - [""]) and .fidelity.passed' \
		"$corpus/corpus.json" >/dev/null 2>&1 || return
	while read -r url; do
		[ -f "$(capture_of "$url")" ] || return
	done <"$list"
	cmp -s "$list" "$corpus/urls.txt"
}

# capture_all COMMAND...: gives it each missing page's URL on standard input, and -o FILE.
capture_all() {
	number=0 missing=0
	while read -r url; do
		number=$((number + 1))
		[ ! -f "$(capture_of "$url")" ] || continue
		say "capturing $number of $(wc -l <"$list"): $url"
		echo "$url" | "$@" -o "$(capture_of "$url")" >/dev/null || missing=$((missing + 1))
	done <"$list"
	[ $missing = 0 ] || say "$missing pages could not be captured; run this again to try only those"
	[ $missing = 0 ]
}

# conclude NAME PACKAGES SOURCES: checks fidelity, and writes urls.txt and corpus.json.
conclude() {
	results=$corpus/fidelity.jsonl
	: >>"$results"
	while read -r url; do
		file=$(capture_of "$url")
		sum=$(sha256sum <"$file" | cut -c-64)
		! jq -se --arg sum "$sum" 'any(.sha256 == $sum and .passed)' "$results" >/dev/null || continue
		say "checking the replay of $url"
		fc-reqbench fidelity "$file" </dev/null |
			jq -c --arg sum "$sum" --arg file "${file##*/}" '.file = $file | .sha256 = $sum' >>"$results"
	done <"$list"
	[ ! -f "$corpus/urls.txt" ] || grep -vxFf "$list" "$corpus/urls.txt" | while read -r url; do
		rm -f "$(capture_of "$url")"
	done
	cp "$list" "$corpus/urls.txt"
	jq -s --arg name "$1" --argjson packages "$2" --argjson sources "$3" --rawfile list "$list" \
		--arg date "$(date -u +%F)" '
		($list | split("\n") - [""]) as $pages | INDEX(.url) as $last |
		[$pages[] | $last[.] // {url: ., passed: false} | del(.v)] as $checks |
		{v: 1, name: $name, date: $date, pages: $pages, packages: $packages, sources: $sources,
		 fidelity: {passed: ($checks | all(.passed)),
			least_dom_similarity: ($checks | map(.dom_similarity) | min),
			most_pixels_changed: ($checks | map(.pixels_changed) | max),
			misses: ($checks | map(.misses) | add), pages: $checks}}' \
		"$results" >"$corpus/corpus.json.new" || return
	mv "$corpus/corpus.json.new" "$corpus/corpus.json"
	jq -e .fidelity.passed "$corpus/corpus.json" >/dev/null && return
	say "some pages do not replay faithfully; see $corpus/corpus.json"
	return 5
}
