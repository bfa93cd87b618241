#!/bin/sh
# The script that captures the online corpus, as it stands, against a stand-in for all of its hosts:
# a namespace behind a veth, with a public address, a resolver, and a CA that the golden trusts.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/world.sh
. "$top/t/tools/world.sh"

need_golden
list=$top/fixtures/corpus/urls.txt
public=203.0.113.10

# Each page names its own URL, and the one in $1 is missing.
write_pages() {
	rm -rf www/*
	grep -vxF "$1" "$list" | while read -r url; do
		file=www/${url#https://}
		mkdir -p "${file%/*}"
		case $file in
		*.html) ;;
		*) mkdir -p "$file" && file=$file/index.html ;;
		esac
		echo "<!DOCTYPE html><title>$url</title><h1>$url</h1>" >"$file"
	done
}

build_world() {
	make_authority ca "$(cut -d/ -f3 "$list" | sort -u | sed 's/^/DNS:/' | paste -sd,)"
	rebake --ca ca.pem
	make_world
	ip address add 203.0.113.1/24 dev out
	in_world ip address add $public/24 dev in
	echo "nameserver $public" >resolv.conf
	mount --bind resolv.conf /etc/resolv.conf
	write_pages ''
	in_world python3 -I "$top/t/bench/corpus-site.py" $public ca-site.pem ca-site.key '([^/]+)/=www/\1' &
	eventually 30 curl -sfo /dev/null --cacert ca.pem "$(head -n 1 "$list")"
}
check "the stand-in is up" build_world

make_corpus() {
	FCVM_TEST_HOME=$FCVM_HOME "$top/t/bench/corpus-online.sh" corpus 2>said
}

one_missing() {
	write_pages https://www.rtp.pt/noticias/
	exits 1 make_corpus
	has said "1 pages could not be captured"
	[ ! -e corpus/corpus.json ]
}
check "a page that is missing leaves the corpus unfinished" one_missing

whole() {
	write_pages ''
	make_corpus
	is "$(grep -c capturing said)" 1
	holds corpus/corpus.json '.[0] | .name == "online" and .fidelity.passed and (.fidelity.pages | length) == 14'
	fc-reqbench replay corpus/*.har.gz <corpus/urls.txt | fc-clone | fc-cdp-shot --timeout 5m -d replayed >results
	holds results 'length == 14 and all(.shot.title == .url)'
}
check "the next run captures that page alone, and each replays as itself" whole

finished() {
	make_corpus
	quiet cat said
}
check "a third has nothing to do" finished

done_testing
