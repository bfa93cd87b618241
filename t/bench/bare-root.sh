# shellcheck shell=sh disable=SC2154
# Makes /run/bare, a root for t/tools/bare: the snapshot names its files as the jail has them.

mount -t tmpfs run /run
mkdir -p /run/bare/fcvm /run/bare/run
for folder in bin lib lib64 usr dev proc; do
	mkdir /run/bare/$folder
	mount --rbind /$folder /run/bare/$folder
done
mount --bind "$(folder_of default)" /run/bare/fcvm
cp "${FCVM_FIRECRACKER:-$(command -v firecracker)}" /run/bare/firecracker
cp "$build/tools/bare" /run/bare
