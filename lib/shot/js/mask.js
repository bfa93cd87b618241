/*
 * --mask. It is a style and not a box laid over the page, so it stays on an element that moves, or
 * that a script replaces every second.
 */
fcvm.mask = (() => {
    const {all, roots, draw, shownFrames} = fcvm.dom;

    /*
     * The filter turns any colour into the one that image/compare.c knows, even in a picture, a
     * canvas or a frame. Digits get one width, so that a clock does not push its neighbours about.
     * What is important in a layer overrides what is important outside one.
     */
    const RULES = `@layer { masked {
        background: #000 !important;
        filter: contrast(0) sepia(1) hue-rotate(260deg) saturate(100) contrast(0.64) !important;
        visibility: inherit !important;
        box-shadow: none !important;
        &, & * {
            -webkit-text-fill-color: transparent !important;
            fill: transparent !important;
            text-shadow: none !important;
            font-variant-numeric: tabular-nums !important;
            font-kerning: none !important;
            transition: none !important;
        }
        & *, &::before, &::after { opacity: 0 !important }
    } }`;

    /** @type {CSSStyleSheet[]} */
    let sheets = [];

    /** @type {(selector: string) => CSSStyleSheet} */
    function sheetFor(selector) {
        const sheet = new CSSStyleSheet();

        sheet.replaceSync(RULES);
        const layer = /** @type {CSSLayerBlockRule} */ (sheet.cssRules[0]);
        /** @type {CSSStyleRule} */ (layer.cssRules[0]).selectorText = selector;
        return sheet;
    }

    /* Paints over what these selectors match, and takes off the masks that were there before. */
    const paint = {
        frames: () => shownFrames(),
        /** @type {(selectors: string[]) => Promise<void>} */
        async run(selectors) {
            const matches = selectors.flatMap(selector => all(selector)), old = sheets;

            sheets = selectors.map(sheetFor);
            for (const root of /** @type {(Document|ShadowRoot)[]} */ (roots()))
                root.adoptedStyleSheets =
                    [...root.adoptedStyleSheets.filter(sheet => !old.includes(sheet)), ...sheets];
            /* A frame in a process of its own is drawn apart from its page. */
            if (window !== top && matches.length) await draw(2);
        }
    };

    return {paint};
})();
