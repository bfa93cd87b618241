# shellcheck shell=sh disable=SC2154
# Checks of --cache, for a browser on the host and for clones. The script defines `capture URL OPTION...`.

serve 8002 python3 -I "$top/t/tools/cached-site.py" 8002 "$scratch/asked" "$(fc-match -f '%{file}' 'Noto Sans Ogham')" ||
	bail_out "the site did not start"
home=http://127.0.0.1:8002
everything="by-cookie:200 changing:200 checked:200 fresh:200 latin:200 page:200 private:200 sets-cookie:200 shared:200 unshared:200"

# visit URL OPTION...: leaves the result in "out".
visit() {
	: >asked
	capture "$@" --cache cache --eval 'self.ran ?? []' >out
}

# site_saw REQUESTS
site_saw() {
	is "$(grep -v favicon asked | sort | xargs)" "$1"
}

second_page() {
	visit $home/page -f none
	site_saw "$everything"
	holds out '.[0].shot | .cache == {hits: 0, bytes: 0} and (.eval | length) == 9'
	visit $home/page -o page.har
	site_saw "by-cookie:200 changing:200 checked:304 latin:200 page:200 private:200 sets-cookie:200"
	holds out '.[0].shot | .cache.hits == 4 and .cache.bytes > 100 and (.eval | length) == 9 and .console_errors == []'
	holds page.har '[.[0].log.entries[] | select(._fromCache).request.url | sub(".*/"; "")] | sort ==
		["checked.js?*", "fresh.js?*", "shared.js?*", "unshared.js?*"]'
}
check "a later page gets what may be kept from the cache, and the rest from the site" second_page
