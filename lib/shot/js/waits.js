/* What load_prepare() does in the page. */
fcvm.waits = (() => {
    const {all, find, draw, within, roots, shownFrames} = fcvm.dom;

    /* No event says that a selector has come true, so each frame is asked. */
    async function selector(css) {
        while (!find(css)) await draw(1);
    }

    const ended = element => new Promise(done => {
        element.addEventListener('load', done);
        element.addEventListener('error', done);
    });

    async function eagerly(elements, wait) {
        for (const element of elements) element.loading = 'eager';
        const result = await wait;
        for (const element of elements) element.loading = 'lazy';
        return result;
    }

    /* Whether they loaded in time. One that is a download, or has no content, never says so. */
    function lazyFrames(ms) {
        const waiting = all('iframe[loading=lazy i][src]')
                            .filter(
                                frame => frame.contentDocument?.URL === 'about:blank' &&
                                    /^http/.test(frame.src) && frame.checkVisibility());
        return eagerly(waiting, within(ms, Promise.all(waiting.map(ended))));
    }

    const images = {
        frames: () => shownFrames(),
        run({every}) {
            const lazy = all('img[loading=lazy i]');
            const awaited = (every ? all('img') : lazy).filter(image => !image.complete);
            return eagerly(lazy, Promise.all(awaited.map(ended)).then(() => true));
        }
    };

    /* A constructed sheet comes after the page's own, and no content security policy refuses it. */
    const style = {
        frames: () => shownFrames(),
        run(css) {
            const sheet = new CSSStyleSheet();
            sheet.replaceSync(css);
            for (const root of roots()) root.adoptedStyleSheets.push(sheet);
        }
    };

    /*
     * Chromium draws nothing until its parser has met <body>, so a page that was stopped in its
     * head would never give a picture. A body parsed into an element outside the page counts too,
     * and what still holds the drawing up lets go when it is taken out and put back.
     */
    function beginDrawing() {
        const trust = text =>
            trustedTypes.createPolicy('fcvm', {createHTML: String}).createHTML(text);

        for (const held of document.querySelectorAll('head script[src], link[rel~=expect i]'))
            held.replaceWith(held);
        for (const way of [String, trust]) {
            try {
                document.createElement('html').innerHTML = way('<body>');
                break;
            } catch {
            }
        }
    }

    return {selector, lazyFrames, images, style, beginDrawing};
})();
