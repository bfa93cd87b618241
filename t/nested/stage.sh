#!/bin/sh
# Gathers what an emulated host finds in /fcvm: the package and the test programs, built on Debian 13;
# the tests; a guest's image; and Firecracker.
#
#   t/nested/stage.sh ARCH FOLDER
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
build=${FCVM_BUILD:-$top/build}
arch=$1 out=$2
builder=$build/nested/builder-$arch
image=$build/nested/image-$arch
# shellcheck source=t/tools/roots.sh
. "$top/t/tools/roots.sh"

case $arch in
amd64) wanted="--include=make" ;;
arm64) wanted="--include=make,gcc-aarch64-linux-gnu --architectures=amd64,arm64" ;;
esac
# shellcheck disable=SC2086
[ -d "$builder" ] || mmdebstrap --quiet --variant=minbase $wanted trixie "$builder" </dev/null
rm -rf "$builder/root/fcvm"
mkdir "$builder/root/fcvm"
tar -cC "$top" --exclude=./build --exclude=./.git . | tar -xC "$builder/root/fcvm"
make="make -s -C fcvm B=/root/$arch"
case $arch in
amd64) inside "$builder" "$make deps-build >/dev/null" ;;
arm64) make="$make CC=aarch64-linux-gnu-gcc" && inside "$builder" "$make deps-cross >/dev/null" ;;
esac
built=$builder/root/$arch
rm -f "$built"/*.deb "$out"/build/*.deb # they may be of another version
inside "$builder" "$make -j$(nproc) test-programs && $make deb >/dev/null"

# As "fc-golden image" does, but for either architecture.
if ! cmp -s "$built/bin/fc-image" "$image/made-by"; then
	rm -rf "$image"
	packages="busybox ca-certificates fontconfig-config fonts-liberation2 fonts-dejavu-core fonts-noto-core
		fonts-noto-cjk fonts-noto-color-emoji fonts-lmodern libnss3-tools chromium-headless-shell"
	# shellcheck disable=SC2086
	"$built/bin/fc-image" -s trixie -a "$arch" resolve "$image.apt" $packages >/dev/null
	# shellcheck disable=SC2086
	"$built/bin/fc-image" -s trixie -a "$arch" build "$image.apt" "$image" $packages
	cp "$built/bin/fc-image" "$image/made-by"
fi

mkdir -p "$out/build/image" "$out/build/sites" "$out/lib" "$out/bin"
cp -r --remove-destination "$top/t" "$top/fixtures" "$top/examples" "$top/man" "$out"
for part in "$built"/*.deb "$built/tools" "$built/unit" "$built"/tiny* "$built"/lean*; do
	[ ! -e "$part" ] || cp -r --remove-destination "$part" "$out/build"
done
ln -f "$image/kernel" "$image/root" "$out/build/image"
"$built/bin/fc-image" initrd "$image/modules" "$built/bin/fc-agent" "$out/build/image/initrd"
rm -rf "$out/build/earlier" "$out/build/earlier-image"
if [ -n "${FCVM_NESTED_EARLIER-}" ]; then # a folder of an earlier commit's programs, to compare with
	cp -r "$FCVM_NESTED_EARLIER" "$out/build/earlier"
	mkdir "$out/build/earlier-image"
	ln "$image/kernel" "$image/root" "$out/build/earlier-image"
	"$built/bin/fc-image" initrd "$image/modules" "$FCVM_NESTED_EARLIER/fc-agent" "$out/build/earlier-image/initrd"
fi
cp -rLu "$build"/sites/* "$out/build/sites" 2>/dev/null || echo "no real sites; run: make sites" >&2
[ ! -f "$build/corpus/corpus.json" ] || install -D -m 644 -t "$out/build/corpus" "$build"/corpus/*.*

case $arch in
amd64) firecracker=${FCVM_FIRECRACKER:-$(command -v firecracker || :)} ;;
arm64) firecracker=${FCVM_FIRECRACKER_ARM64-} ;;
esac
rm -f "$out/bin/firecracker"
[ -z "$firecracker" ] || cp "$firecracker" "$out/bin/firecracker"
