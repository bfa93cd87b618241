# shellcheck shell=sh disable=SC2154
# The corpus's sites at the address $far, on HTTP/2, in a namespace behind a slow link. Source it after pages.sh.

# shellcheck source=t/tools/world.sh
. "$top/t/tools/world.sh"
command -v nginx >/dev/null || bail_out "it needs nginx"

far=203.0.113.10 round_trip_ms=50 mbit=50

# A real link and a real server do not wait for the browser's cores, so these come first.
make_world
nice -n -20 slow-link $round_trip_ms $mbit near far &
eventually 10 ip link set far netns "$scratch/world.ns" 2>/dev/null || bail_out "the link was not made"
ip address add 203.0.113.1/24 dev near
ip link set near up
in_world ip link set far up
in_world ip address add $far/32 dev far
in_world ip route add default dev far congctl cubic

# The other arms' turns must not cost a kept connection its window, nor teach a new one anything.
in_world sysctl -qw net.ipv4.tcp_slow_start_after_idle=0 net.ipv4.tcp_no_metrics_save=1

# As on most sites, a page is checked every time, and the files that it uses may be kept for a while.
cat >nginx.conf <<-END
	daemon off; master_process off; pid nginx.pid; error_log stderr crit;
	events {}
	http {
		include /etc/nginx/mime.types;
		log_format counts '{"bytes":\$bytes_sent,"nth":\$connection_requests}';
		access_log served counts;
		ssl_certificate certificate.pem; ssl_certificate_key key.pem; ssl_protocols TLSv1.3;
		gzip on; gzip_vary on; gzip_comp_level 5;
		gzip_types text/css text/javascript application/javascript application/json image/svg+xml;
		map \$sent_http_content_type \$lasts { ~^text/html no-cache; default max-age=3600; }
		add_header Cache-Control \$lasts;
		server {
			listen 443 ssl http2;
			location /3/ { alias /usr/share/doc/$(manual_package | sed 's/-doc$//')/html/; }
			location ~ ^/browse/([^/]+)/stable/(.*) { alias /usr/share/doc/debian-handbook/html/\$1/\$2; }
			location /bulk/ { root .; }
			location /ads/ { root .; }
			root $corpus/sources/todomvc;
		}
	}
END
in_world nice -n -20 nginx -p "$scratch" -c nginx.conf &

# ask_far URL [CURL-OPTION...]
ask_far() {
	nice -n -20 curl -fsSk --max-time 30 --connect-to "::$far:443" "$@"
}

# counted COMMAND...: adds to the object that it prints what the server sent meanwhile.
counted() {
	: >served
	"$@" >uncounted && jq -ce --slurpfile served served 'select($served != []) + ($served |
		{requests: length, bytes: map(.bytes) | add, connections: map(select(.nth == 1)) | length})' uncounted
}

# The rate is taken from the difference between two downloads, which leaves slow start out.
mkdir bulk
truncate -s 0 bulk/0
truncate -s 3MB bulk/3
truncate -s 13MB bulk/13
eventually 30 ask_far https://$far/bulk/0 2>/dev/null || bail_out "nginx did not start"
for size in 0 3 13; do
	ask_far https://$far/bulk/$size -o /dev/null -w '{"connect":%{time_connect},"total":%{time_total},"http":"%{http_version}"}'
done | jq -sc '{round_trip_ms: (map(.connect) | min * 1e4 | round / 10),
	mbit: (800 / (.[2].total - .[1].total) | round / 10), http: .[0].http}' >link.json
holds link.json ".[0] | .http == \"2\" and (.round_trip_ms / $round_trip_ms | . >= 1 and . < 1.05) and
	(.mbit / $mbit | . > 0.9 and . <= 1)" || bail_out "the link does not have $round_trip_ms ms and $mbit Mbit/s"
