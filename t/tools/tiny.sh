# shellcheck shell=sh disable=SC2034
# For tests of the tiny guest. Source it after lib.sh. It runs on $vmm_name: $FCVM_TEST_VMM, or else
# Firecracker where that can run, or else QEMU.

firecracker=$(command -v "${FCVM_FIRECRACKER:-firecracker}")
if [ -n "$firecracker" ] && [ -w /dev/kvm ]; then vmm_name=firecracker; else vmm_name=qemu; fi
vmm_name=${FCVM_TEST_VMM:-$vmm_name}
# shellcheck disable=SC2154
[ -f "$build/tiny/kernel" ] || skip_all "the tiny guest is for x86-64"
if [ "$vmm_name" = firecracker ]; then
	[ -n "$firecracker" ] || skip_all "Firecracker is not installed"
	[ -w /dev/kvm ] || skip_all "/dev/kvm cannot be opened"
	vmm_program=$firecracker vmm_variable=FCVM_FIRECRACKER tiny_image=$build/${guest:-tiny}
else
	vmm_program=$(command -v "${FCVM_QEMU:-qemu-system-x86_64}") || skip_all "QEMU is not installed"
	vmm_variable=FCVM_QEMU tiny_image=$build/${guest:-tiny}-qemu
fi

# on_firecracker DESCRIPTION FUNCTION [ARGUMENT...]: a check of what only Firecracker does.
on_firecracker() {
	if [ "$vmm_name" = firecracker ]; then check "$@"; else skip "$1" "the tiny guest is on QEMU"; fi
}

# bake_tiny [NAME] [OPTION...]. With guest=lean, it checks only a few pages of its memory.
bake_tiny() {
	fc-golden build --image "$tiny_image" --browser none --vmm "$vmm_name" --accel "${accel:-${FCVM_TEST_ACCEL:-auto}}" \
		--vcpus 1 --memory 32 "$@"
}

bake_tiny 2>bake.log || bail_out "cannot bake the tiny guest: $(cat bake.log)"
accel=$(fc-golden show | jq -r .vmm.accel)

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

# peaks_at N COUNTER PAUSE HOLD: runs its input through fc-clone -j N into the file out, and asks
# COUNTER for the clones alive every PAUSE seconds. Nothing is claimed until it has counted N, since
# on a busy machine some place is nearly always between two clones.
peaks_at() {
	cat >requests
	rm -f full
	fc-clone -j "$1" <requests | {
		eventually 60 test -e full >&2
		claim --hold "$4"
	} >out &
	most=0
	until ended $!; do
		now=$("$2")
		most=$((now > most ? now : most))
		[ "$now" -lt "$1" ] || : >full
		sleep "$3"
	done
	is "$most" "$1"
	wait $! || die "$(grep -m 5 error out)"
}

# folder_of [NAME]
folder_of() {
	fc-golden show "$@" | jq -r .folder
}

# await_unused NAME: a clone that is being torn down still holds its golden.
await_unused() {
	flock -w 30 "$(folder_of "$1")" true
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
