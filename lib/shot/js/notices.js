/*
 * --hide-notices. It finds the overlays that consent.js takes for notices, and undoes what they did
 * to the page. Only styles change: nothing is clicked or closed, so nothing is agreed to.
 */
fcvm.notices = (() => {
    const {all, roots, ancestors, children, shownFrames, inViewport, draw} = fcvm.dom;
    const {read, isNamed, isNotice} = fcvm.consent;
    const DIALOGS = 'dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]';
    const PICTURES = 'img, svg, canvas, video, iframe, object, embed, input';
    const restyling = new fcvm.dom.Restyling();

    /** @type {Set<Element>} */
    const hidden = new Set(), askingFrames = new Set();
    let isDue = false;

    /** @type {(element: Element) => boolean} */
    const isSeen = element =>
        element.checkVisibility({visibilityProperty: true, opacityProperty: true});

    /** @type {(element: Element) => number} */
    function shareOfWindow(element) {
        const {top, bottom, left, right} = element.getBoundingClientRect();
        return Math.max(Math.min(bottom, innerHeight) - Math.max(top, 0), 0) *
            Math.max(Math.min(right, innerWidth) - Math.max(left, 0), 0) / innerWidth / innerHeight;
    }

    /** @type {(element: Element) => boolean} */
    const showsSomething = element =>
        (element.matches(PICTURES) ||
         children(element).some(
             (/** @type {Node} */ node) => node instanceof Text && node.data.trim())) &&
        element.checkVisibility({visibilityProperty: true});

    /** @type {(element: Element, box: Element) => boolean} */
    const isIn = (element, box) => element === box || ancestors(element).includes(box);

    /**
     * A bar that pushes the page down counts too, but not an example in an article.
     * @type {(element: Element) => boolean}
     */
    function isOverlay(element) {
        const {position} = getComputedStyle(element);

        if (position === 'fixed') return true;
        const floats = position === 'absolute', isDialog = floats && element.matches(DIALOGS);
        return (position === 'sticky' || isDialog || isNamed(element)) &&
            !element.closest('main, article, [role=main]') &&
            (floats || position === 'sticky' ||
             (element.getBoundingClientRect().top + scrollY < 20 && shareOfWindow(element) < 0.5));
    }

    /**
     * It is the page's content if it fills most of the window and covers nothing, or if the page
     * has nothing else.
     * @type {(box: Element, elements: Element[]) => boolean}
     */
    function isThePage(box, elements) {
        const own = box.getBoundingClientRect(), isLarge = shareOfWindow(box) > 0.75;

        return !elements.some(element => {
            if (!showsSomething(element) || isIn(element, box)) return false;
            const {top, bottom, left, right} = element.getBoundingClientRect();
            return !isLarge ||
                (bottom > own.top + 1 && top < own.bottom && right > own.left + 1 &&
                 left < own.right);
        });
    }

    /**
     * The overlay, and the named boxes around it that hold nothing else; they may draw its
     * backdrop.
     * @type {(overlay: Element) => Element[]}
     */
    function withWrappers(overlay) {
        const boxes = [overlay];

        for (const box of ancestors(overlay)) {
            if (box === document.body || box === document.documentElement) break;
            if (!isNamed(box)) continue;
            if ([box, ...all('*', box)].some(each => showsSomething(each) && !isIn(each, overlay)))
                break;
            boxes.push(box);
        }
        return boxes;
    }

    /** @type {(element: Element) => void} */
    function hideOne(element) {
        if (getComputedStyle(element).display !== 'none') restyling.set(element, {display: 'none'});
    }

    /** @type {(overlay: Element, elements: Element[]) => void} */
    function judge(overlay, elements) {
        const reading = read(overlay), boxes = withWrappers(overlay);
        const framesOne =
            reading.length < 40 && [...askingFrames].some(each => isIn(each, overlay));

        if ((!reading.length && !shareOfWindow(overlay)) ||
            !(framesOne || isNotice(reading, boxes)) || isThePage(overlay, elements))
            return;
        for (const box of boxes) {
            hidden.add(box);
            hideOne(box);
        }
    }

    /** @type {(style: CSSStyleDeclaration) => boolean} */
    const veils = style => style.position === 'fixed' && style.backgroundImage === 'none' &&
        !(Number(style.zIndex) < 0) &&
        (style.backdropFilter !== 'none' || Number(style.opacity) < 1 ||
         /[,/] 0\.\d+\)$/.test(style.backgroundColor));

    /** @type {(element: Element) => boolean} */
    const isBackdrop = element => veils(getComputedStyle(element)) &&
        shareOfWindow(element) > 0.9 &&
        (Number(getComputedStyle(element).zIndex) >= 10 ||
         [element.nextElementSibling, element.previousElementSibling].some(
             sibling => sibling && hidden.has(sibling))) &&
        ![element, ...all('*', element)].some(showsSomething);

    /* The veil may also be a pseudo-element of the page's, which only a rule can reach. */
    function dropPseudoBackdrops() {
        for (const box of [document.documentElement, document.body]) {
            for (const pseudo of ['::before', '::after']) {
                const style = getComputedStyle(box, pseudo), sheet = new CSSStyleSheet();
                if (style.content === 'none' || !veils(style) || !(Number(style.zIndex) >= 10))
                    continue;
                sheet.replaceSync(
                    `@layer { ${box.localName}${pseudo} { content: none !important } }`);
                document.adoptedStyleSheets.push(sheet);
            }
        }
    }

    /**
     * An application that fits its window hides nothing by its overflow, and is left alone.
     * @type {(box: Element) => void}
     */
    function unlock(box) {
        const {position, overflowX, overflowY, filter} = getComputedStyle(box);
        const isRoot = box === document.documentElement;

        if (filter.includes('blur')) restyling.set(box, {filter: 'none'});
        if (Math.max(box.scrollHeight, isRoot ? document.body.scrollHeight : 0) <= innerHeight + 1)
            return;
        if (position === 'fixed' && (isRoot || box === document.body))
            restyling.set(box, {position: 'static'});
        if (!/hidden|clip/.test(overflowY)) return;
        if (isRoot)
            restyling.set(box, {'overflow-y': 'auto'});
        else if (
            box === document.body || (shareOfWindow(box) > 0.9 && box.clientHeight <= innerHeight))
            restyling.set(box, {overflow: overflowX === 'visible' ? 'visible' : 'clip visible'});
    }

    /**
     * A dialog of the page's own keeps its backdrop and its lock.
     * @type {(overlays: Element[]) => void}
     */
    function freePage(overlays) {
        const backdrops = overlays.filter(isBackdrop);
        const level =
            Math.min(...backdrops.map(each => Number(getComputedStyle(each).zIndex) || 0));
        const isDialog = (/** @type {Element} */ each) => isSeen(each) && inViewport(each) &&
            (each.matches(DIALOGS) ||
             (Number(getComputedStyle(each).zIndex) > level && shareOfWindow(each) > 0.05 &&
              each.getBoundingClientRect().top > 0 && read(each).length > 0));

        if ([...overlays, ...all(DIALOGS)].some(isDialog)) return;
        backdrops.forEach(hideOne);
        dropPseudoBackdrops();
        [...document.querySelectorAll('html, body, body > *')].reverse().forEach(unlock);
    }

    function sweep() {
        isDue = false;
        if (!document.body) return;
        hidden.forEach(hideOne);
        /** @type {Element[]} */
        const elements = all('*', document.body);
        const overlays = elements.filter(each => each.checkVisibility() && isOverlay(each));
        for (const overlay of overlays)
            if (overlay.checkVisibility()) judge(overlay, elements);
        if (hidden.size) freePage(overlays.filter(each => each.checkVisibility()));
        changes.takeRecords();
    }

    function sweepBeforeDrawing() {
        if (!isDue) requestAnimationFrame(sweep);
        isDue = true;
    }

    const changes = new MutationObserver(sweepBeforeDrawing);

    function watch() {
        for (const root of roots()) {
            changes.observe(root, {
                subtree: true,
                childList: true,
                attributeFilter: ['class', 'style', 'open', 'hidden']
            });
            for (const type of ['animationend', 'transitionend'])
                root.addEventListener(type, sweepBeforeDrawing, true);
        }
    }

    /* A frame says whether it is a notice and nothing else, and then its page judges it. */
    const hide = {
        frames: () => shownFrames(),
        /** @type {(keepsWatch: boolean, inner: Map<Element, boolean|null>) => Promise<boolean>} */
        async run(keepsWatch, inner) {
            for (const [frame, asks] of inner)
                if (asks) askingFrames.add(frame);
            const isWhole = window !== top && !!document.body && isNotice(read(document.body), []);
            sweep();
            if (keepsWatch) watch();
            if (window !== top && hidden.size) await draw(2);
            return isWhole;
        }
    };

    return {hide};
})();
