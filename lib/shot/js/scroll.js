/*
 * The page's side of shot/scroll.c. Only the host can see requests, so the work is a generator. It
 * yields to have them awaited, and is told whether there were any.
 */
fcvm.scroll = (() => {
    /** @typedef {{awaits: 'woken'|'all'}} Pause */
    /** @template T @typedef {AsyncGenerator<Pause, T, boolean>} Work */
    const {all, ancestors, draw, pause, inViewport} = fcvm.dom;
    const {axes, hidden, isMain, sightOf} = fcvm.scrollers;
    const QUIET_MS = 500, LINGER_MS = 150, SPINNER_MS = 3000, ROUNDS_MAX = 3, BOXES_MAX = 10;

    /** @type {Set<string>} Why there is more than was reached. */
    const cut = new Set();
    /** @type {Work<void>} */
    let work;
    let limit = 0, isLate = false;

    /** @type {(ms: number, test: () => boolean) => Promise<boolean>} */
    async function comesTrue(ms, test) {
        for (const until = performance.now() + ms; !test(); await draw(1))
            if (performance.now() > until) return false;
        return true;
    }

    /**
     * Observers see a position one frame after it is reached.
     * @type {(box: Element, top: number) => Work<void>}
     */
    async function* go(box, top) {
        box.scrollTo({top, behavior: 'instant'});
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

    /** @type {(box: Element, quiet: number) => Work<void>} */
    async function* through(box, quiet) {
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
        const after = lists.finish();
        if (!after.isWhole) cut.add('rows');
        if (start) yield* go(after.box, start);
        fading.keep();
    }

    /** @type {() => Work<void>} */
    async function* everywhere() {
        const page = document.scrollingElement, quiet = document.scripts.length ? QUIET_MS : 0;

        if (page) yield* through(page, quiet);
        /** @type {Element[]} */
        const boxes = all('*').filter(
            (/** @type {Element} */ box) => hidden(box, axes[0]) &&
                box.checkVisibility({visibilityProperty: true}) &&
                box.clientWidth * box.clientHeight > innerWidth * innerHeight / 16 &&
                !box.closest('nav, pre, textarea, select'));
        for (const box of boxes.slice(0, BOXES_MAX)) {
            /** @type {[Element, number][]} */
            const around =
                ancestors(box).map((/** @type {Element} */ each) => [each, each.scrollTop]);
            box.scrollIntoView({block: 'nearest', behavior: 'instant'});
            yield* through(box, isMain(box) ? quiet : Math.min(quiet, LINGER_MS));
            for (const [each, top] of around) each.scrollTo({top, behavior: 'instant'});
            await draw(2);
        }
    }

    /**
     * Works up to the next pause, or to the end, where it gives the reasons for what was cut.
     * @type {(news: {first: boolean, limit: number, late: boolean, awaited: boolean}) =>
     *     Promise<Pause|{cut: string[]}>}
     */
    async function advance(news) {
        if (news.first) {
            cut.clear();
            work = everywhere();
        }
        [limit, isLate] = [news.limit, news.late];
        return (await work.next(news.awaited)).value ?? {cut: [...cut]};
    }

    return {advance};
})();
