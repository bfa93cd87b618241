#!/bin/sh
# Goldens that live elsewhere: export, import, and memory streamed on demand.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

[ -w /dev/userfaultfd ] || skip_all "/dev/userfaultfd cannot be opened"
need nginx

fc-golden export default www || bail_out "cannot export"
cat >nginx.conf <<EOF
daemon off; master_process off; pid $scratch/nginx.pid; error_log stderr;
events {}
http {
	log_format brief '\$status \$uri'; access_log $scratch/access.log brief;
	client_body_temp_path $scratch/nginx; proxy_temp_path $scratch/nginx; fastcgi_temp_path $scratch/nginx;
	uwsgi_temp_path $scratch/nginx; scgi_temp_path $scratch/nginx;
	server { listen 127.0.0.1:8000; root $scratch/www; }
}
EOF
serve 8000 nginx -e stderr -c "$scratch/nginx.conf"
serve 8001 python3 "$top/t/tools/flaky-server.py" 8001 www
serve_folder 8002 www

# Another host, as far as goldens and caches go.
new_host() {
	FCVM_HOME=$(mktemp -d "$scratch/host.XXXXXX")
}

ranges() {
	grep -c '^206 /memory' access.log || :
}

compact() {
	holds www/index.json '.[0] | .v == 1 and (.packs.memory.chunks | length == 16 and (map(select(. == null)) | length) >= 11)'
	[ "$(cat www/memory-*.pack | wc -c)" -lt 200000 ]
}
check "chunks are compressed, and zeros are left out" compact

whole() {
	wanted=$(sha256sum <"$(folder_of)/memory")
	new_host
	fc-golden import "http://127.0.0.1:$1/" copy
	is "$(sha256sum <"$(folder_of copy)/memory")" "$wanted"
	fc-golden use copy about:blank | fc-clone | claim
}
check "a whole import from nginx is the same golden" whole 8000
check "a whole import needs no Range requests" whole 8002

lazy() {
	new_host
	fc-golden import http://127.0.0.1:8000/index.json --lazy
	fc-golden verify
	is "$(ranges)" 0
	blanks 4 | fc-clone -j 4 | claim >out
	holds out 'all(.mem.mode == "copy")'
	fetched=$(ranges)
	is "$fetched" "$(find "$FCVM_HOME/chunks" -type f | wc -l)"
	[ "$fetched" -ge 2 ]

	fc-golden import http://127.0.0.1:8000 twin --lazy
	fc-golden use twin about:blank | fc-clone | claim
	is "$(ranges)" "$fetched"

	stop_servers fc-memserve
	for chunk in "$FCVM_HOME"/chunks/*; do flip "$chunk" 0; done
	fc-memserve --mode file about:blank | fc-clone | claim
	[ "$(ranges)" -ge $((2 * fetched)) ]

	stop_servers fc-memserve
	await_unused default
	await_unused twin
	fc-golden rm default twin
	quiet ls "$FCVM_HOME/chunks"
}
check "a lazy import streams each chunk once, through one cache that is checked" lazy

recovers() {
	new_host
	fc-golden import http://127.0.0.1:8001 --lazy
	echo "$1 $2" >fault
	fc-clone about:blank | claim
	is "$(cat fault)" "$1 0"
}
check "a stall is retried" recovers stall 1
check "a failure is retried" recovers fail 2
check "a wrong byte is retried" recovers wrong 2

gives_up() {
	new_host
	fc-golden import http://127.0.0.1:8001 --lazy
	echo "$1 99" >fault
	exits 1 fc-clone about:blank >out
	holds out '.[0].error.code == "memory"'
	has out "in 3 tries"
	has out "$2"
	rm fault
	fc-clone about:blank | claim
}
check "a server that keeps failing fails that clone only" gives_up fail 503
check "a wrong byte is never served" gives_up wrong "does not match its hash"
check "a server that ignores Range is named" gives_up whole "ignores Range"

bad_import() {
	before=$(folder_of)
	echo "wrong 99" >fault
	exits 1 fc-golden import http://127.0.0.1:8001 2>err
	has err "does not match its hash"
	mkdir www/edited
	jq -c '.packs.memory.chunks[2] = null' www/index.json >www/edited/index.json
	exits 1 fc-golden import http://me:hunter2@127.0.0.1:8000/edited --lazy 2>err
	has err "it is damaged"
	lacks err hunter2
	is "$(folder_of)" "$before"
	fc-golden verify
}
check "a failed import leaves the golden of that name whole" bad_import

done_testing
