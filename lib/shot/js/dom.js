/*
 * What the other scripts share. They run in an isolated world of each frame, where the page cannot
 * have changed the built-ins, and see the page as it is drawn: through open shadow roots and slots.
 */
globalThis.fcvm = {};

fcvm.dom = (() => {
    /* `node`, and every open shadow root in or below it. */
    function roots(node = document) {
        const found = node.shadowRoot ? [node, node.shadowRoot] : [node];
        for (const root of found) {
            const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
            for (let element; (element = walker.nextNode());)
                if (element.shadowRoot) found.push(element.shadowRoot);
        }
        return found;
    }

    const all = (selector, node) =>
        roots(node).flatMap(root => [...root.querySelectorAll(selector)]);
    const find = selector => document.querySelector(selector) ?? all(selector)[0] ?? null;
    const parent = node => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;

    function children(node) {
        const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
        if (assigned.length) return assigned;
        /* Spreading childNodes takes several times as long. */
        for (let child = (node.shadowRoot ?? node).firstChild; child; child = child.nextSibling)
            assigned.push(child);
        return assigned;
    }

    function ancestors(node) {
        const found = [];
        while ((node = parent(node))) found.push(node);
        return found;
    }

    /* Frames of a pixel or less are there to track, and not to be seen. */
    const shownFrames =
        node => [...(node?.matches('iframe') ? [node] : []), ...all('iframe, frame, object', node)]
                    .filter(
                        frame => frame.contentWindow && frame.offsetWidth > 1 &&
                            frame.offsetHeight > 1 &&
                            frame.checkVisibility({visibilityProperty: true}));

    function inViewport(element) {
        const box = element.getBoundingClientRect();
        return box.bottom > 0 && box.top < innerHeight && box.right > 0 && box.left < innerWidth;
    }

    /* setTimeout() does nothing in a document that may not run scripts. */
    const pause = delay => scheduler.postTask(() => {}, {delay});

    /* Whether `promise` was kept within that time. */
    const within = (ms, promise) =>
        Promise.race([promise.then(() => true), pause(ms).then(() => false)]);

    /* Chromium does not draw a frame of another origin while that is out of sight. */
    async function draw(count) {
        while (count--) {
            const drawn = new Promise(requestAnimationFrame);
            await (window === top ? drawn : within(50, drawn));
        }
    }

    /* Styles that override the page's until restore(), and start none of its transitions. */
    class Restyling {
        #old = new Map();

        get changed() {
            return this.#old.size > 0;
        }

        set(element, styles) {
            const {style} = element;
            if (!style?.setProperty) return;
            if (!this.#old.has(element))
                this.#old.set(element, [element.hasAttribute('style'), style.cssText]);
            for (const [name, value] of Object.entries({transition: 'none', ...styles}))
                style.setProperty(name, value, 'important');
        }

        restore() {
            for (const [element, [, text]] of this.#old)
                element.style.cssText = text + ';transition: none !important';
            document.documentElement?.getBoundingClientRect();
            for (const [element, [had, text]] of this.#old) {
                element.style.cssText = text;
                if (!had && element.hasAttribute('style')) element.removeAttribute('style');
            }
            this.#old.clear();
        }

        /* What content-visibility: auto skips is neither drawn nor part of innerText. */
        reveal() {
            const skipping =
                all('*').filter(element => getComputedStyle(element).contentVisibility === 'auto');
            for (const element of skipping)
                this.set(element, {'content-visibility': 'visible', contain: 'content'});
        }
    }

    /*
     * One frame's part in frames_visit(). A task is {frames(options), run(options, inner, id)},
     * where `inner` maps each of those frames to the task's result in it, or to null.
     */
    async function visit(task, {options, results, id}) {
        if (!results) {
            fcvm.frames = task.frames(options);
            if (fcvm.frames.length) return {frames: fcvm.frames.length};
        }
        const inner = new Map(fcvm.frames.map((frame, i) => [frame, results[i] ?? null]));
        return {value: await task.run(options, inner, id) ?? null};
    }

    const call = (callee, argument) => callee.run ? visit(callee, argument) : callee(argument);

    return {
        roots,
        all,
        find,
        children,
        ancestors,
        shownFrames,
        inViewport,
        pause,
        within,
        draw,
        Restyling,
        call
    };
})();
