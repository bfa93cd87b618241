/* What fades in as it is scrolled to, and may fade out again once the page is back at its top. */
fcvm.fades = (() => {
    const {all, ancestors, inViewport, Restyling} = fcvm.dom;
    const KEPT = ['transform', 'translate', 'scale', 'rotate', 'filter', 'clip-path'];

    /** @type {(element: Element) => number} */
    function strength(element) {
        const {opacity, visibility} = getComputedStyle(element);
        return visibility === 'visible' ? Number(opacity) : 0;
    }

    /** @type {(element: Element) => void} */
    function hurry(element) {
        for (const animation of element.getAnimations())
            if (animation.timeline instanceof DocumentTimeline && animation.playbackRate &&
                Number.isFinite(animation.effect?.getComputedTiming().endTime))
                animation.finish();
    }

    /**
     * Slides and captions take turns in one place.
     * @type {(element: Element) => boolean}
     */
    function isInTheWay(element) {
        const own = element.getBoundingClientRect();

        return [...element.parentElement?.children ?? []].some(other => {
            const {top, left, width} = other.getBoundingClientRect();
            return other !== element &&
                Math.abs(top - own.top) + Math.abs(left - own.left) + Math.abs(width - own.width) <
                8 &&
                other.localName === element.localName && strength(other) > 0.5;
        });
    }

    class Fading {
        /** @type {Map<Element, {most: number, styles?: Record<string, string>}>} */
        #faint = new Map();

        /**
         * Finds what is faint now. Bars and buttons that follow the reader come and go by design.
         */
        survey() {
            for (const element of all('body *')) {
                if (this.#faint.has(element) || strength(element) > 0.5 ||
                    !element.checkVisibility())
                    continue;
                const around = [element, ...ancestors(element)];
                const inherits = getComputedStyle(around[1]).visibility !== 'visible';
                const follows = around.some(
                    each => /fixed|sticky/.test(getComputedStyle(each).position) &&
                        each.scrollHeight < innerHeight * 1.5);
                if (!inherits && !follows) this.#faint.set(element, {most: strength(element)});
            }
        }

        /** Notes how each looks at its strongest, and says whether one in sight has yet to show. */
        note() {
            let isAwaited = false;

            for (const [element, seen] of this.#faint) {
                if (seen.most === 1) continue;
                hurry(element);
                const now = strength(element), style = getComputedStyle(element);
                if (now > seen.most)
                    Object.assign(seen, {
                        most: now,
                        styles: Object.fromEntries(
                            KEPT.map(name => [name, style.getPropertyValue(name)]))
                    });
                isAwaited ||= seen.most < 1 && style.position !== 'absolute' &&
                    element.clientHeight > 16 && inViewport(element);
            }
            return isAwaited;
        }

        /** Shows for good what was seen and has faded since. */
        keep() {
            const restyling = new Restyling();

            for (const [element, {most, styles}] of this.#faint) {
                if (!styles) continue;
                hurry(element);
                if (most > 0.5 && !isInTheWay(element))
                    restyling.set(
                        element, {...styles, opacity: String(most), visibility: 'visible'});
            }
        }
    }

    return {Fading};
})();
