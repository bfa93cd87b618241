#!/bin/sh
# 200 mixed requests to the HTTP routes, of which about a third are abandoned part-way: the rest are
# answered rightly, and nothing is left behind.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"
# shellcheck source=t/tools/leftovers.sh
. "$top/t/tools/leftovers.sh"

need_golden
start_sites
mkdir tmp
TMPDIR=$scratch/tmp start_server --allow 127.0.0.1:8000 --leases 2 --restores 2 --prepared 1
pid=$(cat server.pid)

descriptors() {
	find "/proc/$pid/fd" -mindepth 1 | wc -l
}

mixed() {
	eventually 300 prepared_are 1
	before=$(descriptors)
	python3 -I "$top/t/tools/http-mix.py" "$token" "$site" 200 >counts
	eventually 60 health_is 0 0
	eventually 60 sh -c "curl -s '$api/metrics?token=$token' | grep -qx 'fcvm_http_requests 0'"
	is "$(descriptors)" "$before"
	exits 1 pgrep -P "$pid" fc-http
	quiet ls tmp
	fc-clone ls >clones
	holds clones 'all(.clone.state == "prepared")'
	ask /metrics >metrics
	is "$(awk '/^fcvm_http_requests_total/ { n += $2 } END { print n }' metrics)" "$(jq .attended counts)"
	has metrics 'fcvm_leases_ended_total{reason="crashed"} 0'
	echo "# $(cat counts)" >&3
}
exec 3>&1
check "each is answered rightly or abandoned, and the server is as it was" mixed

kill "$pid"
check "after a drain, nothing is left" tidy

done_testing
