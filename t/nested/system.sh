# shellcheck shell=sh disable=SC2034
# For tests that change the system, and so run only in the emulated host. Source it before lib.sh.

if [ -z "${FCVM_NESTED-}" ]; then
	echo "1..0 # SKIP it runs under t/nested/run.sh"
	exit 0
fi
[ "$(id -u)" = 0 ] || exec sudo --preserve-env "$0"
FCVM_TEST_INSIDE=1 # systemd starts things in the first network namespace

# as USER COMMAND: from a new login, with a home for goldens that this script's clean-up covers.
as() {
	# shellcheck disable=SC2154
	chmod 755 "$scratch"
	install -d -o "$1" "$scratch/$1"
	systemd-run --quiet --pipe --wait --collect su --login "$1" --command \
		"export FCVM_HOME=$scratch/$1 PATH=\$\$PATH:/fcvm/build/tools; set -e; $(echo "$2" | sed 's/\$/$$/g')"
}

# bake_tiny_as USER
bake_tiny_as() {
	# shellcheck disable=SC2154
	as "$1" "fc-golden build --image $tiny_image --browser none --vmm $vmm_name --accel kvm --vcpus 1 --memory 32"
}

# finding USER CHECK [PREFIX]: leaves doctor's line in "finding", and succeeds if that says yes.
finding() {
	as "$1" "${3-} fc-golden doctor --json || :" | jq -c --arg check "$2" 'select(.check == $check)' >finding
	cat finding
	[ "$(jq .ok finding)" = true ]
}

# follow USER CHECK: doctor says no, root runs the command that it prints, and doctor says yes.
follow() {
	! finding "$@" || die "doctor says yes already"
	remedy=$(jq -r .detail finding | sed -n 's/.*run: //p')
	sh -ec "${remedy:?}"
	finding "$@"
}
