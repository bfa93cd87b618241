#!/bin/sh
# image.sh SUITE DEB GUEST OUT [FIRECRACKER]: writes a container's image, as an OCI archive.
#
# SUITE is the release that the package DEB was built on, and GUEST is from `fc-golden image`. The
# layers are the system, the guest, and fcvm, and a registry compresses them when they are pushed.
set -eu
export LC_ALL=C
umask 022
suite=$1 deb=$2 guest=$3 out=$4 firecracker=${5-}
name=localhost/fcvm:latest
here=$(dirname "$0")
work=$(mktemp -d "$out.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM HUP
mkdir -p "$work/archive/blobs/sha256" "$work/own/usr/local/bin"

# blob TYPE FILE: moves the file into the archive, and prints its descriptor.
blob() {
	sum=$(sha256sum <"$2" | cut -c-64)
	jq -n --arg type "application/vnd.oci.image.$1" --arg sum "$sum" --argjson size "$(wc -c <"$2")" \
		'{mediaType: $type, digest: "sha256:\($sum)", size: $size}'
	mv "$2" "$work/archive/blobs/sha256/$sum"
}

pack() {
	tar --create --sort=name --owner=0 --group=0 --numeric-owner --mode=a+rX "$@"
}

dpkg-deb --extract "$deb" "$work/own"
install "$here/../cmd/fc-clone/fc-start.sh" "$work/own/usr/local/bin/fc-start"
if [ -z "$firecracker" ]; then
	echo "There is no Firecracker on PATH or in \$FCVM_FIRECRACKER, so the image has only QEMU." >&2
elif "$firecracker" --version 2>/dev/null | grep -q '^Firecracker v'; then
	install "$firecracker" "$work/own/usr/local/bin/firecracker"
else
	echo "$firecracker is not a Firecracker that runs here; name the program itself in \$FCVM_FIRECRACKER" >&2
	exit 1
fi

# The package's other dependencies only make guests, and the image has its guest.
needed=$(dpkg-deb --field "$deb" Depends | tr , '\n' | awk '$1 ~ /^(lib|zlib|qemu|slirp4netns|e2fsprogs)/ { print $1 }')
components=main
! grep -qsx ID=ubuntu /etc/os-release || components=main,universe
# shellcheck disable=SC2016
mmdebstrap --quiet --variant=essential --components=$components --skip=output/dev \
	--include="$(echo "$needed" | xargs) ca-certificates jq tini" \
	--dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/man/*' \
	--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright' \
	--customize-hook='cd "$1" && rm -f etc/hostname etc/resolv.conf &&
		echo fcvm:x:1000:1000::/var/lib/fcvm:/bin/sh >>etc/passwd && echo fcvm:x:1000: >>etc/group &&
		install -d -o 1000 -g 1000 -m 1777 var/lib/fcvm work && find usr -type f -perm /6000 -exec chmod ug-s {} +' \
	"$suite" "$work/system.tar" </dev/null
pack --file "$work/guest.tar" -C "$guest" --transform 's|^|usr/share/fcvm/guest/|' kernel initrd root
pack --file "$work/own.tar" -C "$work/own" usr
for layer in system guest own; do
	blob layer.v1.tar "$work/$layer.tar"
done >"$work/layers"

jq -s --arg arch "$(dpkg-deb --field "$deb" Architecture)" --arg version "$(dpkg-deb --field "$deb" Version)" '{
	created: now | todate, architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: map(.digest)},
	config: {
		User: "1000:1000", WorkingDir: "/work", Entrypoint: ["tini", "--", "fc-start"],
		Env: ["PATH=/usr/local/bin:/usr/bin:/usr/sbin:/usr/share/doc/fcvm/examples", "LANG=C.UTF-8",
			"container=oci", "FCVM_HOME=/var/lib/fcvm", "FCVM_IMAGE=/usr/share/fcvm/guest"],
		Volumes: {"/var/lib/fcvm": {}}, ExposedPorts: {"9333/tcp": {}},
		Labels: {"org.opencontainers.image.title": "fcvm", "org.opencontainers.image.version": $version}}}' \
	"$work/layers" >"$work/config"
config=$(blob config.v1+json "$work/config")
jq -s --argjson config "$config" \
	'{schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json", config: $config, layers: .}' \
	"$work/layers" >"$work/manifest"
# Docker's older store reads this file in the place of the index.
jq --arg name $name 'def file: "blobs/" + (.digest | sub(":"; "/"));
	[{Config: .config | file, RepoTags: [$name], Layers: .layers | map(file)}]' "$work/manifest" >"$work/archive/manifest.json"
manifest=$(blob manifest.v1+json "$work/manifest")
echo "$manifest" | jq --arg name $name '{schemaVersion: 2,
	manifests: [.annotations = {"org.opencontainers.image.ref.name": $name, "io.containerd.image.name": $name}]}' \
	>"$work/archive/index.json"
echo '{"imageLayoutVersion": "1.0.0"}' >"$work/archive/oci-layout"
pack --file "$work/whole" -C "$work/archive" oci-layout index.json manifest.json blobs
mv "$work/whole" "$out"
