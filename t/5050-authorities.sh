#!/bin/sh
# A golden with --ca trusts that CA, and no other.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"
# shellcheck source=t/tools/world.sh
. "$top/t/tools/world.sh"

# site NAME PORT: a CA, and a server that it has signed for.
site() {
	make_authority "$1" IP:127.0.0.1
	serve "$2" openssl s_server -quiet -www -accept "127.0.0.1:$2" -cert "$1-site.pem" -key "$1-site.key"
}
site first 8001
site second 8002
site stranger 8003

trusts() {
	cat first.key first.pem >with-key.pem
	openssl x509 -in second.pem -outform DER -out second.cer
	rebake private --ca with-key.pem --ca second.cer
	fc-golden use private https://127.0.0.1:8001/ https://127.0.0.1:8002/ https://127.0.0.1:8003/ |
		fc-netslot --allow 127.0.0.1 | fc-clone | exits 1 shoot -d shots --format text >out
	holds out 'sort_by(.seq) | map(.error.code // .shot.status) == [200, 200, "tls"]'
	fc-golden show private >manifest
	lacks manifest "PRIVATE KEY"
}
check "Chromium trusts the CAs, from PEM and DER, and nobody else's" trusts

renewed() {
	quiet env -C / fc-golden build private --if-stale
	cp stranger.pem with-key.pem
	# The reason comes first, so it need not finish.
	fc-golden build private --if-stale 2>err &
	eventually 120 grep -q "certificates of --ca have changed" err
	kill $!
}
check "the golden is stale once a file has another certificate" renewed

mistakes() {
	refuses 2 "/CN=site is not a CA's certificate" fc-golden build x --ca first-site.pem
	refuses 2 "holds no certificate" fc-golden build x --ca first.key
	{ cat first.pem && sed 3d second.pem; } >cut.pem
	refuses 2 "is damaged" fc-golden build x --ca cut.pem
	refuses 2 "cannot read $scratch/none.pem" fc-golden build x --ca none.pem
}
check "a file that is not a CA's certificate is refused before anything is built" mistakes

done_testing
