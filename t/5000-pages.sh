#!/bin/sh
# The main job: real pages, from fresh clones.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"

mkdir -p "$build/sites" 2>/dev/null
serve_folder 8000 "$build/sites"

# real_page NAME PATH EXPRESSION WANTED
real_page() {
	fc-netslot --allow 127.0.0.1:8000 "http://127.0.0.1:8000/$2" | fc-clone --usage |
		shoot -o page.jpg --eval "$3" >out || die "$(cat out)"
	keep_picture page.jpg "$1"
	holds out '.[0] | .shot.status == 200 and .usage.private_mib > 0 and .usage.cpu_ms > 0'
	is "$(jq -r .shot.eval out)" "$4"
	[ "$(wc -c <page.jpg)" -gt 12000 ] # a blank one is half that
}

if [ -d "$build/sites/python" ]; then
	check "a page of Python's manual has its text, styles and logo" real_page python python/tutorial/appetite.html \
		'[document.querySelector("h1").innerText.slice(3, 11), getComputedStyle(document.querySelector(".sphinxsidebar")).position,
		[...document.images].every(image => image.naturalWidth)].join()' Whetting,sticky,true
else
	skip "Python's manual" "run: make sites"
fi

if [ -d "$build/sites/todomvc" ]; then
	check "a TodoMVC application runs" real_page todomvc todomvc/examples/vanillajs/index.html \
		'(field => { field.value = "Render me"; field.dispatchEvent(new Event("change")) })(document.querySelector("#new-todo"));
		document.querySelector("#todo-count").innerText' "1 item left"
else
	skip "TodoMVC" "run, with npm installed: make sites"
fi

local_page() {
	cat >local.html <<-'EOF'
		<!doctype html><meta charset=utf-8><h1>Latin 中文 العربية 😀</h1><canvas id=c></canvas><script>
		const gl = c.getContext("webgl"), pixel = new Uint8Array(4);
		gl.clearColor(0, 1, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT); gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
		function drawn(text) {
			const pen = new OffscreenCanvas(40, 40).getContext("2d");
			pen.font = "30px sans-serif"; pen.fillText(text, 0, 30);
			return pen.getImageData(0, 0, 40, 40).data.join();
		}
		// Missing glyphs are all the same box.
		const glyphs = new Set([..."中文عب😀🐈\u{10ffff}"].map(drawn)).size;
		</script>
	EOF
	fc-clone ./local.html | shoot -o page.jpg --eval '[pixel.join(), glyphs]' >out
	keep_picture page.jpg local
	holds out '.[0].shot.eval == ["0,255,0,255", 7]'
}
check "a local page needs no route, and has WebGL and glyphs for CJK, Arabic and emoji" local_page

# edited JQ-FILTER OPTION...: a request whose descriptor is changed on its way.
edited() {
	filter=$1
	shift
	fc-netslot --allow 127.0.0.1:8001 http://127.0.0.1:8001/light.html | fc-clone | jq -c --unbuffered "$filter" |
		shoot --eval '[document.hasFocus(), history.length, innerWidth]' "$@"
}

standby() {
	edited . -o standby.png >out
	edited 'del(.clone.standby)' -o blank.png >>out
	holds out 'map(.shot.eval) == [[true, 2, 1280], [true, 2, 1280]] and all(.clone.standby == null)'
	cmp standby.png blank.png

	edited . -o standby.png --viewport 640x480 --locale de >out
	edited 'del(.clone.standby)' -o blank.png --viewport 640x480 --locale de >>out
	holds out 'map(.shot.eval) == [[true, 2, 640], [true, 2, 640]]'
	cmp standby.png blank.png

	# Only a request that uses the standby session can miss it.
	exits 1 edited '.clone.standby.session = "0"' -o page.png --viewport 640x480 >out
	has out 'Session with given id not found'
}
serve_folder 8001 "$top/fixtures/pages"
check "a request takes the standby tab, and any other client finds it blank and alike" standby

quiet_console() {
	echo '<script>console.log("chatter"); console.error("complaint")</script>' >chatty.html
	fc-clone --keep ./chatty.html | shoot -o page.jpg >out
	id=$(jq -r .clone.id out)
	in_guest sh -c 'echo marker >/dev/console'
	eventually 60 sh -c "fc-clone logs $id >log; grep -q marker log"
	fc-clone rm "$id"
	lacks log chatter
	lacks log complaint
	has out complaint
}
check "a page's console messages are in its result, and stay off the guest's serial port" quiet_console

done_testing
