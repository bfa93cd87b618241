/*
 * Virtual lists, which hold only the rows that are in sight. Their rows are copied as they go by,
 * and a plain list of the copies then takes their place, so that every format has the same rows.
 */
fcvm.lists = (() => {
    /** @typedef {{top: number, left: number, width: number, height: number}} Place */
    /** @typedef {Place & {element: HTMLElement, text: string}} Sighting */
    /** @typedef {Sighting & {copy: HTMLElement, floats: boolean}} Row */
    const {all, roots, ancestors, find} = fcvm.dom, {axes, hidden, sightOf} = fcvm.scrollers;
    const ROWS_MIN = 4, DEPTH = 8, SLACK = 16;

    /** @type {(element: Element) => DOMRect} */
    function extentOf(element) {
        const box = element.getBoundingClientRect(), range = new Range();
        range.selectNodeContents(element);
        return box.height ? box : range.getBoundingClientRect();
    }

    /**
     * The rows that a list has now, placed in what `box` scrolls. Spacers are not rows.
     * @type {(list: Element, box: Element) => Sighting[]}
     */
    function rowsOf(list, box) {
        const origin = sightOf(box).top - box.scrollTop;

        return [...list.children].flatMap(element => {
            const {top, left, width, height} = extentOf(element), text = element.textContent.trim();
            const isRow = height &&
                (text || element.shadowRoot || element.matches('img, :has(img, canvas, svg)'));
            return isRow && element instanceof HTMLElement ?
                {element, text, top: top - origin, left, width, height} :
                [];
        });
    }

    /** @type {(a: Place, b: Place) => boolean} */
    const coincide = (a, b) => Math.abs(a.top - b.top) < Math.min(a.height, b.height) / 2 &&
        Math.abs(a.left - b.left) < Math.min(a.width, b.width) / 2 + 1;

    /** @type {(element: Element) => boolean} */
    const sticks = element => /fixed|sticky/.test(getComputedStyle(element).position);

    /** @type {(element: HTMLElement) => HTMLElement} */
    function copyOf(element) {
        const copy = /** @type {HTMLElement} */ (element.cloneNode(true));
        const canvases = copy.querySelectorAll('canvas');

        element.querySelectorAll('canvas').forEach(
            (canvas, i) => canvas.width && canvas.height &&
                canvases[i].getContext('2d')?.drawImage(canvas, 0, 0));
        return copy;
    }

    /** @type {(element: HTMLElement, styles: Record<string, string>) => void} */
    const force = (element, styles) => Object.entries(styles).forEach(
        ([name, value]) => element.style.setProperty(name, value, 'important'));

    /**
     * Rows in one column are made to flow, so that they can be printed.
     * @type {(list: HTMLElement, rows: Row[], box: Element) => HTMLElement}
     */
    function listOfCopies(list, rows, box) {
        const twin = /** @type {HTMLElement} */ (list.cloneNode()), [first] = rows;
        const corner = list.getBoundingClientRect(), top = corner.top - sightOf(box).top;
        const isColumn = rows.every(row => Math.abs(row.left - first.left) < 1);
        const bottom = rows.reduce((most, row) => Math.max(most, row.top + row.height), 0);

        rows.forEach((row, i) => {
            const height = isColumn && rows[i + 1] ? rows[i + 1].top - row.top : row.height;
            if (row.floats)
                force(row.copy, {
                    position: isColumn ? 'relative' : 'absolute',
                    inset: isColumn ? 'auto' :
                                      `${row.top - top}px auto auto ${row.left - corner.left}px`,
                    transform: 'none',
                    translate: 'none',
                    margin: '0',
                    'box-sizing': 'border-box',
                    [isColumn ? 'min-height' : 'height']: `${height}px`,
                });
            force(row.copy, {'break-inside': 'avoid'});
            twin.append(row.copy);
        });
        if (list !== box)
            force(twin, {
                height: first.floats && !isColumn ? `${bottom - top}px` : 'auto',
                'max-height': 'none',
                'padding-bottom': '0',
                'margin-bottom': '0',
                contain: 'none'
            });
        return twin;
    }

    /**
     * Whether there is room for a row between two of these, beyond their usual spacing.
     * @type {(rows: Row[]) => boolean}
     */
    function hasHole(rows) {
        const median = (/** @type {number[]} */ sizes) =>
            sizes.toSorted((a, b) => a - b)[sizes.length >> 1];
        const gaps = rows.slice(1).map((row, i) => row.top - rows[i].top - rows[i].height);
        const most =
            Math.max(median(gaps), 0) + Math.max(median(rows.map(row => row.height)) * 0.9, SLACK);
        return gaps.some(gap => gap > most);
    }

    /** Follows the virtual lists in one scroll box. */
    class Gathering {
        /** @type {Map<HTMLElement, Row[]>} */
        #lists = new Map();
        /** @type {Map<Node, Set<Node>>} For each element, the children that lost something. */
        #losses = new Map();
        #observer = new MutationObserver(records => records.forEach(record => this.#count(record)));
        #box;

        /** @param {Element} box */
        constructor(box) {
            this.#box = box;
            for (const root of roots(box))
                this.#observer.observe(root, {subtree: true, childList: true, characterData: true});
        }

        /** @param {MutationRecord} record */
        #count({type, target, removedNodes}) {
            for (const lost of type === 'childList' ? removedNodes : [target]) {
                /* A row may have been emptied by now, so any element counts. */
                if (!(lost instanceof Element) && !lost.textContent?.trim()) continue;
                const path = [...new Set([lost, target, ...ancestors(target).slice(0, DEPTH)])];
                path.slice(1).forEach(
                    (holder, i) => this.#losses.set(
                        holder, (this.#losses.get(holder) ?? new Set()).add(path[i])));
            }
        }

        /** @type {(node: Node) => node is HTMLElement} */
        #isList = /** @returns {node is HTMLElement} */ node => {
            const box = this.#box, path = [node, ...ancestors(node)], end = path.indexOf(box);
            return node instanceof HTMLElement && end >= 0 && !path.slice(0, end).some(sticks) &&
                new Set(rowsOf(node, box).map(row => row.top)).size > 1;
        };

        /** Whether a list has just turned out to be virtual, so that its first rows were missed. */
        discover() {
            const known = this.#lists.size;
            const suspects = [...this.#losses].filter(([, lost]) => lost.size >= ROWS_MIN);

            for (const [node] of suspects.sort(([, a], [, b]) => b.size - a.size))
                if (![...this.#lists.keys()].some(
                        list => list.contains(node) || node.contains(list)) &&
                    this.#isList(node))
                    this.#lists.set(node, []);
            return this.#lists.size > known;
        }

        get isBusy() {
            return this.#lists.size > 0;
        }

        /** Whether a list has yet to fill the part of it that is in sight. */
        lags() {
            const box = this.#box, {top, height} = sightOf(box);

            return [...this.#lists.keys()].some(list => {
                const {position, transform} = getComputedStyle(list), rows = rowsOf(list, box);
                const isMoved = list !== box && (position === 'absolute' || transform !== 'none');
                const whole = (isMoved && list.parentElement || list).getBoundingClientRect();
                const isBare = (/** @type {number} */ y) =>
                    !rows.some(row => row.top - SLACK < y && y < row.top + row.height + SLACK);
                return [0.1, 0.5, 0.9]
                    .map(part => part * height)
                    .some(
                        y => whole.top < top + y && top + y < whole.bottom &&
                            isBare(box.scrollTop + y));
            });
        }

        /** Copies the rows that are in sight. A list that measures its rows may have moved them. */
        note() {
            const box = this.#box, {height} = sightOf(box);

            for (const [list, rows] of this.#lists) {
                /** @type {Set<number>} */
                const taken = new Set();
                for (const seen of rowsOf(list, box)) {
                    if (seen.top + seen.height < box.scrollTop || seen.top > box.scrollTop + height)
                        continue;
                    const {element} = seen, isStuck = sticks(element);
                    let at = rows.findLastIndex(
                        row => row.element === element && row.text === seen.text &&
                            (isStuck || Math.abs(row.top - seen.top) < height / 2));
                    if (at >= 0 && isStuck) continue;
                    if (at < 0)
                        at = rows.findLastIndex((row, i) => !taken.has(i) && coincide(row, seen));
                    if (at < 0) at = rows.length;
                    taken.add(at);
                    rows[at] = {
                        ...seen,
                        copy: copyOf(element),
                        floats: getComputedStyle(element).position === 'absolute'
                    };
                }
            }
        }

        /**
         * Puts the copies in place, once the box is back at its top. It gives the box, which may be
         * a copy too, and whether all rows are there.
         */
        finish() {
            let box = this.#box, isWhole = true;

            this.#observer.disconnect();
            for (const [list, rows] of this.#lists) {
                const live = rowsOf(list, box);
                isWhole &&= list.isConnected;
                if (rows.every(row => live.some(each => coincide(each, row)))) continue;
                rows.sort((a, b) => Math.round(a.top - b.top) || a.left - b.left);
                /* A copy of a component would be empty. */
                if (roots(list).length > 1) {
                    isWhole = false;
                    continue;
                }
                isWhole &&= !hasHole(rows);
                const twin = listOfCopies(list, rows, box);
                /* Or else the page would answer the next scroll by emptying the copy. */
                const source = box === document.scrollingElement ? document : box;
                addEventListener(
                    'scroll', event => event.target === source && event.stopImmediatePropagation(),
                    true);
                list.replaceWith(twin);
                /* On paper, the rows need more room than the page has worked out for them. */
                for (const sizer of list === box ? [] : ancestors(twin))
                    if (sizer !== box && box.contains(sizer) && sizer.style.height.endsWith('px') &&
                        sizer.offsetHeight >= twin.offsetHeight)
                        force(sizer, {'min-height': sizer.style.height, height: 'auto'});
                if (list === box) box = twin;
            }
            return {box, isWhole};
        }
    }

    /**
     * Whether a list has made room for far more rows than it holds.
     * @type {(within: string|null) => boolean}
     */
    function lacksRows(within) {
        /** @type {HTMLElement[]} */
        const sized =
            all('[style*=height], [style*=padding]',
                within === null ? document : find(within) ?? document);

        return sized.some(sizer => {
            const {height, minHeight, paddingBottom} = sizer.style;
            if (![height, minHeight, paddingBottom].some(
                    size => size.endsWith('px') && parseFloat(size) > innerHeight * 2))
                return false;
            const holder = sizer.textContent.trim() ? sizer : sizer.parentElement ?? sizer;
            const list = [holder, ...holder.querySelectorAll('*')].find(
                each => each.children.length >= 2 * ROWS_MIN);
            const rows = list && sizer.offsetHeight ? rowsOf(list, document.documentElement) : [];
            const tops = rows.map(row => row.top), span = Math.max(...tops) - Math.min(...tops);
            const shown = rows.reduce((sum, row) => sum + row.element.innerText.length, 0);
            const box =
                ancestors(sizer).find((/** @type {Element} */ each) => hidden(each, axes[0])) ??
                document.body;
            /* A sidebar may be made as tall as the story beside it, and then has little of the
             * text. */
            return rows.length >= 2 * ROWS_MIN && span > innerHeight / 4 &&
                span < sizer.offsetHeight / 2 && shown > holder.innerText.length * 0.6 &&
                shown > box.innerText.length / 3;
        });
    }

    return {Gathering, copyOf, lacksRows};
})();
