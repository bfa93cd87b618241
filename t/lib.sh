# shellcheck shell=sh
# The harness of the shell tests. A script sources it, makes checks, and ends with done_testing.
#
# Each script runs in network and mount namespaces of its own, with no uplink, in a scratch folder
# that holds its $FCVM_HOME. A check is a function, run in a subshell under `set -e`.

top=$(cd "$(dirname "$0")/.." && pwd)
[ -d "$top/lib" ] || top=$(dirname "$top")
build=${FCVM_BUILD:-$top/build}

if [ -z "${FCVM_TEST_INSIDE-}" ]; then
	[ "$(id -u)" = 0 ] || as_user=--map-root-user
	# Where AppArmor restricts user namespaces, the copy in the build has a profile.
	PATH=$build/tools:$PATH FCVM_TEST_INSIDE=1 exec unshare --net --mount ${as_user:+"$as_user"} sh "$0" "$@"
fi
unset FCVM_TEST_INSIDE

scratch=$(mktemp -d "${TMPDIR:-/tmp}/fcvm-test.XXXXXX")
export PATH="$build/bin:$build/tools:$PATH:/usr/sbin:/sbin" FCVM_HOME="$scratch/home"
export LC_ALL=C.UTF-8 container=
unset KUBERNETES_SERVICE_HOST FCVM_IMAGE http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY
test_count=0
test_failures=0
cd "$scratch" || exit 1
[ "$(id -u)" != 0 ] || ip link set lo up

# Prints the ids of the processes that this script started: its $FCVM_HOME marks them.
our_processes() {
	grep -slzF "FCVM_HOME=$scratch/" /proc/[0-9]*/environ | cut -d/ -f3 | while read -r pid; do
		[ ! -d "/proc/$pid" ] || echo "$pid"
	done
}

clean_up() {
	cd / || return
	[ ! -f "$scratch/.cleanup" ] || sh "$scratch/.cleanup" >/dev/null 2>&1
	export FCVM_HOME=
	pids=$(our_processes)
	# shellcheck disable=SC2086
	kill $pids 2>/dev/null
	for pid in $pids; do
		eventually 5 ended "$pid" >/dev/null || kill -KILL "$pid"
	done
	[ -n "${FCVM_TEST_KEEP-}" ] || rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 1' INT TERM HUP

# at_exit COMMAND: runs it when the script ends.
at_exit() {
	echo "$*" >>"$scratch/.cleanup"
}

# check DESCRIPTION FUNCTION [ARGUMENT...]. $FCVM_TEST_ONLY selects by part of the description.
check() {
	description=$1
	shift
	case $description in
	*"${FCVM_TEST_ONLY-}"*) ;;
	*) return ;;
	esac
	(
		set -e
		"$@"
	) </dev/null >"$scratch/.log" 2>&1
	check_status=$?
	test_count=$((test_count + 1))
	if [ "$check_status" = 0 ]; then
		echo "ok $test_count - $description"
	else
		test_failures=$((test_failures + 1))
		echo "not ok $test_count - $description"
		tail -n 30 "$scratch/.log" | cut -c-1500 | sed 's/^/# /' >&2
	fi
}

skip() {
	test_count=$((test_count + 1))
	echo "ok $test_count - $1 # SKIP $2"
}

skip_all() {
	echo "1..0 # SKIP $1"
	exit 0
}

# need PROGRAM...: skips the whole script if one is missing.
need() {
	for program; do
		command -v "$program" >/dev/null || skip_all "$program is not installed"
	done
}

bail_out() {
	echo "not ok $((test_count + 1)) - $1"
	exit 1
}

done_testing() {
	echo "1..$test_count"
	[ "$test_failures" = 0 ]
}

die() {
	echo "$*" >&2
	return 1
}

# is GOT WANTED
is() {
	[ "$1" = "$2" ] || die "got [$1], wanted [$2]"
}

# quiet COMMAND...: it succeeds, and prints nothing on either stream.
quiet() {
	quiet_said=$("$@" 2>&1) || die "$* failed: $quiet_said" || return
	is "$quiet_said" ""
}

# has FILE TEXT, lacks FILE TEXT
has() {
	grep -qF -- "$2" "$1" || die "$1 lacks [$2]: $(head -c 1500 "$1")"
}

lacks() {
	[ -f "$1" ] || die "$1 is missing"
	! grep -qF -- "$2" "$1" || die "$1 has [$2]"
}

# holds FILE FILTER: the jq filter is true of the array of the file's lines.
holds() {
	jq -se "$2" "$1" >/dev/null || die "not true of $1: $2: $(head -c 3000 "$1")"
}

# exits STATUS COMMAND...: so a crash is never taken for an expected failure.
exits() {
	wanted_status=$1
	shift
	got_status=0
	"$@" || got_status=$?
	[ "$got_status" = "$wanted_status" ] || die "$* exited $got_status, not $wanted_status"
}

# refuses STATUS TEXT COMMAND...: it exits so, and says that.
refuses() {
	refusal_status=$1 refusal=$2
	shift 2
	exits "$refusal_status" "$@" 2>err
	has err "$refusal"
}

# eventually SECONDS COMMAND...
eventually() {
	give_up_at=$(($(date +%s) + $1))
	shift
	until "$@"; do
		[ "$(date +%s)" -le "$give_up_at" ] || die "never came true: $*" || return
		sleep "${between_tries:-0.05}"
	done
}

ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

listening() {
	[ -n "$(ss -Hltn "sport = :$1")" ]
}

# serve PORT COMMAND...: starts a server for the rest of the script, and waits for its port.
serve() {
	port=$1
	shift
	"$@" </dev/null >>"$scratch/server-$port.log" 2>&1 &
	eventually 30 listening "$port"
}

# serve_folder PORT FOLDER
serve_folder() {
	serve "$1" python3 -m http.server --bind 127.0.0.1 --directory "$2" "$1"
}

# Gives $FCVM_HOME the default golden that `make check` baked.
need_golden() {
	baked=${FCVM_TEST_HOME:-$build/home}
	[ -e "$baked/goldens/default" ] || skip_all "no golden in $baked; make check bakes it"
	mkdir -p "$FCVM_HOME"
	cp -al --no-preserve=ownership "$baked/goldens" "$baked/store" "$FCVM_HOME" 2>/dev/null ||
		cp -af --no-preserve=ownership "$baked/goldens" "$baked/store" "$FCVM_HOME"
}

# rebake [NAME] [OPTION...]: a golden like the default one, from its image, but for these options.
rebake() {
	{
		fc-golden show | jq -r '"--image", .folder, "--vmm", .vmm.name, "--accel", .vmm.accel,
			(.options | "--vcpus", .vcpus, "--memory", .memory, "--browser", .browser)'
		printf '%s\n' "$@"
	} | xargs -d '\n' fc-golden build
}

# forge_manifest NAME FILTER [HOME]: edits a manifest and seals it, as if it were made that way.
forge_manifest() {
	path=${3:-$FCVM_HOME}/goldens/$1/manifest.json
	text=$(jq -c "del(.sha256) | $2" "$path")
	printf %s "$text" | jq --arg sum "$(printf %s "$text" | sha256sum | cut -c-64)" '.sha256 = $sum' >"$path"
}
