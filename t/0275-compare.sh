#!/bin/sh
# --compare, --threshold and --mask, with the host's Chromium.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"

start_browser
mkdir pages
serve_folder 8002 pages
shop=http://shop.test:8002

# stock PRICE [CLOCK]: writes the page.
stock() {
	cat >pages/shop.html <<-END
		<!DOCTYPE html><body style="margin: 0; font: 13px sans-serif">
		<p style="color: #888">Tea costs $1 <span class=clock>${2:-9:59}</span>
		<p style="background: #06f; color: #ff0">$(seq 300 | xargs)
	END
}

# take OPTION...: the page, into the folder that it is compared with.
take() {
	shot $shop/shop.html -d out --name shop --compare out "$@" >result
}

compared() {
	holds result ".[0].shot.compared | $1"
}

one_digit() {
	stock 13
	take
	compared '. == {changed: null, percent: null, file: null, earlier: null}'
	stock 18
	take
	compared '.changed and .percent > 0 and .percent < 0.01 and .file == "out/shop.diff.png" and
		.earlier == "out/shop.jpg" and (.box | .x > 50 and .y > 5 and .width <= 32 and .height <= 32)'
	is "$(size_of out/shop.diff.png)" 1280x800
	runs out/shop.diff.png "1280x1+0+$(jq .shot.compared.box.y result)" >line
	has line FF0000
	is "$(runs out/shop.diff.png 1280x1+0+400)" FFFFFF:1280
	take
	compared '.changed == false and .percent == 0 and .file == null'
	is "$(ls out)" shop.jpg
}
check "one digit is a change, and is marked; the folder may be the output's" one_digit

noise_and_threshold() {
	take --quality 50
	compared '.changed == false and .percent == 0'
	stock 13
	take --quality 50 --threshold 0.1
	compared '.changed == false and .percent > 0 and .file == null'
	take --viewport 1280x400 --threshold 90
	compared '.changed and .resized == {from: [1280, 800], to: [1280, 400]} and .percent == 50'
}
check "another quality is no change, nor is less than the threshold; another size is" noise_and_threshold

damaged() {
	truncate -s 2000 out/shop.jpg
	take 2>err
	compared '.changed == null and .earlier == "out/shop.jpg"'
	has err 'cannot compare with out/shop.jpg: bad JPEG'
	is "$(size_of out/shop.jpg)" 1280x800
	shot $shop/shop.html -o shop.jpg -f jpeg,png --compare out/ >result
	compared '.changed == false and .earlier == "out/shop.jpg"'
}
check "a damaged picture is reported and replaced, and -o's file is found by its name" damaged

own_options() {
	echo "{\"url\":\"$shop/shop.html\"}" | shot -d named >result
	echo "{\"url\":\"$shop/shop.html\",\"options\":{\"compare\":\"named\",\"threshold\":1}}" | shot -d next >result
	compared '.changed == false'
}
check "a request's own options to compare do not change its name" own_options

longer_clock() {
	stock 13 9:59
	take --mask .clock
	stock 13 'Wednesday 10:00'
	take --mask .clock
	compared '.changed == false'
	stock 18 1:11
	take --mask .clock
	compared '.changed'
}
check "a masked clock may change its width, and the digit beside it still counts" longer_clock

failed_write() {
	stock 13
	take
	stock 18
	mkdir out/shop.warc.gz
	refuses 1 'cannot write out/shop.warc.gz' take -f jpeg,warc
	rmdir out/shop.warc.gz
	take -f jpeg,warc
	compared '.changed and .earlier == "out/shop.jpg"'
}
check "a request that cannot write its files leaves the earlier picture for the next" failed_write

everywhere() {
	box='display: block; width: 100px; height: 50px; border: 0; background: #fff'
	echo "<body style='margin: 0'><b class=x style='$box'>framed</b>" >pages/inner.html
	cat >pages/masked.html <<-END
		<!DOCTYPE html><body style="margin: 0"><style>#main { background: red !important }</style>
		<div id=main class=x style="$box">main <u style="background: lime">child</u></div><div id=host></div>
		<iframe src=inner.html style="$box"></iframe>
		<iframe src=http://other.test:8002/inner.html style="$box"></iframe>
		<canvas class=y style="$box"></canvas><div style="height: 2000px"></div><div id=last></div>
		<script>
		host.attachShadow({mode: 'open'}).innerHTML = '<b class=x style="$box">shadow</b>';
		document.querySelector('canvas').getContext('2d').fillRect(0, 0, 50, 50);
		const tick = () => last.innerHTML = '<b class=x style="$box">' + Date.now() + '</b>';
		tick(), setInterval(tick, 5);
		</script>
	END
	shot $shop/masked.html -o masked.png -f png,html,text --full-page --mask .x --mask canvas.y >result
	is "$(runs masked.png 1x2300+10+0)" "FF00FF:250 FFFFFF:2000 FF00FF:50"
	is "$(convert masked.png -crop 100x250+0+0 -format %k info:) $(convert masked.png -crop 100x50+0+2250 -format %k info:)" "1 1"
	is "$(head -n 4 masked.txt | xargs)" "main child shadow framed framed"
	lacks masked.html hue-rotate
}
check "masks cover the page, its shadow roots and its frames, in pictures alone" everywhere

refusals() {
	refuses 2 'takes a folder' shot $shop/shop.html --compare pages/shop.html
	refuses 2 'no place for the result' shot $shop/shop.html --compare out -o -
	refuses 1 'needs a JPEG or a PNG' shot $shop/shop.html --compare out -f webp
	refuses 1 'needs --compare' shot $shop/shop.html --threshold 1
	refuses 1 'only in pictures' shot $shop/shop.html --mask a -f pdf
	refuses 1 'not a valid selector' shot $shop/shop.html --mask 'a{'
	refuses 1 'cannot go with --mask' shot --current --mask a
}
check "what cannot work is refused" refusals

done_testing
