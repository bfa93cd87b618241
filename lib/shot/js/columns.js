/*
 * Virtual grids, which hold only the columns that are in sight. Made as wide as its content, a grid
 * draws them all. A plain copy then takes its place, at the width that it had.
 */
fcvm.columns = (() => {
    /** @typedef {{start: number, end: number, top: number, bottom: number}} Place */
    /** @typedef {Place & {node: Text, text: string}} Sighting */
    const {all, roots, ancestors, find, draw, pause, Restyling} = fcvm.dom, {copyOf} = fcvm.lists;
    const {axes, hidden, grow} = fcvm.scrollers;
    const GRID = '[role=grid], [role=treegrid], [role=table]', CELLS_MIN = 8;

    /**
     * The texts in a box, placed in what it scrolls, from the side at which its lines start.
     * @type {(box: Element) => Sighting[]}
     */
    function textsOf(box) {
        const corner = box.getBoundingClientRect(), {scrollLeft, scrollTop} = box;
        const isTurned = getComputedStyle(box).direction === 'rtl', found = [];

        for (const root of roots(box)) {
            const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
            for (let node; (node = walker.nextNode()) instanceof Text;) {
                const seen = node.data.trim() && node.parentElement?.getBoundingClientRect();
                if (!seen || !seen.width) continue;
                const start = (isTurned ? corner.right - seen.right : seen.left - corner.left) +
                    Math.abs(scrollLeft);
                const top = seen.top - corner.top + scrollTop;
                found.push({
                    node,
                    text: node.data,
                    start,
                    end: start + seen.width,
                    top,
                    bottom: top + seen.height
                });
            }
        }
        return found;
    }

    /** @type {(a: Place, b: Place) => boolean} */
    const overlap = (a, b) =>
        a.start < b.end - 1 && b.start < a.end - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;

    /** Follows one box as it is scrolled sideways. */
    class Sweep {
        /** @type {Map<string, Sighting>} */
        #seen = new Map();
        /** @type {Map<Element, Element>} */
        #spares = new Map();
        #restyling = new Restyling();
        #box;
        #heading;

        /** @param {Element} box */
        constructor(box) {
            this.#box = box;
            this.#heading = box.previousElementSibling?.textContent;
        }

        note() {
            for (const each of textsOf(this.#box))
                this.#seen.set(`${each.start | 0} ${each.top | 0}`, each);
        }

        /** Whether a text that was seen has gone. A live value changes too, but keeps its place. */
        lacks() {
            const gone = [...this.#seen.values()].filter(
                ({node, text}) => !node.isConnected || node.data !== text);
            const now = gone.length ? textsOf(this.#box) : [];
            return gone.some(each => !now.some(other => overlap(each, other)));
        }

        /**
         * The elements that make up the grid. Its headings may be in a box of their own.
         * @returns {Element[]}
         */
        parts() {
            const box = this.#box, grid = box.closest(GRID), above = box.previousElementSibling;
            return grid                                      ? [grid] :
                above && above.textContent !== this.#heading ? [above, box] :
                                                               [box];
        }

        /** A grid that watches no element's size measures itself at one of these events. */
        widen() {
            grow(this.#box, axes[1], hidden(this.#box, axes[1]), this.#restyling);
            this.#box.dispatchEvent(new Event('scroll'));
            dispatchEvent(new Event('resize'));
        }

        /** The page hears of it only after the present task, so there is time to make the copy. */
        narrow() {
            this.#restyling.restore();
            pause(0).then(() => dispatchEvent(new Event('resize')));
        }

        /**
         * Puts a copy in the place of each part, and gives what now stands for `inner`.
         * @type {(parts: Element[], inner: Element) => Element}
         */
        freeze(parts, inner) {
            for (const part of parts) {
                const copy = copyOf(part),
                      at = [part, ...part.querySelectorAll('*')].indexOf(inner);
                this.#spares.set(copy, copyOf(part));
                part.replaceWith(copy);
                inner = [copy, ...copy.querySelectorAll('*')][at] ?? inner;
            }
            return inner;
        }

        /**
         * A page that finds its grid by name draws once more, in the copy, which is then renewed.
         */
        async finish() {
            await draw(2);
            for (const [copy, spare] of this.#spares)
                if (copy.textContent !== spare.textContent) copy.replaceWith(spare);
        }
    }

    /**
     * The widest stretch of a box that has no text, if it has enough to be a grid.
     * @type {(box: Element) => number}
     */
    function gapIn(box) {
        const texts = textsOf(box).sort((a, b) => a.start - b.start);
        let reached = 0, widest = 0;

        for (const {start, end} of texts) {
            widest = Math.max(widest, start - reached);
            reached = Math.max(reached, end);
        }
        return texts.length < CELLS_MIN ? 0 : Math.max(widest, box.scrollWidth - reached);
    }

    /**
     * Whether a grid has made room for more columns than it holds.
     * @type {(within: string|null) => boolean}
     */
    function lacksColumns(within) {
        /** @type {HTMLElement[]} */
        const sized =
            all('[aria-colcount], [style*=width]',
                within === null ? document : find(within) ?? document);
        const scrolls = (/** @type {Element} */ box) => hidden(box, axes[1]) > 0;
        /** @type {Set<Element|undefined>} */
        const boxes = new Set();

        for (const each of sized) {
            if (each.ariaColCount) {
                const held = new Set(
                    [...each.querySelectorAll('[aria-colindex]')].map(cell => cell.ariaColIndex));
                if (held.size && held.size < Number(each.ariaColCount) && [
                        each, ...each.querySelectorAll('*')
                    ].some(box => scrolls(box) && gapIn(box) > 100))
                    return true;
            } else if (
                each.style?.width.endsWith('px') && parseFloat(each.style.width) > innerWidth * 2) {
                boxes.add(ancestors(each).find(scrolls));
            }
        }
        /* A carousel's track is often far longer than its slides, but such a box has no scroll bar.
         */
        return [...boxes].some(box => box && gapIn(box) > box.scrollWidth / 2);
    }

    return {Sweep, lacksColumns};
})();
