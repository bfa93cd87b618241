#!/bin/sh
# Each remedy that doctor prints is followed as printed. Then doctor must say yes, and clones work.
# Those that need apt are in t/long/clean-root.sh, and those of firewalls in firewalls.sh.
# shellcheck source=t/nested/system.sh
. "$(dirname "$0")/system.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

bake_tiny_as ann 2>/dev/null || bail_out "ann cannot bake"

# works USER [MEMSERVE-OPTION...]: with a new pool, so that nothing is left from before the remedy.
works() {
	user=$1
	shift
	as "$user" "fc-memserve $* about:blank | fc-netslot --pool 0 --linger 0 | fc-clone | claim"
}

no_pools() {
	FCVM_HOME=$scratch/ann
	eventually 60 sh -c '! pgrep -u ann -x fc-netslot'
}

tun() {
	no_pools
	chmod 600 /dev/net/tun
	follow ann "user network"
	works ann
}
check "/dev/net/tun" tun

namespaces() {
	no_pools
	sysctl -qw "$1=0"
	follow ann "user network"
	works ann
}
check "user namespaces that are switched off" namespaces kernel.unprivileged_userns_clone
check "user namespaces that are limited to none" namespaces user.max_user_namespaces

# Ubuntu's kernel moves whoever makes a user namespace, and has no profile, to one with no
# capabilities. Debian's has no such rule, so fc-netslot is given that profile from its start.
apparmor() {
	no_pools
	grep -x 'fcvm (unconfined)' /sys/kernel/security/apparmor/profiles
	apparmor_parser --remove /etc/apparmor.d/fcvm
	rm /etc/apparmor.d/fcvm
	cat >ubuntu <<-EOF
		abi <abi/4.0>,
		profile unprivileged_userns /usr/bin/fc-netslo? flags=(attach_disconnected) {
		  allow all,
		  deny capability,
		}
	EOF
	apparmor_parser --replace ubuntu
	at_exit apparmor_parser --remove "$scratch/ubuntu"
	exits 3 as ann 'fc-netslot --pool 0 --linger 0 about:blank | fc-clone' 2>err
	has err "AppArmor gives user namespaces only to programs with a profile"
	follow ann "user network"
	works ann
}
check "AppArmor's rule on user namespaces" apparmor

userfaultfd() {
	setfacl -b /dev/userfaultfd
	follow ann userfaultfd
	works ann --mode minor
	works ann --mode copy
}
check "userfaultfd" userfaultfd

huge_pages() {
	at_exit sysctl vm.nr_hugepages=0
	echo 3 >/proc/sys/vm/drop_caches
	follow ann "huge pages"
	as ann "fc-golden build huge --hugepages --image $tiny_image --browser none --vmm $vmm_name --accel kvm --memory 32
		fc-golden use huge about:blank | fc-clone | claim"
}
check "huge pages" huge_pages

forwarding() {
	sysctl -qw net.ipv4.ip_forward=0
	follow root "veth network"
	fc-netslot --mode veth about:blank | fc-clone | claim
}
check "forwarding, for veth mode" forwarding

# cgroups USER
cgroups() {
	! finding "$1" cgroups || die "a login's scope is not delegated"
	prefix=$(jq -r .detail finding | sed 's/.*before the command: //')
	finding "$1" cgroups "$prefix"
	as "$1" "$prefix fc-clone --keep --limit-cpus 0.5 about:blank" >line
	claim <line
	group=$(find /sys/fs/cgroup -name "fcvm-clone-$(jq -r .clone.id line)")
	is "$(cat "$group/cpu.max" "$group/pids.max" | xargs)" "50000 100000 97"
	eventually 30 sh -c "[ \$(wc -l <$group/cgroup.procs) = 3 ]"
	case $group in */run-*.scope/fcvm-clone-*) ;; *) die "$group is outside its scope" ;; esac
}
check "cgroups, for a user" cgroups ann

own_service() {
	for delegate in yes no; do
		finding ann cgroups "systemd-run --user --quiet --pipe -p Delegate=$delegate -E FCVM_HOME" || :
		jq .ok finding
	done | grep -v '^{' | xargs >answers
	is "$(cat answers)" "true false"
}
check "cgroups, in a user's own service" own_service

bake_tiny_as root 2>/dev/null
check "cgroups, for root" cgroups root

foreign_cgroup() {
	mkdir /sys/fs/cgroup/anns
	at_exit rmdir /sys/fs/cgroup/anns
	chown -R ann /sys/fs/cgroup/anns
	! finding ann cgroups FCVM_CGROUP=/sys/fs/cgroup/anns || die "she cannot start a process there"
	has finding "must be in the same delegated tree"
}
check "a \$FCVM_CGROUP that cannot be entered is not called good" foreign_cgroup

reflinks() {
	! finding ann reflinks || die "ext4 has none"
	has finding XFS
	truncate -s 400M xfs.img
	mkfs.xfs -q xfs.img
	mount -o loop xfs.img ann
	at_exit umount -l "$scratch/ann"
	finding ann reflinks
	as ann "fc-golden build --disk 16M --image $tiny_image --browser none --vmm $vmm_name --accel kvm --memory 32"
	works ann 2>err
	lacks err reflinks
}
check "reflinks" reflinks

# Only a golden with Linux in it shows that KVM works, so bob gets a copy of ann's.
kvm_group() {
	useradd --create-home bob
	at_exit userdel --force --remove bob
	mkdir bob
	cp -a "$FCVM_TEST_HOME/goldens" "$FCVM_TEST_HOME/store" bob
	chown -R bob bob
	follow bob "$vmm_name with kvm"
	# shellcheck disable=SC2016
	as bob 'fc-clone rm $(fc-clone --keep about:blank | jq -r .clone.id)'
}
check "the group kvm" kvm_group

done_testing
