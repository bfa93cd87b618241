#!/bin/sh
# What the lease server's HTTP routes do before they need a browser, and why leases end.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

cloudflare=/accounts/a/browser-rendering
start_server --leases 1 --queue 1 || bail_out "the server did not start"

# refused STATUS TEXT PATH BODY
refused() {
	is "$(status_of -H "Authorization: Bearer $token" --data-binary "$4" "$api$3")" "$1"
	has body "$2"
}

names_fields() {
	while IFS='|' read -r path text body; do
		refused 400 "$text" "$path" "$body"
	done <<-EOF
		/pdf|must be a JSON object|{"url":
		/pdf|url or html is needed|{"url":null}
		/pdf|url: |{"url":"file:///etc/passwd"}
		/pdf|does not take options.path|{"html":"","options":{"path":"/tmp/x"}}
		/pdf|does not take addScriptTag[1].path|{"html":"","addScriptTag":[{"content":""},{"path":"/etc/passwd"}]}
		/pdf|does not take proxy|{"html":"","proxy":"http://127.0.0.1:1"}
		/pdf?proxy=x|does not take proxy=x|{"html":""}
		/pdf?launch=x|launch must be a JSON object|{"html":""}
		/pdf?blockAds=true|does not take blockAds=true|{"html":""}
		/pdf?launch=%7B%22args%22:%5B%22--proxy-server=x%22%5D%7D|launch cannot give it this args|{"html":""}
		/pdf|viewport.width must be a whole number|{"html":"","viewport":{"width":"wide","height":"5"}}
		/pdf|setExtraHTTPHeaders.Cookie needs a url|{"html":"","setExtraHTTPHeaders":{"Cookie":"a=b"}}
		/pdf|does not take pdfOptions|{"html":"","pdfOptions":{}}
		/pdf|options.margin.top must be a length|{"html":"","options":{"margin":{"top":"1 yard"}}}
		/pdf|options.format must be|{"html":"","options":{"format":"quarto"}}
		/pdf|html is given twice|{"html":"","html":""}
		/content|viewport.height is needed|{"html":"","viewport":{"width":5}}
		/content|rejectRequestPattern[0] is not a regular expression|{"html":"","rejectRequestPattern":["("]}
		/content|rejectResourceTypes[0] must be one of|{"html":"","rejectResourceTypes":["websocket"]}
		/content|cookies[0] needs a url|{"html":"","cookies":[{"name":"a","value":"b"}]}
		/scrape|elements is needed|{"html":""}
		$cloudflare/screenshot|screenshotOptions.fromSurface can only be true|{"html":"","screenshotOptions":{"fromSurface":false}}
		$cloudflare/screenshot|screenshotOptions.quality needs the type|{"html":"","screenshotOptions":{"quality":5}}
		$cloudflare/links|does not take selector|{"html":"","selector":"a"}
	EOF
	holds body '.[0] | .success == false and .errors[0].code == 400'
	refused 400 'no golden \"absent\"' "/links?golden=absent" '{"html":""}'
	lacks server.log " clone="
}
check "a field that cannot be honoured is named, and costs no clone" names_fields

guards() {
	is "$(status_of -d '{}' "$api$cloudflare/pdf")" 401
	holds body '.[0].errors[0].message | test("token")'
	is "$(status_of -d '{}' -H 'Origin: http://evil.example' "$api/pdf?token=$token")" 403
	is "$(status_of "$api/pdf?token=$token")" 405
	is "$(status_of -d '{}' "$api/accounts/a/pdf?token=$token")" 404
	head -c $((32 * 1024 * 1024 + 1)) /dev/zero | tr '\0' x | sed 's/.*/{"html":"&"}/' >large
	refused 413 "at most 32 MiB" /pdf @large
	is "$(status_of -d x -H 'Content-Length: 999999999' "$api/pdf?token=$token")" 413
}
check "captures need the token and a known origin, and have a limit" guards

# stall BYTES: a request that says its body is so long, and sends none.
stall() {
	curl -s -H "Content-Length: $1" -H Expect: -d '' "$api/pdf?token=$token" &
	echo $! >>stalled
}

under_way() {
	ask /metrics | grep -qx "fcvm_http_requests $1"
}

shares_the_queue() {
	for _ in 1 2 3 4; do stall 134217728; done
	eventually 10 under_way 4
	stall 134217728
	wait $!
	refused 413 "at most 32 MiB" /pdf @large
	under_way 4
	lease >held
	ask /pdf -d '{"html":""}' &
	eventually 10 health_is 1 1
	refused 429 "queue is full" /pdf '{"html":""}'
	has head Retry-After
	pkill -P $! curl || kill $!
	eventually 10 health_is 1 0
	head -n 4 stalled | xargs kill
	eventually 10 under_way 0
	release held
	ask /metrics | grep -F 'route="pdf",outcome="abandoned"} 5'
}
check "they stand in the leases' queue and leave it, and slow bodies keep no small one out" shares_the_queue

# ends REASON COMMAND...: the command, or else time, ends a lease that has a client.
ends() {
	reason=$1
	shift
	lease -d "{\"ttl\":${ttl:-60}}" >held
	rm -f frames
	curl -sN -m 30 -i -H 'Sec-WebSocket-Key: x' -o frames "$(jq -r '.clone.cdp | sub("^ws"; "http")' held)" &
	eventually 10 claims_are 1
	"$@"
	wait $! || :
	# The last frame closes, with the status 1000 and the reason.
	od -An -v -tx1 frames | tr -d ' \n' | grep "88..03e8$(printf '%s: ' "$reason" | od -An -tx1 | tr -d ' \n')"
	eventually 10 grep -q "lease $(jq -r .clone.id held) .*: ended ($reason): " server.log
	ask /metrics | grep -Fx "fcvm_leases_ended_total{reason=\"$reason\"} 1"
}

of_held() {
	case $1 in
	rm) fc-clone rm "$(jq -r .clone.id held)" ;;
	*) kill -KILL "$(fc-clone ls | jq .clone.pid)" ;;
	esac
}

reasons() {
	start_server --idle 3
	ends idle :
	ends deleted release held
	ends removed of_held rm
	ends crashed of_held kill
	ttl=2 ends ttl :
	blanks 1 | claim --cdp "$door" >out
	eventually 10 grep -q "ended (disconnected)" server.log
}
check "the close frame, the log and the metrics say why a lease ended" reasons

as_clients_ask() {
	start_server --allow 127.0.0.1:8000
	lease -H 'Expect: 100-continue' --expect100-timeout 60 -D head -d '{"ttl":60}' >held
	has head "100 Continue"
	release held
	blanks 1 | claim --cdp "$door&timeout=60000&trackingId=a&blockAds=false&launch=%7B%22headless%22:true%7D" >out
	refused 400 "stealth" '/leases?launch=%7B%22stealth%22:true%7D' '{}'
}
check "a lease may wait to send its body, and carry what browserless's clients add" as_clients_ask

strangers_proxies() {
	for proxy in http://127.0.0.1:8001 socks5://localhost:8001 http://10.0.0.1:3128 'http://[::1]:8000'; do
		refused 400 "the network policy refuses it" /leases "{\"proxy\":\"$proxy\"}"
		holds body '.[0].error.code == "blocked"'
	done
	lease -d '{"proxy":"http://127.0.0.1:8000"}' >held
	release held
}
check "a proxy that a client names is under the network policy" strangers_proxies

# A copy of QEMU would not find its modules.
reinstalled() {
	cp "$vmm_program" vmm
	export "$vmm_variable=$PWD/vmm"
	bake_tiny own 2>bake.log
	start_server --golden own
	lease >held
	release held
	cp vmm new && mv new vmm
	lease >held
	release held
	is "$(status_of "$api/healthz")" 200
}
on_firecracker "the server goes on after its VMM is reinstalled" reinstalled

addresses() {
	start_server --leases 2
	lease -d '{"name":"job"}' >held
	is "$(status_of -X POST "$api/leases?token=$token&name=job")" 409
	holds held '.[0].clone.cdp | contains("/devtools/browser/")'
	claim <held >out
	ask /leases/job -X DELETE
	blanks 1 | claim --cdp "ws://127.0.0.1:9333/devtools/browser/any?token=$token" >out
	refuses 2 "--share absent: No such" env FCVM_TOKEN=x fc-clone serve --share absent
}
check "URLs suit chromedp, and a name is one lease's" addresses

# The tiny guest has no browser, so every capture that gets a clone fails in it at once.
one_line() {
	names alice
	start_server --tokens tokens --leases 1 --queue 1
	as_name alice answers 500 /pdf -d '{"url":"http://me:hunter2@Site.test:81/private?key=1"}'
	logged | grep -E ' owner=alice client=127.0.0.1 route=pdf origin=http://site.test:81 outcome=failed status=500 error=[a-z]+ stage=[a-z]+ clone=[0-9a-f]{12} queue_ms=.* restore_ms=.* total_ms=[0-9.]+$'
	grep -E "^Server-Timing: queue;dur=[0-9.]+, .*restore;dur=.*, total;dur=$(sed 's/.*total_ms=//' server.log)" head
	eventually 10 health_is 0 0
	is "$(wc -l <server.log)" 1
	answers 400 /links -d '{"url":"http://site.test/","viewport":{}}'
	logged | grep ' route=links .*outcome=refused status=400 error=input stage=request total_ms='

	lease >held
	as_name alice answers 408 '/content?timeout=120' -d '{"url":"http://late.test/"}'
	logged | grep ' origin=http://late.test outcome=failed status=408 error=timeout stage=lease '
	curl -s -d '{"url":"http://left.test/"}' "$api/pdf?token=$token" &
	eventually 10 health_is 1 1
	answers 429 /pdf -d '{"html":""}'
	logged | grep ' outcome=refused status=429 error=busy '
	kill $!
	eventually 10 grep 'origin=http://left.test outcome=abandoned total_ms=' server.log
	kill "$(cat server.pid)"
	eventually 10 has server.log draining
	answers 503 /pdf -d '{"html":""}'
	logged | grep ' outcome=refused status=503 '
	ask /metrics >metrics
	is "$(grep -c 'request id=' server.log)" 6
	exits 1 grep -E 'hunter2|private|token-of' server.log metrics
	has metrics 'fcvm_capture_seconds_count{route="content",outcome="failed",owner="alice"} 1'
	has metrics 'fcvm_capture_seconds_bucket{route="content",outcome="failed",le="0.1",owner="alice"} 0'
	has metrics 'fcvm_capture_seconds_bucket{route="content",outcome="failed",le="60",owner="alice"} 1'
	has metrics 'fcvm_capture_seconds_count{route="pdf",outcome="refused"} 2'
}
check "each capture has one line in the log, an id and its times, however it ends" one_line

well_formed() {
	has metrics fcvm_capture_seconds_sum
	quiet promtool check metrics <./metrics
}
if command -v promtool >/dev/null; then
	check "promtool finds no fault in those metrics" well_formed
else
	skip "promtool finds no fault in those metrics" "promtool is not installed"
fi

of_a_capture() {
	start_server --leases 1
	lease >held
	curl -s -d '{"url":"http://killed.test/"}' "$api/pdf?token=$token" &
	eventually 10 health_is 1 1
	worker=$(pgrep -P "$(cat server.pid)" -x fc-http)
	kill -STOP "$worker"
	release held
	eventually 10 claims_are 1
	id=$(ask /leases | jq -r '.[0].id')
	answers 200 "/leases/$id/downloads"
	answers 200 "/leases/$id"
	holds body '.[0].clone | has("cdp") | not'
	kill -KILL "$worker"
	eventually 10 grep 'origin=http://killed.test outcome=failed total_ms=' server.log
}
check "a capture's lease has routes but no URL, and a capture that is killed is logged" of_a_capture

done_testing
