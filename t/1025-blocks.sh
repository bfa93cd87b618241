#!/bin/sh
# Mappings of 2 MiB, whole blocks, and the golden's own file. The tiny guest checks every page itself.
# It reads two blocks of pattern and one of zeros, and writes a quarter of each.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

# afresh: no clone, and no server.
afresh() {
	fc-clone ls | jq -r .clone.id | xargs -r fc-clone rm
	stop_servers fc-memserve
}

# keep [MEMSERVE-OPTION...]: sets id and vmm for a kept clone, which has checked its memory.
keep() {
	fc-memserve "$@" about:blank | fc-clone --keep --usage >line
	claim <line >out
	id=$(jq -r .clone.id line)
	vmm=$(fc-clone ls | jq --arg id "$id" 'select(.clone.id == $id).clone.pid')
}

# The guest's memory, as lines of: start, end, offset, file.
guest_mappings() {
	awk '$6 ~ /memfd:golden|\/memory$/ { sub("-", " ", $1); print $1, $3, $6 }' "/proc/$vmm/maps"
}

# huge_kib KIND: of the mapping that holds the guest's pattern.
huge_kib() {
	python3 -c 'import re, sys
at = int(sys.argv[1], 16) + (4 << 20)
for start, end, rest in re.findall(r"^(\w+)-(\w+) (.*?)^VmFlags", open(sys.argv[2]).read(), re.M | re.S):
    if int(start, 16) <= at < int(end, 16):
        print(re.search(sys.argv[3] + r": +(\d+)", rest)[1])' \
		"$(guest_mappings | awk '$3 == 0 { print $1 }')" "/proc/$vmm/smaps" "$1"
}

finding() {
	name=$1
	shift
	"$@" fc-golden doctor --json | jq -c --arg name "$name" 'select(.check == $name)' >finding
}

with_huge_pages() {
	if finding "transparent huge pages" && holds finding '.[0].ok' 2>/dev/null; then
		check "$@"
	else
		skip "$1" "this host has no transparent huge pages"
	fi
}

aligned() {
	for option in --small-pages --small-pages --small-pages --no-replay --copy-first; do
		keep "$option"
		guest_mappings >mappings
		[ -s mappings ]
		while read -r start _ offset _; do
			is $(((0x$start - 0x$offset) % 2097152)) 0
		done <mappings
	done
	afresh
}
check "a VMM has its guest's memory at a multiple of 2 MiB" aligned

whole() {
	afresh
	keep "$@" --trace trace
	[ "$(huge_kib AnonHugePages)" -ge 4096 ] || die "$(cat "/proc/$vmm/smaps_rollup")"
	holds out '.[0].usage.private_mib | . >= 6 and . <= 8'
	fc-clone exec "$id" -- wreck
	exits 1 claim <line
	afresh
	holds trace '.[0].whole_blocks >= 3'
	rm trace
	keep "$@"
}
with_huge_pages "written blocks are private huge pages, and what one clone writes there stays its own" whole
with_huge_pages "so they are beside the shared copy" whole --copy-first

small() {
	afresh
	keep --small-pages --copy-first
	holds line '.[0].mem.small_pages'
	is "$(huge_kib AnonHugePages)" 0
	holds out '.[0].usage.private_mib | . >= 1.5 and . < 2'
}
check "--small-pages copies only what is written" small

# deprived WHAT FINDING REMEDY
deprived() {
	afresh
	for option in --linger=10 --copy-first; do
		blanks 2 | without "$1" sh -c "fc-memserve $option | fc-clone --usage" | claim >out
		holds out 'length == 2 and all(.usage.private_mib | . >= 1.5 and . < 2)'
	done
	finding "$2" without "$1"
	holds finding '.[0].ok == false'
	has finding "$3"
	afresh
}
with_huge_pages "where ptrace is forbidden, clones have small pages, and doctor says so" \
	deprived ptrace "2 MiB mappings" "ptrace(2) is forbidden"
with_huge_pages "so they do without transparent huge pages" deprived huge-pages "transparent huge pages" PR_SET_THP_DISABLE

doctor_tries() {
	finding "2 MiB mappings"
	holds finding '.[0].ok'
}
with_huge_pages "doctor's trial clone gets 2 MiB mappings" doctor_tries

forked() {
	afresh
	keep
	fc-golden fork "$id" forked
	fc-golden use forked about:blank about:blank | fc-clone | claim
	claim <line
}
check "a fork has what its clone wrote in whole blocks" forked

shared_mib() {
	fc-memserve stats | jq .shared_mib
}

has_copy() {
	[ "$(shared_mib)" != 0 ]
}

own_file() {
	afresh
	keep
	is "$(guest_mappings | awk '{ print $4 }' | sort -u | xargs basename)" memory
	is "$(shared_mib)" 0
	blanks 3 | fc-clone | claim
	eventually 10 has_copy
	claim <line
	keep
	is "$(guest_mappings | awk '{ print $4 }' | sort -u)" /memfd:golden
	afresh
	fc-memserve --linger 1m about:blank
	eventually 10 has_copy
}

# These are tried as the owner of the file, which is more than the VMM is.
unwritable() {
	afresh
	chmod u+w "$(folder_of)/memory"
	keep
	paths=$(find "/proc/$vmm/fd" "/proc/$vmm/map_files" -lname '*/memory' 2>/dev/null || :)
	for path in "/proc/$vmm/root/fcvm/memory" ${paths:?}; do
		exits 1 dd if=/dev/zero of="$path" bs=8 count=1 conv=notrunc
		exits 1 truncate -s 0 "$path"
		exits 1 chmod 666 "$path"
	done
	fc-golden verify
}
if [ "$(stat -fc %T "$FCVM_HOME")" = tmpfs ]; then
	skip "the golden's own file" "clones always wait for the copy on tmpfs"
else
	check "the first clones map the golden's own file, and a longer run gets the copy" own_file
	check "nothing that a VMM holds can change that file" unwritable
fi

# on_host RELEASE NX-HUGE-PAGES MULTIHIT TRANSPARENT CHECK: doctor's finding on such a host.
on_host() {
	rm -rf fake
	mkdir -p fake/module/kvm/parameters fake/devices/system/cpu/vulnerabilities fake/kernel/mm/transparent_hugepage
	echo "$1" >fake/release
	echo "$2" >fake/module/kvm/parameters/nx_huge_pages
	echo "$3" >fake/devices/system/cpu/vulnerabilities/itlb_multihit
	echo "$4" >fake/kernel/mm/transparent_hugepage/enabled
	finding "$5" env FCVM_HOME="$scratch/empty" unshare --mount sh -c \
		'mount --bind fake /sys && mount --bind fake/release /proc/sys/kernel/osrelease && "$@"' sh
	jq -r '.detail // "yes"' finding
}

settings() {
	safe="Not affected" flawed="KVM: Mitigation: Split huge pages" on="always [madvise] never"
	on_host 6.12.9 N "$safe" "always madvise [never]" "transparent huge pages" |
		grep "echo madvise >/sys/kernel/mm/transparent_hugepage/enabled"
	is "$(on_host 6.12.9 N "$safe" "$on" "transparent huge pages")" yes
	on_host 6.12.9 Y "$safe" "$on" nx_huge_pages | grep "echo off >"
	on_host 6.12.9 Y "$flawed" "$on" nx_huge_pages | grep "leave that on"
	is "$(on_host 6.12.9 N "$safe" "$on" nx_huge_pages)" yes
	is "$(on_host 6.12.9 N "$safe" "$on" favordynmods)" yes
	is "$(on_host 6.1.0-9 never "$safe" "$on" favordynmods)" yes
	! grep -q favordynmods /proc/self/mounts || return 0
	on_host 6.1.0-9 N "$safe" "$on" favordynmods | grep "kvm.nx_huge_pages=never, or .*favordynmods"
	on_host 6.1.0-9 Y "$flawed" "$on" favordynmods | grep favordynmods | grep -v nx_huge_pages
}
check "doctor names the settings that slow every restore, with a remedy that is safe for the CPU" settings

done_testing
