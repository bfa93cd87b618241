#!/bin/sh
# The script that captures the online corpus, as it stands, against a stand-in for all of its hosts:
# a namespace behind a veth, with a public address, a resolver, and a CA that the golden trusts.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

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
	key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
	names=$(cut -d/ -f3 "$list" | sort -u | sed 's/^/DNS:/' | paste -sd,)
	# shellcheck disable=SC2086
	openssl req -x509 $key -subj /CN=authority -keyout ca.key -out ca.pem &&
		openssl req -x509 $key -subj /CN=site -CA ca.pem -CAkey ca.key -addext "subjectAltName=$names" \
			-addext basicConstraints=CA:FALSE -keyout site.key -out site.pem
	fc-golden show | jq -r '"--image", .folder, "--vmm", .vmm.name, "--accel", .vmm.accel' |
		xargs -d '\n' fc-golden build --ca ca.pem

	touch world.ns
	unshare --net=world.ns true
	at_exit umount "$scratch/world.ns"
	ip link add out type veth peer name in netns "$scratch/world.ns"
	printf '%s\n' "address add 203.0.113.1/24 dev out" "link set out up" | ip -batch -
	printf '%s\n' "address add $public/24 dev in" "link set in up" | nsenter --net=world.ns ip -batch -
	echo "nameserver $public" >resolv.conf
	mount --bind resolv.conf /etc/resolv.conf
	write_pages ''
	nsenter --net=world.ns python3 -I "$top/t/bench/corpus-site.py" $public site.pem site.key '([^/]+)/=www/\1' &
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
	is "$(cat said)" ""
}
check "a third has nothing to do" finished

done_testing
