#!/bin/sh
# The memory modes on a real VMM. The tiny guest checks every page itself.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

[ -w /dev/userfaultfd ] || skip_all "/dev/userfaultfd cannot be opened"

# run N OPTION...
run() {
	count=$1
	shift
	blanks "$count" | fc-memserve "$@" | fc-clone -j 4 | claim >out
}

check_can_fail() {
	fc-clone --keep about:blank >line
	claim <line
	fc-clone exec "$(jq -r .clone.id line)" -- wreck
	exits 1 claim <line >out
	holds out '.[0].error.code == "crashed"'
}
check "the guest notices a wrong page" check_can_fail

faulting_mode() {
	run 4 --mode "$1" --no-replay
	holds out "all(.mem == {mode: \"$1\", replay: false} and .usage.faults >= 1536)"
	holds out "all(.usage.private_mib | $2)"
	run 4 --mode "$1"
	holds out "all(.usage.faults < 153 and (.usage.private_mib | $2))"
}
# It reads 4 MiB of pattern and 2 of zeros, and writes a quarter of each.
check "minor mode shares what is only read, and replay spares the faults" faulting_mode minor '. >= 1.5 and . < 2'
check "copy mode copies all but zeros, and replay spares the faults" faulting_mode copy '. >= 4.5 and . < 5'

file_mode() {
	run 4 --mode file --no-replay
	run 4 --mode file --small-pages --trace file.trace
	holds out 'all(.usage | .faults == 0 and .private_mib >= 1.5 and .private_mib < 2)'
	eventually 5 sh -c 'sed -n 4p file.trace | grep -q .'
	holds file.trace 'all(.replayed > 1400)'
}
check "file mode shares what is only read, and replays" file_mode

teaching() {
	stop_servers fc-memserve
	rm "$(folder_of)/working-set"
	run 1 --mode minor
	holds out '.[0].usage.faults >= 1536'
	eventually 5 test -e "$(folder_of)/working-set"
	stop_servers fc-memserve
	run 1 --mode minor
	holds out '.[0].usage.faults < 153'
}
check "what one clone taught serves the next pipeline, and the next server" teaching

damaged_set() {
	stop_servers fc-memserve
	flip "$(folder_of)/working-set" $(($(wc -c <"$(folder_of)/working-set") - 1))
	run 1 --mode minor 2>err
	has err "ignoring the working set"
	holds out '.[0].usage.faults >= 1536'
}
check "a damaged working set is ignored, with a warning" damaged_set

figures() {
	stop_servers fc-memserve
	run 2 --mode minor --no-replay --trace trace
	eventually 5 sh -c 'fc-memserve stats | jq -e ".live == 0"'
	holds trace 'length == 2 and all(.v == 1 and .faults >= (.pages | length) and (.pages | unique | length) >= 1536)'
	fc-memserve stats >out
	holds out '.[0] | .clones == 2 and .faults >= 3072 and .fault_us > 0 and .fault_cpu_us > 0'
	holds out '.[0].last | .jaccard > 0.95 and .runs.longest >= 1536 and .written >= 384'
}
check "stats and --trace give faults, costs, overlap and runs" figures

server_dies() {
	blanks 2 | fc-memserve --mode "$1" | fc-clone -j 2 | claim --hold 60 >out &
	eventually 10 claims_are 2
	kill -KILL "$(fc-memserve stats | jq .pid)"
	exits 1 wait $!
	holds out 'map(.error.code) == ["memory", "memory"]'
	run 1 --mode "$1"
}
for mode in file minor copy; do
	check "if the server dies in $mode mode, its clones end with an error" server_dies $mode
done

sealed() {
	fc-memserve --copy-first about:blank | fc-clone --keep >line
	memory=/proc/$(fc-clone ls | jq .clone.pid)/fd/3
	is "$(od -An -tx8 -j4194304 -N8 "$memory" | tr -d ' ')" 0000004000400001
	exits 1 dd if=/dev/zero of="$memory" bs=8 count=1 conv=notrunc
	exits 1 truncate -s 0 "$memory"
	exits 1 fallocate -p -o 4194304 -l 4096 "$memory"
	exits 1 python3 -c 'import mmap, os, sys; mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 4096)' "$memory"
	fc-clone rm "$(jq -r .clone.id line)"
	is "$(stat -c %a "$FCVM_HOME/run" "$FCVM_HOME/store" | sort -u)" 700
}
check "no client can change the shared copy, and its socket is its owner's alone" sealed

api() {
	curl -fsS --unix-socket api.sock -X "$1" "http://localhost/$2" -d "$3"
}

start_firecracker() {
	rm -f api.sock vsock
	"${FCVM_FIRECRACKER:-firecracker}" --api-sock api.sock >console &
	vmm=$!
	eventually 10 grep -q "API server started" console
}

# Sends one frame to the tiny guest, and prints the type of its answer.
ask_guest() {
	python3 -c 'import socket, struct, sys
s = socket.socket(socket.AF_UNIX); s.settimeout(20); s.connect("vsock"); s.send(b"CONNECT 52\n"); s.recv(99)
s.send(struct.pack("HHI", int(sys.argv[1]), 0, 80) + b"x" * 80); print(s.recv(8)[0])' "$1"
}

foreign_firecracker() {
	start_firecracker
	api PUT machine-config '{"vcpu_count":1,"mem_size_mib":32}'
	api PUT boot-source "{\"kernel_image_path\":\"$build/tiny/kernel\"}"
	api PUT vsock '{"guest_cid":3,"uds_path":"vsock"}'
	api PUT actions '{"action_type":"InstanceStart"}'
	eventually 10 grep -q listening console
	is "$(ask_guest 3)" 4
	api PATCH vm '{"state":"Paused"}'
	api PUT snapshot/create '{"snapshot_path":"state","mem_file_path":"memory"}'
	kill "$vmm"

	fc-memserve listen --memory memory uffd.sock >served 2>err &
	server=$!
	eventually 10 test -S uffd.sock
	is "$(stat -c %a uffd.sock)" 600
	python3 -c 'import socket
for text, fds in (b"junk", []), (b"[]", [0]):
    s = socket.socket(socket.AF_UNIX); s.connect("uffd.sock"); socket.send_fds(s, [text], fds); s.shutdown(1); s.recv(1)'
	has err "malformed handshake: not JSON"
	has err "malformed handshake: no userfaultfd"
	for round in 3 4; do
		start_firecracker
		api PUT snapshot/load '{"snapshot_path":"state","resume_vm":true,
			"mem_backend":{"backend_type":"Uffd","backend_path":"uffd.sock"}}'
		is "$(ask_guest 1)" 4
		if [ $round = 4 ]; then kill $server; else kill "$vmm"; fi
		eventually 10 sh -c "sed -n ${round}p served | grep -q ."
	done
	exits 137 wait "$vmm"
	wait $server
	holds served '.[2].faults >= 1536 and .[3].faults < .[2].faults and .[3].replayed > 0'
	[ ! -e uffd.sock ]
}
on_firecracker "listen serves a Firecracker that someone else started, and survives bad handshakes" foreign_firecracker

pool=/sys/kernel/mm/hugepages/hugepages-2048kB
small_pool() {
	exits 3 bake_tiny vast --hugepages --memory 200G 2>err
	has err "204800 free 2 MiB pages are needed"
	has err "sysctl vm.nr_hugepages="
}
check "a pool of huge pages that is too small is refused, with the number needed" small_pool

huge_pages() {
	bake_tiny huge --hugepages
	fc-golden use huge about:blank | fc-memserve --no-replay | fc-clone | claim >out
	holds out '.[0] | .mem.mode == "copy" and .usage.faults > 0 and .usage.faults < 20'
	fc-golden use huge about:blank | fc-clone | claim
	fc-golden use huge about:blank | exits 3 fc-memserve --mode minor 2>err
	has err "use --mode copy"
}
if [ "$(cat $pool/free_hugepages 2>/dev/null || echo 0)" -ge 64 ]; then
	on_firecracker "2 MiB pages work in copy mode, the only one that Firecracker allows" huge_pages
else
	skip "2 MiB pages" "vm.nr_hugepages is below 64"
fi

done_testing
