#!/bin/sh
# lint-scripts.sh FOLDER: checks the JavaScript and Python files, but for those in .ci/unchecked, with
# tools that it installs in FOLDER. Tests need no types.
set -eu
tools=$1
node_packages="eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0 typescript@5.9.3"
python_packages="ruff==0.14.8 mypy==1.19.0"

if [ "$(cat "$tools/installed" 2>/dev/null)" != "$node_packages $python_packages" ]; then
	# shellcheck disable=SC2086
	npm install --silent --ignore-scripts --prefix "$tools" $node_packages
	python3 -m venv "$tools/python"
	# shellcheck disable=SC2086
	"$tools/python/bin/pip" install --quiet --disable-pip-version-check $python_packages
	echo "$node_packages $python_packages" >"$tools/installed"
fi
PATH=$tools/node_modules/.bin:$tools/python/bin:$PATH

# files EXTENSION FOLDER...
files() {
	extension=$1
	shift
	find "$@" -name "*.$extension" | grep -vxFf .ci/unchecked | sort
}

files js .ci cmd lib examples fixtures t | NODE_PATH=$tools/node_modules xargs -r eslint --config .ci/eslint.js --max-warnings 0
files js cmd lib examples | xargs -r tsc --allowJs --checkJs --noEmit --strict --target es2023 \
	--lib esnext,dom,dom.iterable .ci/page-scripts.d.ts
files py cmd lib examples t | xargs -r ruff check --quiet --no-cache --select E,F,W,B,I --line-length 120
files py cmd lib examples | xargs -r mypy --strict --no-error-summary --cache-dir "$tools/mypy"
