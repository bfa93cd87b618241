// The live view. All that arrives is the guest's word: text is only ever shown as text, and a frame
// is only ever drawn as a JPEG of bounded size. view.c lists the commands that may be sent.
'use strict';
(() => {
    const TABS_MAX = 100, TEXT_MAX = 2000, SIDE = 1920, FRAME_MS = 60;

    // The browser has no event for a new title.
    const LIST_MS = 1000;

    /**
     * @typedef {{method: string, params: Record<string, any>}} Input
     * @typedef {{id: string, button: HTMLButtonElement, url: string, rank: number,
     *     session?: Promise<string>, sessionId?: string, inputs: Input[]}} Tab
     */

    const element = (/** @type {string} */ id) =>
        /** @type {HTMLElement} */ (document.getElementById(id));
    const canvas = /** @type {HTMLCanvasElement} */ (element('picture'));
    const control = /** @type {HTMLButtonElement} */ (element('control'));
    const keys = /** @type {HTMLTextAreaElement} */ (element('keys'));
    const socket = new WebSocket(location.origin.replace('http', 'ws') + location.pathname);

    /** @type {Map<number, {session?: string, resolve: (result?: any) => void}>} */
    const unanswered = new Map();
    /** @type {Map<string, Tab>} */
    const tabs = new Map();
    /** @type {Tab | undefined} */
    let shown;
    /** @type {{width: number, height: number} | undefined} What the picture spans, in the page. */
    let span;
    /** @type {{tab: Tab, params: any} | undefined} */
    let nextFrame;
    let lastId = 0, lastRank = 0, isChosen = false, isActing = false, isDrawing = false;
    let farewell = '', trouble = '';

    const text = (/** @type {unknown} */ value) =>
        typeof value == 'string' ? value.slice(0, TEXT_MAX) : '';
    const pause = (/** @type {number} */ ms) => new Promise((done) => setTimeout(done, ms));

    /**
     * Its result is undefined if the command fails.
     * @param {string} method @param {object} [params] @param {string} [session]
     * @returns {Promise<any>}
     */
    function call(method, params, session) {
        socket.send(JSON.stringify({id: ++lastId, method, params, sessionId: session}));
        return new Promise((resolve) => unanswered.set(lastId, {session, resolve}));
    }

    /** @param {Tab} tab @param {string} method @param {object} [params] */
    async function callTab(tab, method, params) {
        tab.session ??= call('Target.attachToTarget', {targetId: tab.id, flatten: true})
                            .then((result) => tab.sessionId = text(result?.sessionId).slice(0, 64));
        const session = await tab.session;
        return session ? call(method, params, session) : undefined;
    }

    function render() {
        const usual = !shown ? 'There is no tab' : !span ? 'Waiting for a picture' : 'Looking only';
        element('status').textContent = farewell || trouble ||
            (isActing ? 'Your mouse and keys go to the page (Shift+Esc hands back)' : usual);
        element('address').textContent = shown?.url ?? '';
        control.textContent = isActing ? 'Hand back' : 'Take over';
        control.disabled = !isActing && (!span || !!farewell);
        keys.disabled = !isActing;
        document.body.className = farewell ? 'ended' : isActing ? 'acting' : '';
        for (const tab of tabs.values())
            tab.button.setAttribute('aria-current', String(tab == shown));
    }

    function act(/** @type {boolean} */ wanted) {
        isActing = wanted;
        render();
        (wanted ? keys : control).focus();
    }

    // A tab that is left stays attached, since a page can notice that a session ends.
    function show(/** @type {Tab | undefined} */ tab) {
        if (tab == shown) return;
        if (shown && tabs.has(shown.id)) callTab(shown, 'Page.stopScreencast');
        shown = tab;
        span = undefined;
        trouble = '';
        canvas.width = canvas.height = 0;
        if (tab) {
            callTab(tab, 'Page.startScreencast', {
                format: 'jpeg',
                maxWidth: SIDE,
                maxHeight: SIDE,
                maxFramesInFlight: 1,
                sendLastFrame: true
            });
        }
    }

    function addTab(/** @type {string} */ id) {
        /** @type {Tab} */
        const tab = {id, button: document.createElement('button'), url: '', rank: 0, inputs: []};
        tab.button.onclick = () => {
            isChosen = true;
            show(tab);
            render();
            keys.focus();
        };
        element('tabs').append(tab.button);
        tabs.set(id, tab);
        return tab;
    }

    // Until the operator chooses a tab or takes over, the view follows the newest that shows a
    // page.
    function listTabs(/** @type {any[]} */ targets) {
        const pages = targets.filter((each) => each?.type == 'page').slice(0, TABS_MAX);
        for (const tab of tabs.values()) {
            if (pages.some((page) => text(page.targetId) == tab.id)) continue;
            tab.button.remove();
            tabs.delete(tab.id);
        }
        for (const page of pages) {
            const tab = tabs.get(text(page.targetId)) ?? addTab(text(page.targetId));
            tab.url = text(page.url);
            tab.button.textContent = tab.button.title = text(page.title) || tab.url || 'Untitled';
            if (!tab.rank && tab.url && tab.url != 'about:blank') tab.rank = ++lastRank;
        }
        // What is being typed must never go on into a tab that the operator did not choose.
        if (shown && tabs.get(shown.id) != shown) isChosen = isActing = false;
        if (!isChosen && !isActing) show([...tabs.values()].sort((a, b) => a.rank - b.rank).at(-1));
        render();
    }

    // A few kilobytes can claim to be billions of pixels, so the size is read before the decoding.
    function isModestJpeg(/** @type {Uint8Array} */ bytes) {
        const word = (/** @type {number} */ at) => bytes[at] << 8 | bytes[at + 1];
        let at = 2;
        while (word(at) >= 0xffe0 && word(at) <= 0xffef || word(at) == 0xffdb || word(at) == 0xffc4)
            at += 2 + Math.max(word(at + 2), 2);
        return word(0) == 0xffd8 && word(at) == 0xffc0 && word(at + 5) <= 2 * SIDE &&
            word(at + 7) <= 2 * SIDE;
    }

    /** @param {Tab} tab @param {any} frame */
    async function draw(tab, {data, metadata}) {
        const binary = atob(data), bytes = new Uint8Array(binary.length);
        for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
        if (!isModestJpeg(bytes)) throw new Error('not a frame');
        const bitmap = await createImageBitmap(new Blob([bytes], {type: 'image/jpeg'}));
        if (tab == shown) {
            // While a tall picture is taken, a frame can come with the height of another.
            const width = metadata.deviceWidth / (Number(metadata.pageScaleFactor) || 1);
            span = {width, height: width * bitmap.height / bitmap.width};
            canvas.width = bitmap.width;
            canvas.height = bitmap.height;
            canvas.getContext('2d')?.drawImage(bitmap, 0, 0);
        }
        bitmap.close();
    }

    // The next frame is asked for only once this one is on the screen, so a hidden view costs none.
    async function drawFrames() {
        for (isDrawing = true; nextFrame;) {
            const {tab, params} = nextFrame;
            nextFrame = undefined;
            trouble = await draw(tab, params).then(() => '', () => 'The last frame was unusable');
            render();
            await Promise.all([new Promise(requestAnimationFrame), pause(FRAME_MS)]);
            await callTab(tab, 'Page.screencastFrameAck', {sessionId: params.sessionId | 0});
        }
        isDrawing = false;
    }

    function hear(/** @type {any} */ {id, result, method, params, sessionId}) {
        for (const [each, command] of unanswered) {
            const isOrphan = method == 'Target.detachedFromTarget' && command.session &&
                command.session == params?.sessionId;
            if (each === id || isOrphan) {
                unanswered.delete(each);
                command.resolve(result);
            }
        }
        if (method != 'Page.screencastFrame' || !params || !shown || sessionId != shown.sessionId)
            return;
        nextFrame = {tab: shown, params};
        if (!isDrawing) drawFrames();
    }

    // A click takes a slower way through the browser than a key, which must not overtake it.
    /** @param {string} method @param {Record<string, any>} params */
    async function send(method, params) {
        if (!isActing || !shown || !span) return;
        const tab = shown, waiting = tab.inputs.length > 1 ? tab.inputs.at(-1)?.params : undefined;
        if (waiting && waiting.type == params.type && /Moved|Wheel/.test(params.type)) {
            if (params.type == 'mouseWheel') {
                params.deltaX += waiting.deltaX;
                params.deltaY += waiting.deltaY;
            }
            tab.inputs.pop();
        }
        if (tab.inputs.push({method, params}) > 1) return;
        for (; tab.inputs.length; tab.inputs.shift()) {
            const done = callTab(tab, tab.inputs[0].method, tab.inputs[0].params);
            if (tab.inputs[0].method == 'Input.dispatchMouseEvent') await done;
        }
    }

    // The guest is Linux, where Control does what Command does on a Mac.
    const modifiersOf = (/** @type {MouseEvent | KeyboardEvent} */ event) =>
        (event.altKey ? 1 : 0) | (event.ctrlKey || event.metaKey ? 2 : 0) |
        (event.shiftKey ? 8 : 0);

    /** @param {string} type @param {MouseEvent} event @param {object} [more] */
    function sendMouse(type, event, more) {
        const box = canvas.getBoundingClientRect();
        const isClick = type == 'mousePressed' || type == 'mouseReleased';
        const held = event.buttons & 1 ? 'left' : 'none';
        send('Input.dispatchMouseEvent', {
            type,
            x: (event.clientX - box.left) / box.width * (span?.width ?? 0),
            y: (event.clientY - box.top) / box.height * (span?.height ?? 0),
            button: isClick ? ['left', 'middle', 'right'][event.button] : held,
            buttons: event.buttons,
            clickCount: isClick ? event.detail : 0,
            modifiers: modifiersOf(event),
            ...more
        });
    }

    // What is pasted or composed is left to land in the hidden field, and is sent from there.
    function sendKey(/** @type {KeyboardEvent} */ event) {
        const isDown = event.type == 'keydown', isCharacter = [...event.key].length == 1;
        const modifiers =
            modifiersOf(event) & (isCharacter && event.getModifierState('AltGraph') ? 8 : 15);
        const pastes =
            modifiers & 2 ? /^v$/i.test(event.key) : modifiers & 8 && event.key == 'Insert';
        if (pastes || event.isComposing || event.keyCode == 229 || event.key == 'Dead') return;
        event.preventDefault();
        if (event.key == 'Escape' && event.shiftKey) return act(false);
        const typed = event.key == 'Enter' ? '\r' : isCharacter ? event.key : '';
        const types = isDown && typed && !(modifiers & 2);
        send('Input.dispatchKeyEvent', {
            type: types ? 'keyDown' :
                isDown  ? 'rawKeyDown' :
                          'keyUp',
            text: types ? typed : undefined,
            key: event.key,
            code: event.code,
            windowsVirtualKeyCode: event.keyCode,
            autoRepeat: event.repeat,
            modifiers: types ? modifiers & 8 : modifiers
        });
    }

    function sendField(/** @type {Event} */ event) {
        if ((event instanceof InputEvent && event.isComposing) || !keys.value) return;
        send('Input.insertText', {text: keys.value});
        keys.value = '';
    }

    control.onclick = () => act(!isActing);
    keys.onkeydown = keys.onkeyup = sendKey;
    keys.addEventListener('input', sendField);
    keys.addEventListener('compositionend', sendField);

    // With the pointer captured, a drag that ends outside the picture still ends in the page.
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onmousemove = (event) => sendMouse('mouseMoved', event);
    canvas.onmouseup = (event) => sendMouse('mouseReleased', event);
    canvas.onmousedown = (event) => {
        event.preventDefault();
        keys.focus();
        sendMouse('mousePressed', event);
    };
    canvas.oncontextmenu = () => !isActing;
    canvas.onwheel = (event) => {
        const unit = [1, 40, 800][event.deltaMode];
        if (isActing) event.preventDefault();
        sendMouse('mouseWheel', event, {deltaX: event.deltaX * unit, deltaY: event.deltaY * unit});
    };

    socket.onmessage = ({data}) => hear(JSON.parse(data));
    socket.onopen = async () => {
        for (; !farewell; await pause(LIST_MS)) {
            const targets = (await call('Target.getTargets'))?.targetInfos;
            listTabs(Array.isArray(targets) ? targets : []);
        }
    };

    // It does not connect again, since another program may have the port by then.
    socket.onclose = ({reason}) => {
        farewell = `The view has ended (${reason || 'the connection was lost'})`;
        act(false);
    };
})();
