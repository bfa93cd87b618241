# shellcheck shell=sh disable=SC2154,SC2016
# Steps and secrets. A test runs step_requests through `fc-cdp-shot -d out --secret pw=password.txt
# >results.jsonl 2>messages.txt`, then check_steps. $foreign is the host and port of another site.

printf '%s\n' 'Zq7 "é&+\😀<Xv9' >password.txt
echo '<p id=price>10<p id=stock>3' >account.html
echo '[{"fill":"#user","value":"ann"}, {"fill":"#pass","secret":"pw"}, {"click":"#go"}, {"wait":"#account"}]' >login.json

# step_requests SECONDS: the time to allow for those that never finish.
step_requests() {
	widgets="$site/login/widgets.html?$foreign"
	request login "$site/account" '"steps":"login.json","save_state":"state.json","expect_url":"/account","format":"har"'
	request widgets "$widgets" '"format":"none","wait_expr":"log.length == 5","steps":[{"click":"#deep"},
		{"hover":"#menu"},{"click":"#menu a"},{"select":"#size","value":"Large"},{"select":"#size","value":"s"},
		{"fill":"#notes","value":"a\nb"},{"fill":"#rich","value":"é 😀"},{"fill":"#day","value":"2020-02-03"},
		{"click":"#far"},{"fill":"#inner","value":"xy"},{"press":"Backspace"},{"press":"#inner","value":"Enter"}],
		"eval":"[log, location.hash, notes.value, rich.innerText, day.value]"'
	request onward "$site/any" '"format":"none","steps":[{"goto":"/html?<a href=/landing.html>Go</a>"},{"click":"a"}]'
	request leaks "$site/login/leaks.html" '"format":"har","eval":"({[location]: location.href})","steps":[
		{"fill":"#pass","secret":"pw"},{"click":"button"},{"wait":"#leaked"},{"press":"#pass","value":"Enter"}]'
	request stranger "$widgets" '"steps":[{"fill":"#inner","secret":"pw"}]'
	request led "$site/redirect?$other/login/" '"steps":"login.json"'
	request named "$widgets" '"format":"none","secret_origin":"http://'"$foreign"'","wait_expr":"log.length",
		"eval":"log[0].length","steps":[{"fill":"#inner","secret":"pw"},{"press":"Enter"}]'
	request stuck "$site/login/" '"timeout":'"$1"',"evidence":true,"best_effort":true,"steps":[{"wait":"form"},{"click":"#go"}]'
	request turned_away "$site/status/403?No" '"timeout":'"$1"',"steps":[{"wait":"#account"}]'
	club="$site/login/club.html?$foreign"
	request popup "$club" '"format":"text","eval":"document.querySelector(\"#name\").value","steps":[{"click":"#window"},
		{"fill":"#name","value":"ann"},{"press":"Enter"},{"click":"#allow"},{"wait":"h1"},{"fill":"#name","value":"back"}]'
	request popup_secret "$club" '"steps":[{"click":"#window"},{"fill":"#name","secret":"pw"}]'
	request new_tab "$club" '"format":"none","steps":[{"click":"#tab"},{"wait":"html"}]'
	request expired "$site/account" '"expect_url":"*/account"'
}

logs_in() {
	gives login '.shot | .title == "Account" and .files.state == "state.json"'
	is "$(stat -c %a state.json)" 600
	holds state.json '. == [{cookies: [{name: "session", value: "s3ssion", domain: "127.0.0.1", path: "/", expires: -1,
		httpOnly: true, secure: false, sameSite: "Lax"}],
		origins: [{origin: "'"$site"'", localStorage: [{name: "token", value: "t0ken"}]}]}]'
}

works_widgets() {
	gives widgets '.shot.eval == [["deep true", "l true", "s true", "far true", "enter x"], "#chosen", "a\nb", "é 😀", "2020-02-03"]'
	gives onward '.shot | .title == "Landing" and (.redirects | length == 2)'
}

# Its two ends are the same under any escaping. The digits are those of "ann:" and its start, in base64.
keeps_the_secret() {
	holds requests.jsonl 'map(select(.path == "/leak").body) | length == 5 and any(startswith("YW5uOlpxNyAi"))'
	for file in results.jsonl messages.txt out/login.har out/leaks.har; do
		for part in Zq7 Xv9 lpxNyAi; do
			lacks $file $part
		done
	done
	has out/login.har 'user=ann&pass=[secret]&trusted=yes'
	gives leaks '.shot.url | endswith("/any?pass=[secret]")'
}

keeps_to_its_origin() {
	gives stranger '.error | .code == "denied" and (.message | startswith("step 1 (fill #inner): its field belongs to http://'"$foreign"'"))'
	gives led '.error | .code == "denied" and (.message | startswith("step 2 "))'
	gives named '.shot.eval == 21'
}

names_the_step() {
	gives stuck '.error | [.stage, .code, .message] == ["steps", "timeout", "step 2 (click #go): it is disabled, and the time ran out"]
		and .evidence.files.jpeg'
	gives turned_away '.error.message == "step 1 (wait #account): nothing matches, and the time ran out (the page has status 403)"'
	gives expired '.error | .code == "elsewhere" and (.message | contains("/login/?next=/account"))'
}

follows_popups() {
	gives popup '.shot | .title == "Club" and .eval == "back" and .warnings == null'
	has out/popup.txt 'Welcome, ann'
	gives popup_secret '.error | .code == "denied" and (.message | contains("belongs to http://'"$foreign"'"))'
	gives new_tab '.shot | .title == "Club" and (.warnings[0] | contains("another tab, at '"$site"'/landing.html"))'
}

check_steps() {
	check "a form that wants real input is logged in to, and the state is saved" logs_in
	check "steps reach shadow roots, frames, menus and later pages" works_widgets
	check "steps follow a pop-up or a new tab, and come back" follows_popups
	check "a secret is in no result, message or HAR, however the page encodes it" keeps_the_secret
	check "a secret is typed only into its own origin" keeps_to_its_origin
	check "a failure names its step; --expect-url sees an expired session" names_the_step
}
