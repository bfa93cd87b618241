#!/bin/sh
# The jail around the real guest, the browser's place inside it, exec, and disks.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/jail.sh
. "$top/t/tools/jail.sh"

check "the VMM is jailed" vmm_is_jailed --mode file
[ ! -w /dev/userfaultfd ] || check "it is jailed in minor mode too" vmm_is_jailed --mode minor

browser() {
	keep_clone
	shoot -o page.txt <line >/dev/null &
	# shellcheck disable=SC2016
	in_guest sh -c 'until pid=$(grep -l "type=rend[e]rer" /proc/[0-9]*/cmdline | head -n 1) && [ -n "$pid" ] &&
		status=$(cat "${pid%/*}/status") && echo "$status" | grep -q "^Seccomp_filters:.2" &&
		own=$(readlink "${pid%/*}/ns/net"); do sleep 0.1; done
		echo "$status"; { echo "$own"; readlink /proc/1/ns/net; } | uniq | wc -l' >renderer &
	eventually 300 ended $!
	grep '^Uid:.1000.1000' renderer
	grep '^CapEff:.0*$' renderer
	is "$(tail -n 1 renderer)" 2
	wait
	# Nothing listens, so there is no DevTools or agent for a page to connect to.
	is "$(in_guest sh -c 'cat /proc/net/tcp /proc/net/tcp6 | grep -c " 0A "')" 0
	is "$(in_guest sh -c 'stat -c %a:%u /dev/v* | sort -u')" 600:0
	fc-clone rm "$id"
}
check "Chromium is unprivileged and sandboxed, and nothing listens in the guest" browser

commands() {
	keep_clone
	head -c 200000 /dev/urandom >data
	fc-clone exec "$id" -- cat <data >copy
	cmp data copy
	exits 7 in_guest sh -c 'echo out; echo err >&2; exit 7' >out 2>err
	is "$(cat out) $(cat err)" "out err"
	exits 127 in_guest no-such-command
	# shellcheck disable=SC2016
	exits 137 in_guest sh -c 'kill -9 $$'
	script -qec "fc-clone exec $id -- tty" /dev/null | grep /dev/pts/
	fc-clone rm "$id"
}
check "exec carries streams, exit status and a terminal" commands

# The default golden's kernel and root, with no browser to warm.
bake_bare() {
	"$@" --image "$image" --browser none --memory 128 --vcpus 1 --vmm "$vmm_name" --accel "$accel"
}
image=$(fc-golden show | jq -r .folder)
vmm_name=$(fc-golden show | jq -r .vmm.name)
accel=$(fc-golden show | jq -r .vmm.accel)

# disk WARNINGS
disk() {
	bake_bare fc-golden build disky --disk 256M
	fc-golden use disky about:blank about:blank | fc-clone --keep >lines 2>err
	is "$(grep -c "no reflinks" err)" "$1"
	id=$(jq -r .clone.id lines | head -n 1)
	in_guest sh -c 'dd if=/dev/zero of=/big bs=1M count=140 && sync' # more than its memory
	id=$(jq -r .clone.id lines | tail -n 1)
	exits 1 in_guest test -e /big
	jq -r .clone.id lines | xargs fc-clone rm
	fc-golden verify disky
}

# on_loop TYPE WARNINGS
on_loop() {
	truncate -s 2G "$1.img"
	"mkfs.$1" -q "$1.img"
	mkdir "$1"
	mount -o loop "$1.img" "$1"
	at_exit umount -l "$scratch/$1"
	FCVM_HOME=$scratch/$1/home
	disk "$2"
}

ordinary_user() {
	prepare_user
	cp -r "$image" "$top/fixtures/pages/light.html" user
	chmod -R a+rX user
	image=$scratch/user/${image##*/}
	bake_bare as_user fc-golden build
	id=$(as_user fc-clone --keep about:blank | jq -r .clone.id)
	is "$(as_user fc-clone exec "$id" -- id -u)" 0
	is "$(field "$(as_user fc-clone ls | jq .clone.pid)" Uid)" 54321
	as_user fc-clone rm "$id"
}

if is_real_root && [ -e /dev/loop-control ]; then
	check "on XFS each clone's disk is a reflink" on_loop xfs 0
	check "on ext4 it is a copy, with one warning" on_loop ext4 1
else
	skip "disks" "needs root, and loop devices"
fi
if is_real_root; then
	check "an ordinary user bakes and clones Linux" ordinary_user
else
	skip "other users" "needs root"
fi

done_testing
