#!/bin/sh
# Traffic that slirp4netns would lose or hold up for seconds. This script's namespace is the host.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
guest=lean
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"
# shellcheck source=t/tools/slot.sh
. "$top/t/tools/slot.sh"

ip address add 203.0.113.1/32 dev lo
ip address add 2001:db8::1/64 dev lo
head -c 1000000 /dev/zero >large
serve 8000 python3 -m http.server --bind 0.0.0.0 8000

# A resolver that answers as late as a real one, and only once.
cat >resolver.py <<'END'
import socket, sys, time
server = socket.socket(socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET, socket.SOCK_DGRAM)
server.bind((sys.argv[1], 53))
server.settimeout(60)
open("listening", "w").close()
question, client = server.recvfrom(512)
time.sleep(0.05)
server.sendto(question.upper(), client)
END

# first_question RESOLVER AS-THE-GUEST-KNOWS-IT
first_question() {
	rm -f listening
	python3 resolver.py "$1" &
	eventually 10 test -e listening
	take_slot guest --pool 0 --dns "$1"
	in_slot guest python3 -Sc 'import socket, sys
client = socket.socket(socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET, socket.SOCK_DGRAM)
client.settimeout(10)
client.sendto(b"where", (sys.argv[1], 53))
print(client.recv(512).decode())' "$2" >answer
	is "$(cat answer)" WHERE
}
check "a new slot's very first question is answered" first_question 203.0.113.1 192.0.0.4
check "and so it is over IPv6" first_question 2001:db8::1 fd66:6376:6d00:1::4

# With larger ones, slirp can wait 5 s for a wider window, which the guest sees no need to announce.
segments() {
	take_slot guest --allow 203.0.113.1:8000
	in_slot guest timeout 30 python3 -c 'import socket
client = socket.create_connection(("203.0.113.1", 8000))
client.sendall(b"GET /large HTTP/1.0\r\n\r\n")
print(client.makefile("rb").read().count(0), 65535 // client.getsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG))' >out
	is "$(cat out)" "1000000 4"
}
check "a download comes in segments of which a window holds four" segments

done_testing
