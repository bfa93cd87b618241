#!/bin/sh
# Adds to what stage.sh gathered: a container's image of that package, and Kubernetes.
#
#   t/nested/stage-containers.sh FOLDER
#
# Kubernetes comes from conda-forge, and its device plugin is a Go module. Without micromamba and
# go, the test that needs them skips.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
out=$1
kubernetes=${FCVM_BUILD:-$top/build}/nested/kubernetes
plugin=github.com/squat/generic-device-plugin@v0.0.0-20260515115838-2cc50b05d4d2

firecracker=
[ ! -x "$out/bin/firecracker" ] || firecracker=$out/bin/firecracker
"$top/.ci/image.sh" trixie "$out"/build/*.deb "$out/build/image" "$out/build/fcvm.oci.tar" "$firecracker"

command -v micromamba >/dev/null && command -v go >/dev/null || exit 0
[ -x "$kubernetes/bin/kubelet" ] || micromamba create --quiet --yes --prefix "$kubernetes" \
	--override-channels --channel conda-forge kubernetes-server=1.34 kubernetes-node kubernetes-client etcd
[ -x "$kubernetes/bin/generic-device-plugin" ] || GOBIN=$kubernetes/bin CGO_ENABLED=0 go install $plugin
mkdir -p "$out/kubernetes"
for program in etcd kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl \
	generic-device-plugin; do
	cp -u "$kubernetes/bin/$program" "$out/kubernetes"
done
