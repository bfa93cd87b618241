# shellcheck shell=sh
# For tests that need apt. Source it before lib.sh, which leaves this network behind.

[ -n "${FCVM_TEST_INSIDE-}" ] || exec 9</proc/self/ns/net

# online COMMAND...: in the network that the script was started in.
online() {
	nsenter --net=/proc/self/fd/9 "$@"
}
