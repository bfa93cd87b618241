#!/bin/sh
# Where the guest's packages come from, against a signed stand-in for Debian's archive.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

need apt-get gpg mmdebstrap mkfs.erofs
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
[ -f $keyring ] || skip_all "Debian's keyring is not installed"
arch=$(dpkg --print-architecture)

export GNUPGHOME="$scratch/gnupg"
mkdir -m 700 gnupg
at_exit gpgconf --homedir "$GNUPGHOME" --kill all
for key in archive stranger; do
	gpg --batch --quiet --passphrase '' --quick-generate-key $key ed25519 sign never 2>/dev/null
done
gpg --export archive >keyring.gpg
mount --bind keyring.gpg $keyring

# publish ARCHIVE SUITE CHROMIUM-VERSION [KEY]: only the lists, which is all that staleness reads.
publish() {
	folder=www/$1/dists/$2
	mkdir -p "$folder/main/binary-$arch"
	for name in busybox ca-certificates fontconfig-config fonts-liberation2 fonts-dejavu-core fonts-noto-core \
		fonts-lmodern fonts-noto-cjk fonts-noto-color-emoji libnss3-tools linux-image-9 "linux-image-cloud-$arch" chromium-headless-shell; do
		printf 'Package: %s\nVersion: %s\nArchitecture: %s\nFilename: %s.deb\nSize: 1\n' "$name" "$3" "$arch" "$name"
		case $name in linux-image-cloud*) echo "Depends: linux-image-9" ;; esac
		echo
	done >"$folder/main/binary-$arch/Packages"
	(cd "$folder" && printf 'Origin: Debian\nSuite: %s\nDate: %s\nArchitectures: %s\nComponents: main\nSHA256:\n %s %s %s\n' \
		"$2" "$(date -Ru)" "$arch" "$(sha256sum <"main/binary-$arch/Packages" | cut -c-64)" \
		"$(wc -c <"main/binary-$arch/Packages")" "main/binary-$arch/Packages") |
		gpg --batch --yes --local-user "${4:-archive}" --clearsign -o "$folder/InRelease"
}

publish main stable 1
publish security stable-security 2
publish main own 3
publish security own-security 4
publish forged stable 5 stranger
serve_folder 8000 www
main=http://127.0.0.1:8000/main security=http://127.0.0.1:8000/security

mkdir -p apt/apt.conf.d
: >apt/sources.list
printf 'Dir::Etc "%s";\n' "$scratch/apt" >apt.conf
export APT_CONFIG="$scratch/apt.conf"
touch os-release
mount --bind os-release "$(realpath /etc/os-release)"

# host_is ID CODENAME SOURCE...
host_is() {
	printf 'ID=%s\nVERSION_CODENAME=%s\n' "$1" "$2" >os-release
	shift 2
	printf '%s\n' "$@" >apt/sources.list
}

# resolves VERSION OPTION...
resolves() {
	wanted=$1
	shift
	rm -rf lists
	fc-image "$@" resolve "$scratch/lists" chromium-headless-shell >out
	is "$(sed -n 's/^chromium-headless-shell //p' out)" "$wanted"
}

debian() {
	host_is debian own "deb [signed-by=$keyring] $main own main" "deb http://127.0.0.2:1/dead own main"
	resolves 3
	[ ! -e lists/problem ]
	resolves 4 -m $main -m $security
	resolves 2 -s stable -m $main -m $security
}
check "Debian uses its own sources and release, unless others are named" debian

nameless() {
	exits 2 getent passwd 54321
	host_is debian own "deb [signed-by=$keyring] $main own main"
	unshare --map-user=54321 fc-image resolve "$scratch/nameless" chromium-headless-shell >out
	has out "chromium-headless-shell 3"
}
check "a user with no name, as in a container, gets the same" nameless

ubuntu() {
	host_is ubuntu noble "deb [signed-by=$keyring] $main own main"
	echo 'APT::Default-Release "noble";' >apt/apt.conf
	before=$(cat apt/sources.list apt/apt.conf | sha256sum)
	resolves 2 -m $main -m $security
	is "$(cat apt/sources.list apt/apt.conf | sha256sum)" "$before"
	rm apt/apt.conf
	resolves 1 -m $main
	has lists/problem stable-security
}
check "elsewhere it is Debian's stable release, with its security updates" ubuntu

forged() {
	printf '%s true;\n' Acquire::AllowInsecureRepositories APT::Get::AllowUnauthenticated >apt/apt.conf
	host_is ubuntu noble
	refuses 1 "is not signed" fc-golden image folder --mirror http://127.0.0.1:8000/forged --mirror $security/none
	host_is debian stable "deb [trusted=yes] http://127.0.0.1:8000/forged stable main"
	refuses 1 "is not signed" fc-golden image folder
	host_is debian stable
	mkdir apt/sources.list.d
	printf 'Types: deb\nURIs: http://127.0.0.1:8000/forged\nSuites: stable\nComponents: main\nTrusted: yes\n' >apt/sources.list.d/a.sources
	refuses 1 "is not signed" fc-golden image folder
	quiet ls -A folder
	rm -r apt/apt.conf apt/sources.list.d
}
check "signatures are checked, whatever the host's settings say" forged

mistakes() {
	refuses 2 "--suite takes a Debian release" fc-golden build --suite 'stable main'
	refuses 2 "begins with http://" fc-golden build --mirror mirror.test/debian
	refuses 2 "no spaces" fc-golden build --mirror "$main stable main"
	refuses 2 "auth.conf.d" fc-golden build --mirror http://me:hunter2@mirror.test/
	lacks err hunter2
	refuses 2 "do nothing with --image" fc-golden build --image . --suite stable
	refuses 1 'no Debian kernel in "nonesuch"' fc-golden image folder --suite nonesuch --mirror $main --mirror $security
}
check "a wrong suite or mirror is named" mistakes

# A golden of the tiny guest, with the manifest of one that apt made.
unchecked() {
	fc-golden build --image "$build/tiny-qemu" --browser none --vmm qemu --accel tcg --vcpus 1 --memory 32
	forge_manifest default ".browser.version = \"2\" | .options |= (del(.image) | .memory = 512 |
		.browser = \"chromium-headless-shell\" | .suite = \"stable\" | .mirror = [\"$main\", \"$security\"])"
	quiet fc-golden build --if-stale
	mv www/security www/away
	touch -d '6 days ago' "$FCVM_HOME"/images/apt/*/checked
	quiet fc-golden build --if-stale
	touch -d '8 days ago' "$FCVM_HOME"/images/apt/*/checked
	refuses 0 'unable to check for updates to "default" for 8 days' fc-golden build --if-stale
	has err "$security"
	mv www/away www/security
	quiet fc-golden build --if-stale
}
if [ -f "$build/tiny-qemu/kernel" ]; then
	check "--if-stale speaks once it has been unable to check for a week" unchecked
else
	skip "--if-stale" "the tiny guest is for x86-64"
fi

no_apt() {
	mount --bind apt.conf "$(command -v apt-get)"
	refuses 3 'fc-golden build --image FOLDER' fc-golden build other
	refuses 2 "libcjson-dev" make -s -C "$top" deps
	has err "This host has no apt"
}
check "with no apt, fc-golden and make deps say what to do" no_apt

done_testing
