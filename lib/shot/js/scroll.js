/*
 * The page's side of shot/scroll.c. Only the host can see requests, so the work is a generator. It
 * yields to have them awaited, and is told whether there were any. It also yields to have
 * fcvm.frames[0] scrolled through, since only the host can reach into every frame.
 */
fcvm.scroll = (() => {
    /** @typedef {{awaits: 'woken'|'all'|'frame', small?: boolean}} Pause */
    /** @template T @typedef {AsyncGenerator<Pause, T, boolean>} Work */
    const {all, ancestors, draw, pause, inViewport, roots, shownFrames} = fcvm.dom;
    const {axes, hidden, isMain, isLarge, pageExtra, sightOf} = fcvm.scrollers;
    const QUIET_MS = 500, LINGER_MS = 150, SPINNER_MS = 3000, ROUNDS_MAX = 3, BOXES_MAX = 10;

    /** @type {Set<string>} Why there is more than was reached. */
    const cut = new Set();
    /** @type {Work<void>} */
    let work;
    let limit = 0, isLate = false, isSmall = false;

    /** @type {(ms: number, test: () => boolean) => Promise<boolean>} */
    async function comesTrue(ms, test) {
        for (const until = performance.now() + ms; !test(); await draw(1))
            if (performance.now() > until) return false;
        return true;
    }

    /**
     * Observers see a position one frame after it is reached.
     * @type {(box: Element, top: number, left?: number) => Work<void>}
     */
    async function* go(box, top, left) {
        box.scrollTo({top, left, behavior: 'instant'});
        await draw(2);
        if (yield {awaits: 'woken'}) await draw(2);
    }

    /** @type {(box: Element) => boolean} */
    const showsSpinner = box =>
        all('[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=spinner i], [class*=load i]',
            box)
            .some(
                (/** @type {Element} */ each) =>
                    each.checkVisibility({opacityProperty: true, visibilityProperty: true}) &&
                    each.clientHeight > 0 && inViewport(each) &&
                    (each.ariaBusy === 'true' ||
                     /^\s*loading[\w .…]{0,20}$/i.test(each.textContent.trim()) ||
                     (each.clientHeight < 200 && each.getAnimations({subtree: true}).length > 0)));

    /**
     * Whether more comes, now that the box is at its end. A feed may wait a little before it asks.
     * @type {(box: Element, quiet: number) => Work<boolean>}
     */
    async function* grows(box, quiet) {
        const height = box.scrollHeight, hasGrown = () => box.scrollHeight > height;

        for (let round = 0; round < ROUNDS_MAX && !isLate; round++) {
            if (await comesTrue(quiet, hasGrown)) return true;
            if (!(yield {awaits: 'all'})) break;
        }
        if (quiet && !await comesTrue(SPINNER_MS, () => hasGrown() || !showsSpinner(box)))
            cut.add('loading');
        return hasGrown();
    }

    /** @type {(finish: () => Element) => Element} */
    const plainly = finish => finish();

    /**
     * It gives the box, which may be a copy by then. seal() puts the copies of lists in place by
     * calling its argument, and gives the box too.
     * @type {(box: Element, quiet: number, seal?: (finish: () => Element) => Element) =>
     *     Work<Element>}
     */
    async function* through(box, quiet, seal = plainly) {
        const start = box.scrollTop, lists = new fcvm.lists.Gathering(box),
              fading = new fcvm.fades.Fading();

        for (let top = 0, surveyed = 0;;) {
            if (box.scrollHeight > surveyed) fading.survey();
            surveyed = box.scrollHeight;
            yield* go(box, top);
            await comesTrue(QUIET_MS, () => !lists.lags());
            const isFading = fading.note(), height = Math.max(sightOf(box).height, 100);
            if (isFading) await pause(LINGER_MS).then(() => fading.note());
            lists.note();

            const isAtEnd =
                Math.min(top, box.scrollHeight) + box.clientHeight >= box.scrollHeight - 1;
            const isOver =
                isLate || top + height >= limit || (isAtEnd && !(yield* grows(box, quiet)));
            if (!isLate && lists.discover()) {
                top = 0;
            } else if (isOver) {
                if (isLate || !isAtEnd) cut.add(isLate ? 'time' : 'limit');
                break;
            } else {
                /* A feed's observer must see its mark leave before it can see it come again. */
                if (isAtEnd) await draw(2);
                top = Math.min(top, box.scrollHeight - box.clientHeight) +
                    height *
                        (isFading         ? 0.5 :
                             lists.isBusy ? 0.75 :
                                            1);
            }
        }
        fading.note();
        lists.note();
        yield* go(box, 0);
        await comesTrue(QUIET_MS, () => !lists.lags());
        const after = seal(() => {
            const {box: copy, isWhole} = lists.finish();
            if (!isWhole) cut.add('rows');
            return copy;
        });
        if (start) yield* go(after, start);
        fading.keep();
        return after;
    }

    /** @type {(box: Element) => number} */
    const quietFor = box => !document.scripts.length                   ? 0 :
        !isSmall && (box === document.scrollingElement || isMain(box)) ? QUIET_MS :
                                                                         LINGER_MS;

    /**
     * Goes to the far side of a box. It says whether it got there.
     * @type {(box: Element, note?: () => void) => Work<boolean>}
     */
    async function* across(box, note) {
        const side = box === document.scrollingElement ? document.body ?? box : box;
        const sign = getComputedStyle(side).direction === 'rtl' ? -1 : 1;

        for (let left = 0; !isLate && left < limit; left += Math.max(box.clientWidth, 100)) {
            yield* go(box, box.scrollTop, sign * left);
            const isAtEnd = () => left + box.clientWidth >= box.scrollWidth - 1;
            if (isAtEnd()) await comesTrue(LINGER_MS, () => !isAtEnd());
            note?.();
            if (isAtEnd()) return true;
        }
        cut.add(isLate ? 'time' : 'limit');
        return false;
    }

    /**
     * Scrolls a box sideways. If it turns out to be a virtual grid, its rows are gathered too, and
     * this gives the box that scrolls those.
     * @type {(box: Element) => Work<Element|undefined>}
     */
    async function* sideways(box) {
        const start = box.scrollLeft, sweep = new fcvm.columns.Sweep(box);
        const isWhole = yield* across(box, () => sweep.note());
        /** @type {Element[]} */
        const parts = sweep.parts();
        let isVirtual = sweep.lacks();

        yield* go(box, box.scrollTop, 0);
        isVirtual ||= sweep.lacks();
        /* A copy of a component would be empty. */
        if (isVirtual && isWhole && parts.every(part => roots(part).length === 1)) {
            sweep.widen();
            await draw(2);
            if (await comesTrue(QUIET_MS, () => !sweep.lacks())) {
                const tall = [
                    box, ...parts.flatMap(part => all('*', part)), ...ancestors(box)
                ].find(each => hidden(each, axes[0]));
                /** @type {(finish: () => Element) => Element} */
                const seal = finish => {
                    sweep.narrow();
                    const after = finish();
                    return sweep.freeze(parts.map(part => part === tall ? after : part), after);
                };
                const copy = tall ? yield* through(tall, quietFor(tall), seal) : seal(() => box);
                await sweep.finish();
                return copy;
            }
            sweep.narrow();
        }
        if (isVirtual) cut.add('columns');
        if (start) yield* go(box, box.scrollTop, start);
    }

    /** @type {<T>(element: Element, work: Work<T>) => Work<T>} */
    async function* inSight(element, work) {
        /** @type {[Element, number, number][]} */
        const around = ancestors(element).map(
            (/** @type {Element} */ each) => [each, each.scrollTop, each.scrollLeft]);

        element.scrollIntoView({block: 'nearest', behavior: 'instant'});
        const result = yield* work;
        for (const [each, top, left] of around) each.scrollTo({top, left, behavior: 'instant'});
        await draw(2);
        return result;
    }

    /** @type {(frame: Element) => Work<void>} */
    async function* into(frame) {
        await draw(2);
        fcvm.frames = [frame];
        if (frame.isConnected)
            yield {
                awaits: 'frame',
                small:
                    isSmall || frame.clientWidth * frame.clientHeight < innerWidth * innerHeight / 4
            };
    }

    /** @type {(axis: object) => Element[]} */
    const boxesAlong = axis =>
        all('*')
            .filter(
                (/** @type {Element} */ box) => hidden(box, axis) &&
                    box.checkVisibility({visibilityProperty: true}) && isLarge(box) &&
                    !box.closest('nav, pre, textarea, select'))
            .slice(0, BOXES_MAX);

    /** @type {() => Work<void>} */
    async function* everywhere() {
        const page = document.scrollingElement, done = new Set();

        if (page && (window === top || pageExtra(axes[0]) > 1))
            yield* through(page, quietFor(page));
        /* Without scripts, only pictures and frames can be lazy, and those are loaded anyway. */
        if (document.scripts.length) {
            if (page && pageExtra(axes[1]) > innerWidth / 2) {
                const start = page.scrollLeft;
                yield* across(page);
                yield* go(page, page.scrollTop, start);
            }
            for (const box of boxesAlong(axes[1]))
                if (box.isConnected) done.add(yield* inSight(box, sideways(box)));
        }
        for (const box of boxesAlong(axes[0]))
            if (!done.has(box)) yield* inSight(box, through(box, quietFor(box)));
        await fcvm.waits.lazyFrames(SPINNER_MS);
        for (const frame of shownFrames().filter(isLarge)) yield* inSight(frame, into(frame));
    }

    /**
     * Works up to the next pause, or to the end, where it gives the reasons for what was cut.
     * @type {(news: {first: boolean, limit: number, late: boolean, awaited: boolean, small:
     *     boolean}) => Promise<Pause|{cut: string[]}>}
     */
    async function advance(news) {
        if (news.first) {
            cut.clear();
            work = everywhere();
        }
        [limit, isLate, isSmall] = [news.limit, news.late, news.small];
        return (await work.next(news.awaited)).value ?? {cut: [...cut]};
    }

    return {advance};
})();
