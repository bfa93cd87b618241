# shellcheck shell=sh disable=SC2034,SC2154
# What the tests of Podman and Kubernetes share. Source it after lib.sh, as root.

archive=$build/fcvm.oci.tar
[ -f "$archive" ] || skip_all "there is no image; see t/nested/stage-containers.sh"

# The lean guest, from /tools, and the real one at the size that this host can bake.
tiny_options="--image /tools/lean --browser none --accel kvm --vcpus 1 --memory 32"
real_options="--accel kvm --vcpus 1 --memory 768"

# Podman's real golden, which saves Kubernetes another bake.
real_home=/var/tmp/real-home

# Go's hashes are slower with emulated vector instructions than without.
export GODEBUG=cpu.avx2=off

chmod 755 "$scratch"
mkdir tools site
cp -r "$build/lean" "$build/tools/claim" tools

# This host has no network card. The address that it is given looks public, and so does a stand-in
# for a site; the other stand-in is private. One server answers for them all, and logs to site.log.
node=198.51.100.1 public=203.0.113.10 private=10.9.0.10
ip -batch - <<END
link add uplink up type dummy
address add $node/24 dev uplink
route add default via 198.51.100.254
address add $public dev lo
address add $private dev lo
END
at_exit ip link delete uplink
at_exit ip address delete $public/32 dev lo
at_exit ip address delete $private/32 dev lo
python3 -m http.server --directory site 8000 >/dev/null 2>site.log &

# A slot inherits this, and in a container cannot change it.
sysctl -qw net.ipv4.conf.all.rp_filter=1
at_exit sysctl -qw net.ipv4.conf.all.rp_filter=0

# This slow host needs the time between two tries of eventually for its work.
between_tries=2

# write_page ADDRESS...: site/index.html, which asks each for a picture that is named after it.
write_page() {
	cp "$top/fixtures/pages/light.html" site/index.html
	for address; do
		echo "<img hidden src='http://$address:8000/from-page-$address'>"
	done >>site/index.html
}

# only_public_was_reached RESULTS ADDRESS...: the page tried those too, and its slot refused them.
only_public_was_reached() {
	results=$1
	shift
	is "$(grep -o 'from-page-[0-9.]*' site.log | sort -u)" "from-page-$public"
	for address; do
		holds "$results" "[.[0].contacts[] | select(.address == \"$address\").allowed] == [false]"
	done
}

# is_jailed PID: a VMM, as it is seen from outside its container.
is_jailed() {
	is "$(awk '/^(Cap(Prm|Eff|Bnd)|NoNewPrivs|Seccomp):/ { sub(/^0+/, "0", $2); print $2 }' "/proc/$1/status" | xargs)" "0 0 0 1 2"
	is "$(awk '/^NSpid/ { print NF - 1, $NF }' "/proc/$1/status")" "3 1"
	# The container's filter, and Firecracker's own.
	is "$(awk '/^Seccomp_filters/ { print ($2 >= 2) }' "/proc/$1/status")" 1
	[ "$(stat -c %u "/proc/$1")" != 0 ]
	is "$(cd "/proc/$1/root" && echo * proc/*/*)" "dev fcvm proc run usr proc/self/fd"
	nsenter --net="/proc/$1/ns/net" nft list chain inet fcvm guest >rules
	for range in 10.0.0.0/8 100.64.0.0/10 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 $node; do
		has rules "ip daddr $range goto refuse"
	done
}
