/*
 * The page's side of region.c. arrange() lays the page out so that all of the region is in it and
 * can be drawn, measure() says where that is, and restore() takes it all back.
 */
fcvm.region = (() => {
    const {all, find, ancestors, shownFrames, inViewport, draw, within, Restyling} = fcvm.dom;
    const {axes, hidden, hidesContent, pageExtra, isMain, main, grow, unpinContent, dropStrays} =
        fcvm.scrollers;
    const restyling = new Restyling(), positions = new Map();
    let target = null, boxes = [], pinned = null, holds = [];

    function remember(box) {
        if (box && !positions.has(box))
            positions.set(box, {left: box.scrollLeft, top: box.scrollTop, behavior: 'instant'});
    }

    const go = (left, top) => scrollTo({left, top, behavior: 'instant'});

    function growMain(scrollers, frames, limit) {
        boxes = scrollers;
        boxes.forEach(remember);
        for (const axis of axes) {
            for (const box of boxes)
                if (hidden(box, axis))
                    grow(box, axis, Math.min(hidden(box, axis), limit), restyling);
            for (const [frame, extra] of frames)
                if (extra?.[axis.size] > 1)
                    grow(frame, axis, Math.min(extra[axis.size], limit), restyling);
        }
    }

    /* The room to spare keeps it clear of whatever sticks to the edges of a box. */
    function bringIntoView(limit) {
        const around = ancestors(target), {width, height} = target.getBoundingClientRect();
        const size = {width, height};

        around.forEach(remember);
        for (const axis of axes)
            for (const box of around)
                if (size[axis.size] > box[axis.inner] * 0.75 && hidden(box, axis))
                    grow(box, axis, Math.min(hidden(box, axis), size[axis.size], limit), restyling);
        target.scrollIntoView({block: 'center', inline: 'nearest', behavior: 'instant'});
    }

    /* Says whether the page was changed, and may now ask for more. */
    const arrange = {
        frames: ({full}) => full ? shownFrames().filter(isMain) : [],
        async run({full, selector, limit}, frames) {
            if (window !== top) {
                growMain(main(), frames, limit);
                return {width: pageExtra(axes[1]), height: pageExtra(axes[0])};
            }
            const scrolled = scrollX || scrollY;
            remember(document.scrollingElement);
            target = selector === null ? null : find(selector);
            /* A page that starts at an anchor must learn that it is at its top, to look so. */
            fcvm.hushed = !full;
            go(0, 0);
            if (full && scrolled) await draw(2);
            fcvm.hushed = true;
            restyling.reveal();
            if (full) dropStrays(restyling);
            if (full) unpinContent(restyling);
            if (full || target)
                growMain(
                    main().filter(box => full || [box, ...ancestors(box)].includes(target)), frames,
                    limit);
            if (target) bringIntoView(limit);
            go(0, 0);
            const moved = [...positions].some(
                ([box, {left, top}]) => box.scrollLeft !== left || box.scrollTop !== top);
            if (restyling.changed || moved) await draw(2);
            return restyling.changed || moved;
        }
    };

    /* The part of an element that its ancestors do not clip. */
    const shownPart = element => new Promise(done => {
        const observer = new IntersectionObserver(([entry]) => {
            observer.disconnect();
            done(entry.intersectionRect);
        }, {root: document, rootMargin: '10000000px'});
        observer.observe(element);
    });

    /* Where the viewport is in the page. One that is written from the right starts at that side. */
    function origin() {
        go(-1e9, -1e9);
        const corner = {x: -scrollX, y: -scrollY};
        go(0, 0);
        return corner;
    }

    const isForeign = frame => !frame.contentDocument || frame.contentWindow.length > 0;

    async function measure({selector}) {
        /* A page that manages content-visibility itself has answered the change. */
        if (restyling.changed) restyling.reveal();
        const corner = origin();
        const place = ({left, top, right, bottom}) => {
            const x = Math.max(Math.round(left + corner.x), 0),
                  y = Math.max(Math.round(top + corner.y), 0);
            return {
                x,
                y,
                width: Math.round(right + corner.x) - x,
                height: Math.round(bottom + corner.y) - y
            };
        };
        const result = {
            viewport: {...corner, width: innerWidth, height: innerHeight},
            foreign:
                shownFrames().filter(isForeign).map(frame => place(frame.getBoundingClientRect())),
            cut: boxes.some(box => axes.some(axis => hidesContent(box, axis)))
        };

        if (selector !== null && target) {
            target = target.isConnected ? target : find(selector) ?? target;
            const whole = place(target.getBoundingClientRect());
            result.element = place(await shownPart(target));
            result.cut ||= axes.some(
                axis => hidden(target, axis) || whole[axis.size] > result.element[axis.size] + 1);
        }
        return result;
    }

    const pagePosition = element => {
        const {left, top} = element.getBoundingClientRect();
        return [left + scrollX, top + scrollY];
    };

    function release() {
        holds.forEach(hold => hold.cancel());
        holds = [];
    }

    /* Scrolls, while what is fixed or sticky stays where it was in the page. Says where it got to.
     */
    async function scroll({x, y}) {
        pinned ??= all('*')
                       .filter(element => /fixed|sticky/.test(getComputedStyle(element).position))
                       .map(element => [element, pagePosition(element)]);
        release();
        go(x, y);
        for (const [element, [left, top]] of pinned) {
            const [nowLeft, nowTop] = pagePosition(element);
            if (nowLeft !== left || nowTop !== top)
                holds.push(element.animate(
                    {translate: `${left - nowLeft}px ${top - nowTop}px`},
                    {fill: 'forwards', composite: 'add'}));
        }
        await draw(2);
        return {x: scrollX, y: scrollY};
    }

    /* Whether each frame that has come into sight has drawn itself. */
    const drawn = {
        frames: () => shownFrames().filter(inViewport),
        async run(ms, inner) {
            const frame = () => new Promise(requestAnimationFrame);
            return await within(ms, frame().then(frame)) && [...inner.values()].every(Boolean);
        }
    };

    /* A list that filled the room that it was given is as it was before the text is read. */
    function restore() {
        const hasGrown = restyling.changed && boxes.length > 0;
        release();
        restyling.restore();
        for (const [box, position] of positions) box.scrollTo(position);
        positions.clear();
        const drawn = draw(2).then(() => fcvm.hushed = false);
        return hasGrown ? drawn : null;
    }

    return {arrange, measure, scroll, drawn, restore};
})();
