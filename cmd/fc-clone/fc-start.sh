#!/bin/sh
# What the container's image runs. It bakes the golden if that is missing or stale, and then becomes
# the command, so that signals reach that.
#
#   fc-start [OPTION...]    fc-clone serve, with these options
#   fc-start COMMAND...     any other program
set -euf

bake() {
	# An option that was taken out of $BUILD_OPTIONS must not live on in the volume.
	# shellcheck disable=SC2086
	fc-golden build --if-stale ${BUILD_OPTIONS+--reset} ${BUILD_OPTIONS-} </dev/null >&2
}

case ${1--} in
-*)
	# Without a token the server refuses to start, and nobody should wait for a bake to hear that.
	case "${FCVM_TOKEN:+--token} $*" in *--token*) bake ;; esac
	exec fc-clone serve --listen 0.0.0.0:9333 "$@"
	;;
fc-golden) ;;
*) bake ;;
esac
exec "$@"
