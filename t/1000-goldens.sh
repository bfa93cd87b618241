#!/bin/sh
# Stored goldens: manifests, rebuilds, damage.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

works() {
	fc-golden use "$1" about:blank | fc-clone | claim >/dev/null
}

# refused NAME TEXT: and no VMM was started.
refused() {
	echo "{\"url\":\"about:blank\",\"golden\":{\"name\":\"$1\"}}" | exits 3 fc-clone >out 2>err
	has err "$2"
	has err "run: fc-golden build $1"
	holds out '.[0] | .error.stage == "golden" and .clone == null'
	exits 3 fc-golden verify "$1"
}

manifest() {
	fc-golden show >out
	holds out ".[0] | .v == 1 and .vmm.name == \"$vmm_name\" and (.host.cpu | length > 0) and
		.files.memory.sha256 == \"$(sha256sum <"$(folder_of)/memory" | cut -c-64)\""
	"$vmm_program" --version | grep -E "(v|version )$(jq -r .vmm.version out)( |$)"
	fc-golden verify
	is "$(fc-golden list | jq -c '[.name, .problem]')" '["default",null]'
}
check "the manifest records hashes, the VMM and the CPU" manifest

sparse() {
	[ "$(du -k "$(folder_of)/memory" | cut -f1)" -lt 5120 ]
	fc-memserve --copy-first about:blank | fc-clone | claim
	fc-memserve stats >out
	holds out '.[0].shared_mib | . >= 4 and . < 8'
}
check "of 32 MiB, only the pages in use cost disk or memory" sparse

damage() {
	bake_tiny hurt
	works hurt
	path=$(folder_of hurt)/$1 offset=300
	# A manifest's white space is not part of what is hashed.
	[ "$1" != manifest.json ] || offset=$(grep -bom1 vcpus "$path" | cut -d: -f1)
	flip "$path" "$offset"
	refused hurt "is damaged"
	is "$(fc-golden list | jq -r 'select(.problem) | .name')" hurt
}
for file in memory state kernel manifest.json; do
	check "a changed byte in $file is refused" damage "$file"
done

# short_of_files COMMAND...: it fails under the lowest limits, and works under a higher one. Each
# failure gives that reason, or the VMM's own words. Ten limits are tried at once, since fc-clone
# waits some seconds for a shortage to pass.
short_of_files() {
	rm -f worked.* failed.*
	for first in $(seq 4 10 100); do
		tries=
		for limit in $(seq "$first" $((first + 9))); do
			if prlimit --nofile="$limit" "$@" >"failed.$limit" 2>&1; then mv "failed.$limit" "worked.$limit"; fi &
			tries="$tries $!"
		done
		# shellcheck disable=SC2086
		wait $tries
		! ls worked.* || break
	done
	ls failed.4 worked.*
	for said in failed.*; do
		grep -qE 'Too many open files|"code":"vmm"' "$said" || die "$said: $(cat "$said")"
		! grep -E 'damaged|there is no' "$said" || die "$said: the cause is lost"
	done
}

descriptors() {
	id=$(fc-clone --keep about:blank | jq -r .clone.id)
	short_of_files fc-golden verify
	short_of_files fc-golden use default about:blank
	short_of_files fc-clone logs "$id"
	fc-clone rm "$id"
	short_of_files fc-clone --keep about:blank
	cat worked.* | grep '^{' | jq -r .clone.id | xargs fc-clone rm
}
check "running out of descriptors is not called damage, or a missing clone" descriptors

foreign() {
	bake_tiny alien
	forge_manifest alien "$1"
	refused alien "$2"
	fc-golden build alien --if-stale
	works alien
}
check "another CPU model is refused, and is stale" foreign '.host.cpu = "6502"' "another CPU model"
on_firecracker "another host kernel is refused, and is stale" foreign '.host.kernel = "2.6"' "another host kernel"
check "another VMM version is refused, and is stale" foreign '.vmm.version = "0.1"' "$vmm_name 0.1"
check "a newer format is refused" foreign '.v = 2' "a newer fcvm"

rebuild() {
	bake_tiny again --vcpus 2 --memory 48
	before=$(folder_of again)
	quiet fc-golden build again --if-stale
	is "$(folder_of again)" "$before"
	fc-golden use again about:blank | fc-clone --keep >old
	fc-golden build again --memory 64
	is "$(fc-golden show again | jq -c '[.options.vcpus, .options.memory]')" "[2,64]"
	[ "$(folder_of again)" != "$before" ]
	claim <old
	works again
	fc-clone rm "$(jq -r .clone.id old)"
	stop_servers fc-memserve
	[ ! -e "$before" ]
}
check "a rebuild reuses options, and running clones finish on the old golden" rebuild

# has_reached PID FILE
has_reached() {
	find "$FCVM_HOME"/store/default.*/"$2" -maxdepth 0 -cnewer began 2>/dev/null | grep -q . || ended "$1"
}

# Each build is killed once one more of its files has appeared.
interrupted() {
	for file in . kernel root memory state manifest.json; do
		touch began
		fc-golden build &
		eventually 300 has_reached $! $file
		kill -KILL $! || :
		wait $! || :
		fc-golden verify
	done
	works default
	fc-golden build
	stop_servers fc-memserve
	is "$(find "$FCVM_HOME/store" -name 'default.*' | wc -l)" 1
}
check "an interrupted build leaves a whole golden, and the next one tidies up" interrupted

full_disk() {
	mkdir small
	mount -t tmpfs -o size=7m small small
	at_exit umount -l "$scratch/small"
	export FCVM_HOME="$scratch/small"
	bake_tiny
	before=$(folder_of)
	exits 1 fc-golden build 2>err
	has err "No space left on device"
	is "$(find small/store -mindepth 1 -maxdepth 1 | wc -l) $(folder_of)" "1 $before"
	dd if=/dev/zero of=small/filler bs=4k 2>/dev/null || :
	works default
}
check "a full disk fails the build, and the old golden still works" full_disk

removal() {
	bake_tiny gone
	folder=$(folder_of gone)
	stop_servers fc-memserve
	await_unused gone
	fc-golden rm gone
	[ ! -e "$folder" ]
	exits 1 fc-golden rm gone
}
check "rm removes its files" removal

installed() {
	make -s -C "$top" -o all B="$build" install DESTDIR="$scratch/root" PREFIX=/usr
	PATH="$scratch/root/usr/bin:$PATH"
	FCVM_HOME=$scratch/installed
	bake_tiny
	works default
	is "$(readlink "/proc/$(fc-memserve stats | jq .pid)/exe")" "$scratch/root/usr/bin/fc-memserve"
}
check "installed programs find each other" installed

no_vmm() {
	exits 3 env "$vmm_variable=/nonexistent" fc-clone about:blank 2>err
	case $vmm_name in
	firecracker) has err "github.com/firecracker-microvm" ;;
	qemu) has err "apt-get install qemu-system-x86" ;;
	esac
}
check "a missing VMM says how to get it" no_vmm

# The real program, with another number in the place of its own.
too_old() {
	version=$(fc-golden show | jq -r .vmm.version)
	old=$(echo "$version" | sed -E 's/^1\.[0-9]{2}/1.11/')
	LC_ALL=C sed "s/$(echo "$version" | sed 's/\./\\./g')/$old/g" "$firecracker" | install /dev/stdin old-firecracker
	export FCVM_FIRECRACKER="$scratch/old-firecracker"
	refuses 3 "is firecracker $old, and fcvm needs 1.12.0 or later" bake_tiny
	refuses 3 "is firecracker $old, and fcvm needs 1.12.0 or later" fc-clone about:blank
	fc-golden doctor >out || :
	has out "is firecracker $old, and fcvm needs 1.12.0 or later"
}
on_firecracker "a Firecracker that is too old is refused by name" too_old

changed_image() {
	cp -r "$tiny_image" image
	bake_tiny own --image image
	quiet fc-golden build own --if-stale
	flip image/root 7
	fc-golden build own --if-stale 2>err
	has err "image/root has changed"
	cmp image/root "$(folder_of own)/root"
}
check "a golden is stale once the files of its --image have changed" changed_image

other_recipe() {
	bake_tiny made
	forge_manifest made 'del(.recipe)'
	fc-golden use made about:blank | fc-clone | claim
	fc-golden build made --if-stale 2>err
	has err "this version of fcvm makes it differently"
	fc-golden build made --if-stale 2>err
	quiet cat err
}
check "a golden that this version would make differently restores, and is stale" other_recipe

sizes() {
	bake_tiny sized
	is "$(fc-golden list | jq 'select(.name == "sized") | .disk_mib + .shared_mib')" "$(du -sm "$(folder_of sized)" | cut -f1)"
	fc-golden gc >/dev/null
	mkdir -p "$FCVM_HOME/images/used" "$FCVM_HOME/images/unused" "$FCVM_HOME/chunks"
	ln "$(folder_of sized)/root" "$FCVM_HOME/images/used/root"
	head -c 300000 /dev/urandom | tee "$FCVM_HOME/images/unused/root" >"$FCVM_HOME/chunks/0123"
	before=$(du -sB1 "$FCVM_HOME" | cut -f1)
	fc-golden gc >out
	holds out ".[0] | .freed_bytes == $before - $(du -sB1 "$FCVM_HOME" | cut -f1) and .images > 300000 and .chunks > 300000"
	is "$(ls "$FCVM_HOME/images")" used
	fc-golden verify sized
	script -qec 'fc-golden gc' /dev/null | grep 'freed 0.0 MiB'
}
check "list has sizes, and gc frees only what nothing uses, and says how much" sizes

progress() {
	id=$(fc-clone --keep about:blank | jq -r .clone.id)
	script -qec "fc-golden fork $id shown" /dev/null >out
	fc-clone rm "$id"
	has out "saving the clone"
	has out hashing
}
check "fork shows its progress on a terminal" progress

done_testing
