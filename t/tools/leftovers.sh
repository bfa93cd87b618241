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

# Other tests' live clones hold their locks.
dead_cgroups() {
	find /sys/fs/cgroup -name 'fcvm-clone-*' -exec flock -n {} echo {} \; 2>/dev/null
}
dead_cgroups >"$scratch/.earlier-cgroups"

# Under a check's `set -e`, the first search that found nothing would end the list.
leftovers() (
	set +e
	fcvm_processes
	ip -o link | grep fcvm
	nft list tables
	grep fcvm-test /proc/mounts | grep -F "$scratch"
	find "$FCVM_HOME" -type s
	dead_cgroups | grep -vxFf "$scratch/.earlier-cgroups"
	:
)

nothing_left() {
	[ -z "$(leftovers)" ]
}

tidy() {
	eventually 30 nothing_left || die "left: $(leftovers)"
}
