# shellcheck shell=sh disable=SC2154
# The packages behind the offline corpus, in the folder $corpus, whose URLs are in the file $list.

todomvc=0.1.1

fetch_offline_sources() (
	set -e
	mkdir -p "$corpus/sources"
	"$top/.ci/install.sh" jq openssl python3 iproute2 python3-doc debian-handbook >&2
	apps=$(sed -n 's|^https://todomvc.test/|package/|p' "$list")
	if [ "$(cat "$corpus/sources/todomvc/unpacked" 2>/dev/null)" != "$todomvc $apps" ]; then
		command -v npm >/dev/null || "$top/.ci/install.sh" npm >&2
		cd "$corpus/sources"
		echo "corpus: fetching todomvc $todomvc" >&2
		npm pack --loglevel error todomvc@$todomvc >/dev/null
		rm -rf package todomvc
		# shellcheck disable=SC2086
		tar -xzf todomvc-$todomvc.tgz package/license.md package/learn.json $apps
		echo "$todomvc $apps" >package/unpacked
		mv package todomvc
		rm todomvc-$todomvc.tgz
	fi
)

manual_package() {
	dpkg-query -W -f '${Depends}' python3-doc | grep -o 'python3\.[0-9]*-doc'
}

# Serves them on ports 443 and 53, under their sites' names. It needs ../lib.sh.
serve_offline_sources() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stand-in \
		-keyout key.pem -out certificate.pem 2>/dev/null
	serve 443 python3 -I "$top/t/bench/corpus-site.py" 127.0.0.1 certificate.pem key.pem \
		"docs.python.org/3/=/usr/share/doc/$(manual_package | sed 's/-doc$//')/html" \
		"todomvc.test/=$corpus/sources/todomvc" \
		'debian-handbook.info/browse/([-a-zA-Z]+)/stable/=/usr/share/doc/debian-handbook/html/\1'
}
