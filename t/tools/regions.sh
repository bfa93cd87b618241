# shellcheck shell=sh disable=SC2154
# Regions and settling, whatever the browser runs in. A test runs region_requests through
# `fc-cdp-shot -d out --viewport 400x300 -f png >results.jsonl`, then check_regions. $foreign is the
# host and port of another site.

red=FF0000 green=00FF00 blue=0000FF black=000000 yellow=FFFF00 white=FFFFFF
three="$red:200 $green:200 $blue:200"

region_requests() {
	for name in main-scrolls body-scrolls fixed-app sideways rtl skipped canvas responsive; do
		request $name "$site/regions/$name.html" '"full_page":true'
	done
	request anchor "$site/regions/anchor.html#end" '"full_page":true'
	request frames "$site/regions/frames.html?$foreign" '"full_page":true'
	request framed "$site/regions/framed.html?$foreign" '"full_page":true'
	request sandboxed "$site/sandboxed/regions/skipped.html" '"selector":"#late"'
	for id in below tall beside small clipped unseen; do
		request $id "$site/regions/boxes.html" '"selector":"#'$id'"'
	done
	request last "$site/regions/rtl.html" '"selector":"#last"'
	request deep "$site/regions/shadow.html" '"selector":"#deep","wait_selector":"#deep"'
	request in-frame "$site/regions/frames.html?$foreign" '"selector":"#foreign"'

	request moving "$site/settling/moving.html"
	request again "$site/settling/moving.html" '"delay":"550ms"'
	request late-pictures "$site/settling/late-pictures.html"
	request as-is "$site/settling/moving.html" '"as_is":true'
	request restless "$site/settling/restless.html"
	request font "$site/settling/font.html?/font" '"eval":"word.offsetWidth"'
	request slides "$site/settling/slides.html"
	request slid "$site/regions/anchor.html#end"
}

# is_whole NAME SIZE GEOMETRY RUNS: nothing is flagged, and the line of pixels has those colours.
is_whole() {
	gives "$1" '.error == null and (.shot | .cut == null and .unsettled == null and .warnings == null)'
	is "$(size_of "out/$1.png") $(runs "out/$1.png" "$3")" "$2 $4"
}

down=1x99999+20+0 across=99999x1+0+20

scrolling_pages() {
	is_whole main-scrolls 400x700 $down "$black:50 $three $black:50"
	is_whole body-scrolls 400x600 $down "$three"
	is_whole fixed-app 400x900 $down "$black:50 $yellow:250 $three"
	is_whole sideways 900x300 $across "$red:300 $green:300 $blue:300"
	is_whole framed 400x600 $down "$three"
}

scroll_boxes() {
	is_whole below 400x100 $down "$green:100"
	is_whole tall 400x600 $down "$three"
	is_whole beside 300x200 $across "$blue:300"
}

flags_the_rest() {
	gives small .shot.cut
	gives clipped .shot.cut
	is "$(runs out/clipped.png $down)" "$green:100"
	gives unseen '.error | .code == "selector" and (.message | endswith("is not shown"))'
}

right_to_left() {
	is_whole rtl 900x300 $across "$blue:300 $green:300 $red:300"
	is_whole last 300x200 $across "$blue:300"
}

skipped_content() {
	is_whole skipped 400x3600 $down "$white:3000 $three"
	is_whole sandboxed 400x200 $down "$green:200"
}

frames_below() {
	is_whole frames 400x7000 $down "$black:50 $white:2950 $green:200 $white:3000 $three $yellow:200"
	is_whole in-frame 400x600 $down "$three"
}

undisturbed() {
	is_whole canvas 400x3200 $down "$green:200 $white:3000"
	is_whole responsive 400x3400 $down "$green:200 $blue:200 $white:3000"
	gives canvas '.shot.console_errors == []'
}

at_rest() {
	is_whole moving 400x300 $down "$green:50 $blue:50 $yellow:50 $black:50 $green:50 $white:50"
	is "$(runs out/moving.png 400x1+0+275)" "$white:400"
	cmp out/moving.png out/again.png
	is_whole late-pictures 400x300 $down "$yellow:100 $white:200"
	is "$(colour_at out/as-is.png 20 20)" $red
}

slid() {
	is_whole slides 400x300 $down "$green:300"
	is_whole slid 400x300 $down "$black:50 $green:150 $blue:100"
}

check_regions() {
	check "a page whose body, main element or frame scrolls is captured whole" scrolling_pages
	check "so is an element in a scroll box" scroll_boxes
	check "an element that cannot be is flagged, or refused" flags_the_rest
	check "a page written from the right" right_to_left
	check "an element in a shadow root" is_whole deep 70x30 $down "$green:30"
	check "what content-visibility skips, also where scripts are forbidden" skipped_content
	check "a fixed header is at the top, whatever the anchor" \
		is_whole anchor 400x3600 $down "$black:50 $red:150 $white:3000 $green:200 $blue:200"
	check "lazy, sandboxed and foreign frames below the fold" frames_below
	check "the page does not hear of its capture" undisturbed
	check "animations end or stay at their start, and the caret is hidden" at_rest
	check "a page that will not rest is flagged" \
		gives restless '.shot | .unsettled and (.warnings[0] | contains("one animation after another"))'
	check "a late font is awaited" gives font '.shot.eval > 200 and .shot.unsettled == null'
	check "so is smooth scrolling" slid
}
