# shellcheck shell=sh disable=SC2154
# Stand-ins for the outside world: a network behind a veth, and certificates. Source it after lib.sh.

in_world() {
	nsenter --net="$scratch/world.ns" "$@"
}

# make_world: a second network namespace. The veth is called "out" here, and "in" there.
make_world() {
	touch "$scratch/world.ns"
	unshare --net="$scratch/world.ns" true
	at_exit umount "$scratch/world.ns"
	ip link add out up type veth peer name in netns "$scratch/world.ns"
	in_world ip link set in up
}

# make_authority NAME ALT-NAMES: a CA in NAME.pem, and a certificate from it in NAME-site.pem.
make_authority() {
	key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
	# shellcheck disable=SC2086
	openssl req -x509 $key -subj "/CN=$1" -keyout "$1.key" -out "$1.pem" 2>/dev/null &&
		openssl req -x509 $key -subj /CN=site -CA "$1.pem" -CAkey "$1.key" -addext "subjectAltName=$2" \
			-addext basicConstraints=CA:FALSE -keyout "$1-site.key" -out "$1-site.pem" 2>/dev/null
}
