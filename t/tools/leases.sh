# shellcheck shell=sh disable=SC2034
# For tests of fc-clone serve. Source it after lib.sh.

token=s3cret-t0ken
api=http://127.0.0.1:9333
door="ws://127.0.0.1:9333/?token=$token"

# shellcheck disable=SC2154
export NODE_PATH="$build/clients/node_modules"

# with_client PACKAGE DESCRIPTION FUNCTION [ARGUMENT...]: a check that needs a package from npm.
with_client() {
	package=$1
	shift
	if [ -d "$NODE_PATH/$package" ]; then check "$@"; else skip "$1" "make clients needs npm"; fi
}

# start_server OPTION...: in place of the last one. Its id is in server.pid, and its log in server.log.
start_server() {
	stop_server
	: >server.log
	FCVM_TOKEN=$token fc-clone serve "$@" </dev/null >server.out 2>>server.log &
	echo $! >server.pid
	eventually 30 test -s server.out || die "$(cat server.log)"
}

# take_over OPTION...: a successor to that server, whose id moves to old.pid. They share the log.
take_over() {
	mv server.pid old.pid
	rm server.out
	FCVM_TOKEN=$token fc-clone serve "$@" </dev/null >server.out 2>>server.log &
	echo $! >server.pid
	eventually 30 test -s server.out || die "$(cat server.log)"
}

stop_server() {
	[ -f server.pid ] || return 0
	kill -KILL "$(cat server.pid)" 2>/dev/null || :
	eventually 10 ended "$(cat server.pid)"
	rm -f server.pid server.out
}

# ask PATH [CURL-OPTION...]: prints the body, and fails on an error.
ask() {
	path=$1
	shift
	curl -sS --fail-with-body -m 300 -H "Authorization: Bearer $token" "$@" "$api$path"
}

# status_of CURL-ARGUMENT...: leaves the body in "body" and the head in "head".
status_of() {
	curl -s -m 60 -o body -D head -w '%{http_code}' "$@"
}

lease() {
	ask /leases -X POST "$@"
}

# release FILE: the lease that it describes.
release() {
	ask "/leases/$(jq -r .clone.id "$1")" -X DELETE
}

# as_name NAME COMMAND...: with the token that tests give that name in --tokens.
as_name() (
	own=token-of-$1-0123456789
	shift
	token=$own door="ws://127.0.0.1:9333/?token=$own" "$@"
)

# names LINE...: writes the file "tokens". Each line is a name, and perhaps its settings.
names() {
	printf '%s\n' '# name token settings' "$@" | sed 's/^\([a-z]\+\)/\1 token-of-\1-0123456789/' >tokens
}

# answers STATUS PATH [CURL-OPTION...]
answers() {
	wanted=$1 path=$2
	shift 2
	is "$path $(status_of -H "Authorization: Bearer $token" "$@" "$api$path")" "$path $wanted" || die "$(cat body)"
}

# logged: the server's line for the request whose reply is in "head".
logged() {
	request_id=$(sed -n 's/^X-Request-Id: \([0-9a-f]\{16\}\)\r$/\1/p' head)
	eventually 10 grep "^fc-clone: request id=${request_id:?} " server.log
}

# health_is LEASES QUEUED
health_is() {
	[ "$(curl -s "$api/healthz" | jq -r '"\(.leases) \(.queued)"')" = "$1 $2" ]
}

# prepared_are N
prepared_are() {
	[ "$(fc-clone ls | grep -c '"state":"prepared"')" = "$1" ]
}

# resident_kib PID: its own memory.
resident_kib() {
	awk '/^RssAnon/ { print $2 }' "/proc/$1/status"
}
