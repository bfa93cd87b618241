/*
 * The page's side of pdf.c. Paper cannot scroll, and Chromium repeats on every sheet what is fixed
 * to the screen. Only while it prints is the page laid out for the paper, and by then the sheets
 * have been counted. So the page is mended during one printing, and is then printed again.
 */
fcvm.print = (() => {
    const {all, ancestors, children, shownFrames, inViewport, draw, Restyling} = fcvm.dom;
    const {axes, hidden, pageExtra, isMain, mainOf, dropStrays} = fcvm.scrollers;
    const WIDE =
        'pre, table, [role=grid], [role=treegrid], [role=table], math[display=block], .katex-display, mjx-container[display]';
    const ZOOM_READABLE = 0.6, ZOOM_MIN = 0.25;
    const IN_FLOW = {position: 'relative', inset: 'auto', transform: 'none', 'max-width': '100%'};

    const restyling = new Restyling(), sheet = new CSSStyleSheet();
    /** @type {Set<Element>} */
    const released = new Set(), placed = new Set(), spread = new Set();
    /** @type {HTMLElement[]} */
    let bars = [];
    let listening = new AbortController(), isHeard = false, isChanged = false, isCut = false;

    /** @type {(element: Element, styles: Record<string, string>) => void} */
    function change(element, styles) {
        restyling.set(element, styles);
        isChanged = true;
    }

    /** @type {(element: Element) => boolean} */
    const floats = element => /absolute|fixed/.test(getComputedStyle(element).position);

    /** @type {(element: Element) => boolean} */
    const overflows = element =>
        element.clientHeight > 0 && element.scrollHeight > element.clientHeight + 1;

    /** @type {(element: Element) => boolean} */
    const isSeen = element =>
        element.checkVisibility({visibilityProperty: true, opacityProperty: true});

    /**
     * Lets a box take the height of its content. Panels that were placed beside it by their
     * coordinates would now lie over it, so they go into the flow too.
     * @type {(box: Element, inner?: Element) => void}
     */
    function release(box, inner) {
        const style = getComputedStyle(box), around = getComputedStyle(ancestors(box)[0] ?? box);
        const isPlaced = floats(box), isEmpty = !box.clientHeight;
        /** @type {HTMLElement[]} */
        const beside = children(box).filter(
            (/** @type {Node} */ node) => inner && released.has(inner) &&
                node instanceof HTMLElement && node !== inner &&
                getComputedStyle(node).position === 'absolute' && node.offsetHeight &&
                node.textContent.trim() && isSeen(node));
        const height = box.scrollHeight;

        if (isPlaced) released.add(box);
        change(box, {
            overflow: 'visible',
            height: 'auto',
            'max-height': 'none',
            'min-width': '0',
            contain: 'none',
            ...isPlaced && {...IN_FLOW, width: 'auto'},
            ...around.flexDirection === 'column' && {flex: 'none'},
            ...style.containerType === 'size' &&
                {
                    'container-type': 'inline-size'
                }
        });
        for (const panel of beside)
            change(
                panel, {...IN_FLOW, 'box-sizing': 'border-box', height: `${panel.offsetHeight}px`});
        if (overflows(box) && /grid/.test(style.display))
            change(box, {'grid-template-rows': 'none'});
        /* What it holds is placed by coordinates, and gives it no height. */
        if (!inner && !isEmpty && (overflows(box) || !box.clientHeight))
            change(box, {'min-height': `${height}px`});
    }

    /** @type {(box: Element) => void} */
    function releaseWithAncestors(box) {
        [box, ...ancestors(box)].forEach((each, i, chain) => release(each, chain[i - 1]));
    }

    /** Smaller scroll boxes, but for menus and what lies over the page. */
    function releaseBoxes() {
        for (const box of all('*').filter((/** @type {Element} */ each) => hidden(each, axes[0]))) {
            /** @type {Element[]} */
            const chain = [box, ...ancestors(box)];
            if (box.closest('nav, aside, [role=navigation], select') || chain.some(floats) ||
                !isSeen(box))
                continue;
            if (box instanceof HTMLTextAreaElement)
                change(box, {'min-height': `${box.scrollHeight + 4}px`, 'max-height': 'none'});
            else
                change(box, {
                    height: 'auto',
                    'max-height': 'none',
                    'min-height': `${box.scrollHeight}px`,
                    'overflow-y': 'hidden'
                });
            chain.slice(1).forEach(
                (each, i) => each !== document.documentElement && overflows(each) &&
                    release(each, chain[i]));
        }
    }

    /**
     * Whether it is fixed over the page and can hide some of it. What has no ground of its own and
     * nothing to click may be a letterhead or a watermark, which is meant for every sheet.
     * @type {(element: Element) => boolean}
     */
    function isBar(element) {
        if (getComputedStyle(element).position !== 'fixed' || !isSeen(element) ||
            !inViewport(element))
            return false;
        const {left, top, width, height} = element.getBoundingClientRect();
        const stack = document.elementsFromPoint(left + width / 2, top + height / 2);
        const above = stack.slice(0, Math.max(stack.indexOf(element), 0));
        const isBackground = parseInt(getComputedStyle(element).zIndex) < 0 ||
            (!element.textContent.trim() &&
             (!stack.includes(element) ||
              above.some(
                  each => ![each, ...ancestors(each)].some(
                      one => getComputedStyle(one).position === 'fixed'))));
        return !isBackground &&
            [element, ...all('*', element)].some(
                each => each.matches('a[href], button, iframe') ||
                    getComputedStyle(each).backgroundColor !== 'rgba(0, 0, 0, 0)');
    }

    /** A bar stays where a visitor first sees it, unless it hides something there. */
    function placeBars() {
        const fixed = bars.filter(
            bar => isSeen(bar) &&
                (placed.has(bar) ? floats(bar) : getComputedStyle(bar).position === 'fixed'));
        if (!fixed.length) return;
        for (const bar of fixed.filter(each => !placed.has(each))) {
            change(bar, {position: 'absolute'});
            placed.add(bar);
        }
        const range = new Range();
        /** @type {DOMRect[]} */
        const lines =
            all('body, body *')
                .filter(
                    (/** @type {Element} */ each) =>
                        !fixed.some(bar => bar.contains(each)) && isSeen(each))
                .flatMap(
                    (/** @type {Element} */ each) => each.matches('img, canvas, svg, input') ?
                        [each.getBoundingClientRect()] :
                        [...each.childNodes]
                            .filter(node => node instanceof Text && node.data.trim())
                            .flatMap(
                                node => (range.selectNode(node), [...range.getClientRects()])));
        const hiding = fixed.filter(bar => {
            const {top, bottom, left, right} = bar.getBoundingClientRect();
            return lines.some(
                line => line.top < bottom - 2 && line.bottom > top + 2 && line.left < right - 2 &&
                    line.right > left + 2);
        });
        bars = bars.filter(bar => !hiding.includes(bar));
        for (const bar of hiding)
            change(
                bar,
                bar.textContent.trim() || bar.querySelector('iframe, img') ?
                    {...IN_FLOW, height: 'auto', 'z-index': 'auto'} :
                    {display: 'none'});
    }

    /**
     * The part of its width that the paper and the boxes around it let through.
     * @type {(element: Element) => number}
     */
    function fit(element) {
        const own = element.getBoundingClientRect();
        const width = Math.max(own.width, element.scrollWidth * element.currentCSSZoom);
        const left = getComputedStyle(element).direction === 'rtl' ? own.right - width : own.left;
        let from = left, to = left + width;

        for (const box of [element, ...ancestors(element)]) {
            if (box !== document.documentElement &&
                (box === document.body || getComputedStyle(box).overflowX === 'visible'))
                continue;
            const edges = box.getBoundingClientRect(), style = getComputedStyle(box);
            const scrolled = box === element ? 0 : box.scrollLeft,
                  isRoot = box === document.documentElement;
            from = Math.max(from, (isRoot ? Math.min(edges.left, 0) : edges.left) - scrolled);
            to = Math.min(
                to,
                (isRoot ? edges.right + parseFloat(style.marginRight) : edges.right) - scrolled);
        }
        /* What is wholly out of sight was put there. */
        return to - from > 16 && to - from < width - 2 ? (to - from) / width : 1;
    }

    /** @type {(element: Element) => boolean} */
    const isCode = element => {
        const {whiteSpace, display} = getComputedStyle(element);
        return whiteSpace === 'pre' && !/^(inline|contents)/.test(display) &&
            !!element.textContent.trim();
    };

    /**
     * Code is wrapped. A table is drawn smaller, and is wrapped too if that would be hard to read.
     */
    function narrowWide() {
        /** @type {Element[]} */
        const wide = all('*').filter(
            (/** @type {Element} */ each) =>
                (each.matches(WIDE) || isCode(each) ||
                 (each.matches('img, svg') && each.parentElement && !each.nextElementSibling &&
                  !each.previousElementSibling && hidden(each.parentElement, axes[1]))) &&
                isSeen(each) && fit(each) < 1);

        for (const element of wide) {
            const wrapsAll = element.matches('table') && fit(element) < ZOOM_READABLE;
            for (const each of fit(element) < 1 ? [element, ...element.querySelectorAll('*')] :
                                                  []) {
                const {whiteSpace} = getComputedStyle(each);
                if (whiteSpace === 'pre' && !/^[\d\s]*$/.test(each.textContent))
                    change(each, {
                        'white-space': 'pre-wrap',
                        'overflow-wrap': 'anywhere',
                        'min-width': '0',
                        'max-width': '100%',
                        'flex-shrink': '1'
                    });
                else if (wrapsAll && whiteSpace === 'nowrap')
                    change(each, {'white-space': 'normal'});
            }
            if (fit(element) === 1) continue;
            const zoom = Number(getComputedStyle(element).zoom) * fit(element) * 0.98;
            if (zoom > ZOOM_MIN) change(element, {zoom: String(zoom)});
            isCut ||= zoom <= ZOOM_MIN;
        }
    }

    /** A grid that scrolls its cells within itself is given their width, like a table. */
    function spreadGrids() {
        for (const grid of all('[role=grid], [role=treegrid], [role=table]').filter(isSeen)) {
            const extra = all('*', grid).reduce(
                (/** @type {number} */ most, /** @type {Element} */ box) =>
                    Math.max(most, box.querySelector('[role=row]') ? hidden(box, axes[1]) : 0),
                0);
            if (!extra || spread.has(grid)) continue;
            spread.add(grid);
            change(
                grid, {'box-sizing': 'border-box', 'min-width': `${grid.offsetWidth + extra}px`});
        }
    }

    function mend() {
        isHeard = true;
        spreadGrids();
        narrowWide();
        releaseBoxes();
        placeBars();
    }

    /** A task. An inner frame gives the height that it needs. */
    const prepare = {
        frames: () => shownFrames().filter(isMain),

        /** @type {(rules: string, frames: Map<HTMLElement, number|null>) => Promise<number>} */
        async run(rules, frames) {
            /** @type {Element[]} */
            const panels = mainOf(
                (/** @type {Element} */ box) =>
                    hidden(box, axes[0]) || /auto|scroll/.test(getComputedStyle(box).overflowY));

            restyling.reveal();
            dropStrays(restyling);
            panels.forEach(releaseWithAncestors);
            for (const [frame, height] of frames) {
                if (!height || height <= frame.clientHeight + 1) continue;
                releaseWithAncestors(frame);
                change(frame, {height: `${height}px`, width: '100%'});
            }
            if (window !== top) return innerHeight + pageExtra(axes[0]);
            releaseBoxes();
            bars = all('*').filter(isBar);
            sheet.replaceSync(rules);
            document.adoptedStyleSheets.push(sheet);
            /* The page may fill the room that it has been given. */
            if (isChanged) await draw(3);
            isHeard = isChanged = isCut = false;
            listening = new AbortController();
            for (const query of ['print', `(width: ${innerWidth}px)`])
                matchMedia(query).addEventListener(
                    'change',
                    () => matchMedia('print').matches ||
                            !matchMedia(query).matches && query !== 'print' ?
                        mend() :
                        null,
                    {signal: listening.signal});
            return 0;
        }
    };

    /**
     * What became of the last printing. Where scripts are forbidden no listener is called, and the
     * page is measured on the screen, at the paper's width.
     * @type {(width: number) => {changed: boolean, cut: boolean}}
     */
    function outcome(width) {
        if (!isHeard && document.documentElement) {
            const narrowing = new Restyling();
            narrowing.set(document.documentElement, {width: `${width}px`, margin: '0'});
            mend();
            narrowing.restore();
        }
        const changed = isChanged;
        isChanged = false;
        return {changed, cut: isCut};
    }

    function restore() {
        listening.abort();
        released.clear();
        placed.clear();
        spread.clear();
        restyling.restore();
        document.adoptedStyleSheets = document.adoptedStyleSheets.filter(each => each !== sheet);
    }

    return {prepare, outcome, restore};
})();
