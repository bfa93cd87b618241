# shellcheck shell=sh
# For tests of the tiny guest on real Firecracker. Source it after lib.sh.

[ -x "${FCVM_FIRECRACKER-}" ] || command -v firecracker >/dev/null ||
	skip_all "Firecracker is not installed"
[ -w /dev/kvm ] || skip_all "/dev/kvm cannot be opened"
# shellcheck disable=SC2154
[ -f "$build/tiny/kernel" ] || skip_all "the tiny guest is for x86-64"

# bake_tiny [NAME] [OPTION...]. With guest=lean, it checks only a few pages of its memory.
bake_tiny() {
	fc-golden build --image "$build/${guest:-tiny}" --browser none --vmm firecracker --vcpus 1 --memory 32 "$@"
}

bake_tiny 2>bake.log || bail_out "cannot bake the tiny guest: $(cat bake.log)"

# blanks N: that many requests.
blanks() {
	yes '{"url":"about:blank"}' | head -n "$1"
}

clone_count() {
	fc-clone ls | wc -l
}

# clones_are N
clones_are() {
	[ "$(clone_count)" = "$1" ]
}

# claims_are N
claims_are() {
	[ "$(fc-clone ls | grep -c '"state":"claimed"')" = "$1" ]
}

# folder_of [NAME]
folder_of() {
	fc-golden show "$@" | jq -r .folder
}

# flip FILE OFFSET: changes one byte.
flip() {
	chmod u+w "$1"
	old=$(od -An -tu1 -j"$2" -N1 "$1")
	printf '%b' "\\0$(printf %o $((old ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# stop_servers PROGRAM: so that the next clone starts a new one.
stop_servers() {
	for pid in $("$1" stats | jq .pid); do
		kill "$pid"
		eventually 10 ended "$pid"
	done
}
