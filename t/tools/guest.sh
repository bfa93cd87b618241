# shellcheck shell=sh disable=SC2154
# For tests of the real guest, on whichever VMM the baked golden uses. Source it after lib.sh.

need_golden

# shoot OPTION...: fc-cdp-shot, with time enough for emulation.
shoot() {
	fc-cdp-shot --timeout "${FCVM_TEST_TIMEOUT:-5m}" "$@"
}

# in_guest COMMAND...: in the clone $id.
in_guest() {
	fc-clone exec "$id" -- "$@" </dev/null
}

# keep_picture FILE NAME: for a person to look at.
keep_picture() {
	pictures=${FCVM_TEST_PICTURES:-$build/pictures}
	mkdir -p "$pictures"
	cp "$1" "$pictures/$2-$(fc-golden show | jq -r .vmm.name).jpg"
}
