#!/bin/sh
# The shape of lib/: the order of README's map, and no circles.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

layers() {
	sed -n 's|^    \([a-z]*\)/  .*|\1|p' "$top/README" >map
	is "$(sort map)" "$(ls "$top/lib")"
	while read -r folder; do
		echo "$folder" >>above
		cat "$top/lib/$folder"/*.[ch] | sed -n 's|^#include "\([a-z]*\)/.*|\1|p' >included
		exits 1 grep -vxFf above included || die "lib/$folder includes a folder below it"
	done <map
}
check "each folder includes only those above it in README's map" layers

circles() {
	for source in "$top"/lib/*/*.c; do
		object=${source#"$top"/}
		nm -A "$build/obj/${object%.c}.o"
	done >symbols
	awk '{ sub(/:.*/, "", $1) } $(NF - 1) == "U" { uses[$1 " " $NF] } $(NF - 1) ~ /^[BDRT]$/ { home[$NF] = $1 }
		END { for (use in uses) { split(use, part, " "); if (part[2] in home) print part[1], home[part[2]] } }' symbols >calls
	[ -s calls ]
	tsort calls >order
}
if [ -d "$build/obj" ]; then
	check "no files call each other in a circle" circles
else
	skip "no files call each other in a circle" "the objects are not here"
fi

done_testing
