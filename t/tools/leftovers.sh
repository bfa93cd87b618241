# shellcheck shell=sh disable=SC2154
# Finds what fcvm has running or has left on the host. It follows ../lib.sh.

# Everything of fcvm's in this test's namespace, and the VMMs, whose environment is empty.
fcvm_processes() {
	for pid in $(our_processes); do
		case $(cat "/proc/$pid/comm" 2>/dev/null) in
		fc-* | claim | slirp4netns)
			echo "$pid"
			pgrep -P "$pid" '^(firec|qemu-)' || :
			;;
		esac
	done
}

leftovers() {
	fcvm_processes
	ip -o link | grep fcvm
	nft list tables
	grep fcvm-test /proc/mounts | grep -F "$scratch"
	find "$FCVM_HOME" -type s
	# Other tests' live clones hold their locks.
	find /sys/fs/cgroup -name 'fcvm-clone-*' -exec flock -n {} echo {} \; 2>/dev/null
	:
}

nothing_left() {
	[ -z "$(leftovers)" ]
}

tidy() {
	eventually 30 nothing_left || die "left: $(leftovers)"
}
