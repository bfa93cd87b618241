#!/bin/sh
# What the VM's programs say to bad input, on a host with no golden.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

documented() {
	"$1" --version | grep "^$1 (fcvm) [0-9]"
	"$1" --help >all
	has all Examples:
	sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p' all >commands
	while read -r command; do
		"$1" "$command" --help >>all
		has "$top/man/$1.1" "Cm $command"
	done <commands
	sed -n 's/^  \(-.,\)* *--\([a-z-]*\).*/\2/p' all | grep -vx 'help\|version' >flags
	while read -r flag; do
		has "$top/man/$1.1" "Fl -$flag"
	done <flags
}
for program in fc-golden fc-memserve fc-netslot fc-clone fc-reqbench; do
	check "$program's manual has every command and flag of its --help" documented $program
done

no_golden() {
	exits 3 fc-clone about:blank about:blank >out 2>err
	is "$(cat err)" "fc-clone: there is no golden \"default\" in $FCVM_HOME/goldens; run: fc-golden build default"
	holds out 'map(.error.code) == ["golden", "golden"]'
	exits 3 fc-cdp-shot -d shots <out
	refuses 3 'fc-golden build news' fc-golden use news about:blank
	quiet fc-golden list
	quiet fc-clone ls
	quiet fc-memserve stats
}
check "with no golden, each request's line and the exit status say so" no_golden

check "a golden's name cannot be a path" refuses 2 "cannot name a golden" fc-golden build ../x
check "a package cannot be an option" refuses 2 "not a Debian package" fc-golden build --package -oX=1
check "too many vCPUs" refuses 2 "from 1 to 32" fc-golden build --vcpus 33
check "too little memory" refuses 2 "--memory 512 or more" fc-golden build --memory 256M
check "Firecracker cannot emulate" refuses 2 "needs KVM" fc-golden build --vmm firecracker --accel tcg
check "an unknown command" refuses 2 'unknown command "bild"' fc-golden bild
check "an unknown mode" refuses 2 "file|minor|copy" fc-memserve --mode major
check "a name is not an address" refuses 2 "is not ADDR" fc-netslot --allow example.com about:blank
check "rules cannot be smuggled in" refuses 2 "is not ADDR" fc-netslot --deny '1.1.1.1 accept' about:blank
check "::1 cannot be reached" refuses 2 "use 127.0.0.1" fc-netslot --dns ::1 about:blank
check "an unknown clone" refuses 1 'no clone "../x"' fc-clone rm ../x
check "veth without forwarding" refuses 3 "ip_forward=1" sh -c \
	'sysctl -qw net.ipv4.ip_forward=0; fc-netslot --mode veth about:blank'

proxy_secret() {
	refuses 2 "a proxy is" fc-netslot --proxy ftp://me:hunter2@proxy.test about:blank
	lacks err hunter2
	printf '\357\273\277 http://me:hunter2@proxy.test:3128\r\n' >proxy.txt
	fc-netslot --proxy @proxy.txt about:blank >out
	holds out '.[0].net.proxy == "http://me:hunter2@proxy.test:3128"'
	fc-netslot stats >pools
	lacks pools hunter2
}
check "a proxy's password can come from a file, and is not shown" proxy_secret

doctor_firewall() {
	sysctl -qw net.ipv4.ip_forward=1
	fc-golden doctor --json >out || :
	holds out 'any(.check == "firewall" and .ok) and any(.check == "golden" and (.ok | not))'
	nft 'add table ip filter; add chain ip filter FORWARD { type filter hook forward priority 0; policy drop; }'
	fc-golden doctor >out || :
	has out "the chain FORWARD of the table ip filter drops"
}
check "doctor spots a firewall that would drop veth traffic" doctor_firewall

# A heading that begins with a word such as In is taken for a macro.
headings() {
	for page in "$top"/man/*; do
		mandoc -Tutf8 -O width=200 "$page" | sed 's/.\x08//g; s/^ *//' >rendered
		sed -n '/^\.Ss Cm /d; s/^\.Ss \(\\&\)\?//p' "$page" | quiet exits 1 grep -vxFf rendered
	done
}
if command -v mandoc >/dev/null; then
	check "the manual's headings are shown as they are written" headings
else
	skip "the manual's headings" "it needs mandoc"
fi

done_testing
