# shellcheck shell=sh disable=SC2154
# Checks of the jail that hold for either VMM, and running as another user. Source it after lib.sh.

is_real_root() {
	grep -q ' 4294967295' /proc/self/uid_map
}

# field PID NAME: from its status.
field() {
	awk -v name="$2:" '$1 == name { print $2 }' "/proc/$1/status"
}

# keep_clone [OPTION...]: leaves its descriptor in "line", and sets id and vmm.
keep_clone() {
	echo "${request:-{\"url\":\"about:blank\"\}}" | fc-clone --keep "$@" >line
	id=$(jq -r .clone.id line)
	vmm=$(fc-clone ls | jq --arg id "$id" 'select(.clone.id == $id) | .clone.pid')
}

# vmm_is_jailed MEMSERVE-OPTION...
vmm_is_jailed() {
	request=$(fc-memserve "$@" about:blank)
	keep_clone
	for set in CapInh CapPrm CapEff CapBnd CapAmb; do
		is "$(field "$vmm" $set)" 0000000000000000
	done
	is "$(field "$vmm" NoNewPrivs) $(field "$vmm" Seccomp) $(field "$vmm" TracerPid)" "1 2 0"
	for kind in mnt pid net ipc uts; do
		[ "$(readlink "/proc/$vmm/ns/$kind")" != "$(readlink /proc/self/ns/$kind)" ]
	done
	! is_real_root || [ "$(field "$vmm" Uid)" -gt 1879048192 ]
	is "$(cut -d' ' -f2,4 "/proc/$vmm/mounts" | grep -v ' ro,' | cut -d' ' -f1 | xargs)" /
	grep '^Max file size  *[0-9]' "/proc/$vmm/limits"
	for path in etc home sys var usr/bin/sh; do
		[ ! -e "/proc/$vmm/root/$path" ]
	done
	is "$(cd "/proc/$vmm/root" && echo proc/* proc/*/*) $(wc -c <"/proc/$vmm/environ")" "proc/self proc/self/fd 0"
	quiet find "/proc/$vmm/fd" -lname "$FCVM_HOME*" -o -lname 'net:*' -o -lname /dev/userfaultfd
	fc-clone rm "$id"
}

# Gives user 54321 a home, our programs, and the device nodes of an ordinary host.
prepare_user() {
	chmod 755 "$scratch"
	mkdir "$scratch/user" "$scratch/dev"
	cp -r "$build/bin" "$scratch/user"
	cp "$build/tools/claim" "$scratch/user/bin"
	# Root's own copy may be anywhere on its PATH.
	! found=$(command -v "${FCVM_FIRECRACKER:-firecracker}") || cp "$found" "$scratch/user/bin/firecracker"
	chown 54321 "$scratch/user"
	mount -t tmpfs nodes "$scratch/dev"
	at_exit umount "$scratch/dev"
	for node in kvm net/tun userfaultfd; do
		[ -e /dev/$node ] || continue
		cp -a /dev/$node "$scratch/dev"
		[ $node = userfaultfd ] || chmod 666 "$scratch/dev/${node#*/}"
		mount --bind "$scratch/dev/${node#*/}" /dev/$node
	done
}

as_user() {
	FCVM_FIRECRACKER='' FCVM_HOME="$scratch/user/home" PATH="$scratch/user/bin:/usr/local/bin:/usr/bin:/bin" \
		setpriv --reuid 54321 --regid 54321 --clear-groups "$@"
}
