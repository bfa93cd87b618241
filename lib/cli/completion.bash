# shellcheck shell=bash
# Completion for every fcvm program. Commands, flags and choices are read from its own --help.

_fcvm() {
	local program=$1 word=$2 previous=$3 help commands command='' words=''

	help=$("$program" --help 2>/dev/null)
	commands=$(sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")
	if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
		command=${COMP_WORDS[1]}
		help=$("$program" "$command" --help 2>/dev/null)
	fi

	if [[ $word == -* ]]; then
		words=$(sed -n 's/^  \(-.,\)* *\(--[a-z0-9-]*\).*/\2/p' <<<"$help")
	elif [[ $previous == --golden ]]; then
		words=$(_fcvm_goldens)
	elif [[ $previous =~ ^--[a-z-]+$ ]] && grep -q -- " $previous [^ ]" <<<"$help"; then
		words=$(sed -n "s/^  .* $previous \([a-z-]*|[a-z|-]*\).*/\1/p" <<<"$help" | tr '|' '\n')
	elif ((COMP_CWORD == 1)); then
		words=$commands
	else
		case ${program##*/}\ $command in
		'fc-clone exec' | 'fc-clone logs' | 'fc-clone watch' | 'fc-clone rm' | 'fc-golden fork')
			words=$(fc-clone ls 2>/dev/null | sed -n 's/.*"clone":{"id":"\([0-9a-f]*\)".*/\1/p')
			;;
		fc-golden\ ?*) words=$(_fcvm_goldens) ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# compgen expands its words, so only plain names are given to it.
_fcvm_goldens() {
	find "${FCVM_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/fcvm}/goldens" -type l -printf '%f\n' 2>/dev/null |
		grep -x '[a-zA-Z0-9][a-zA-Z0-9._-]*'
}

complete -o default -F _fcvm fc-golden fc-memserve fc-netslot fc-clone fc-cdp-shot fc-reqbench
