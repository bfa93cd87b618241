#!/bin/sh
# What `make install` ships besides the programs.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

make -s -C "$top" -o all install B="$build" DESTDIR="$scratch/root" PREFIX=/usr || bail_out "make install failed"
share=$scratch/root/usr/share

# offers WANTED WORD...: the last word is the one being typed.
offers() {
	wanted=$1
	shift
	# shellcheck disable=SC2016
	is "$(bash -c '. "$0/$1"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
		_fcvm "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"' "$share/bash-completion/completions" "$@")" "$wanted"
}

completion() {
	offers "ls logs" fc-clone l
	offers "--leases" fc-clone serve --lea
	offers "file minor copy" fc-memserve --mode ""
	offers "--full-page" fc-cdp-shot --full
	mkdir -p "$FCVM_HOME/goldens"
	ln -s nowhere "$FCVM_HOME/goldens/news"
	offers news fc-golden use n
}
check "bash completes commands, flags, choices and goldens" completion

manuals() {
	for path in "$scratch"/root/usr/bin/*; do
		"$path" --version
		"$path" --help | grep Examples:
		has "$share/man/man1/${path##*/}.1" ".Sh EXIT STATUS"
		has "$share/man/man1/${path##*/}.1" ".Sh EXAMPLES"
	done
	has "$scratch/root/usr/lib/systemd/system/fcvm-serve.service" "ExecStart=fc-clone serve"
	has "$scratch/root/usr/libexec/fcvm/fcvm.apparmor" "/usr/bin/fc-netslot"
}
check "each program has help, a version and a manual" manuals

# One object file too many brings in thirty libraries, which take longer to load than a VM.
lean() {
	ldd "$build/bin/fc-clone" "$build/bin/fc-cdp-shot" >libraries
	has libraries libcjson
	lacks libraries libcurl
	lacks libraries libcrypto
}
check "the programs that every request starts link neither curl nor OpenSSL" lean

exports_nothing() {
	nm --dynamic "$scratch"/root/usr/bin/* >names
	has names " U cJSON_Delete"
	lacks names " T "
}
check "no function of ours can take the place of a library's" exports_nothing

done_testing
