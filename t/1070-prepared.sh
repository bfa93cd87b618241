#!/bin/sh
# Prepared clones in pipelines, and forks, with the tiny guest.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/leases.sh
. "$top/t/tools/leases.sh"

waiting() {
	fc-clone ls | jq -r "select(.clone.state == \"prepared\").clone.$1"
}

cron_run() {
	blanks 1 | fc-clone --linger 1m | claim >first
	holds first '.[0].clone.start == "cold"'
	eventually 10 prepared_are 1
	id=$(waiting id)
	exits 1 fc-clone exec "$id" -- x 2>err
	has err untouched
	blanks 1 | fc-clone --linger 1m | claim >second
	holds second ".[0] | .clone.start == \"prepared\" and .clone.id == \"$id\" and .net.mode == \"user\""
}
check "with --linger, the next run finds a clone waiting" cron_run

other_settings() {
	eventually 10 prepared_are 1
	id=$(waiting id)
	blanks 1 | fc-netslot --deny 1.2.3.4 | fc-clone --linger 0 | claim >out
	holds out '.[0] | .clone.start == "cold" and .net.deny == ["1.2.3.4"]'
	eventually 10 sh -c '! fc-clone ls | grep -q 1.2.3.4'
	waiting id | grep "$id"
}
check "a clone that was prepared with other settings is not taken" other_settings

dead_one() {
	fc-clone ls | jq -r 'select(.net.deny | not).clone | "\(.id) \(.pid)"' >waits
	read -r id pid <waits
	kill -KILL "$pid"
	blanks 1 | fc-clone --linger 1m | claim >out
	holds out ".[0].clone.id != \"$id\""
}
check "one that has died is passed over" dead_one

batch() {
	blanks 1 | fc-clone --prepared 4 --fill >out
	holds out 'length == 1 and .[0].clone == null'
	is "$(fc-clone ls | jq 'select(.net.deny | not)' | grep -c '"state": "prepared"')" 4
	blanks 20 | fc-clone --prepared 4 -j 4 | claim >out
	holds out '(map(.clone.id) | unique | length) == 20 and (map(select(.clone.start == "prepared")) | length) >= 4'
}
check "a batch takes them too, and none twice" batch

# fork_in MODE: the tiny guest's memory has its own stamp, and each message checks all of it.
fork_in() {
	fc-memserve --mode "$1" about:blank | fc-clone --keep >parent
	id=$(jq -r .clone.id parent)
	fc-golden fork "$id" child
	claim <parent
	fc-golden verify child
	fc-golden use child about:blank about:blank | fc-clone | claim
	fc-golden show child >manifest
	holds manifest ".[0] | .name == \"child\" and .fork.clone == \"$id\""
	fc-clone rm "$id"
}
for mode in file minor copy; do
	[ $mode = file ] || [ -w /dev/userfaultfd ] || continue
	check "a fork has its clone's memory, and the clone goes on, in $mode mode" fork_in $mode
done

fork_fails() {
	before=$(folder_of child)
	id=$(fc-golden use child about:blank | fc-clone --keep | jq -r .clone.id)
	fc-golden fork "$id" grandchild
	fc-clone exec "$id" -- wreck
	exits 1 fc-golden fork "$id" child 2>err
	has err "memory is wrong"
	exits 1 fc-golden fork nothing child
	is "$(folder_of child)" "$before"
	exits 3 fc-golden build child --if-stale --memory 64 2>err
	has err "would lose its state"
}
check "a failed fork, or --if-stale, leaves the old fork whole" fork_fails

done_testing
