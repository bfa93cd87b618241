/* Brings a page to rest, so that its picture does not depend on the moment at which it is taken. */
fcvm.settle = (() => {
    const {all, roots, draw, within, shownFrames, inViewport} = fcvm.dom;
    const ROUNDS_MAX = 10, QUIET_FRAMES = 3;

    async function fontsLoaded() {
        while (document.documentElement?.getBoundingClientRect(),
               document.fonts.status !== 'loaded') {
            const loading = [...document.fonts].filter(font => font.status === 'loading');
            if (!loading.length) break;
            await Promise.allSettled(loading.map(font => font.loaded));
        }
    }

    /* The load event does not wait for a lazy picture, nor for one that an observer asks for. */
    async function picturesLoaded() {
        const coming =
            all('img').filter(image => !image.complete && image.width !== 1 && inViewport(image));
        if (document.readyState !== 'complete' || !coming.length) return;
        const entries = await new Promise(done => {
            const observer = new IntersectionObserver(entries => {
                observer.disconnect();
                done(entries);
            });
            coming.forEach(image => observer.observe(image));
        });
        await Promise.allSettled(
            entries.filter(entry => entry.isIntersecting).map(entry => entry.target.decode()));
    }

    /* A smooth scroll shows only in its events, and the first comes a frame or two after it began.
     */
    async function scrollingEnded(ms) {
        const until = performance.now() + ms, listening = new AbortController();
        let quiet = 0;

        for (const root of roots())
            root.addEventListener(
                'scroll', () => quiet = 0, {capture: true, signal: listening.signal});
        while (quiet++ < QUIET_FRAMES && performance.now() < until) await draw(1);
        listening.abort();
        return quiet > QUIET_FRAMES;
    }

    /* Whether any was taken to its end, which the page may answer by starting another. */
    function stopAnimations() {
        let finished = false;

        for (const animation of roots().flatMap(root => root.getAnimations())) {
            if (animation.playState !== 'running' || !animation.playbackRate ||
                !(animation.timeline instanceof DocumentTimeline))
                continue;
            if (Number.isFinite(animation.effect.getComputedTiming().endTime)) {
                animation.finish();
                finished = true;
            } else {
                animation.pause();
                animation.currentTime = 0;
            }
        }
        return finished;
    }

    /* The animations of an SVG share one clock. */
    function stopDrawings() {
        const DAY = 86400;

        for (const svg of all('svg:has(animate, animateMotion, animateTransform, set)')) {
            svg.pauseAnimations();
            svg.setCurrentTime(
                svg.querySelector('[repeatCount=indefinite], [repeatDur=indefinite]') ? 0 : DAY);
        }
    }

    function hideCaret() {
        let focused = document.activeElement;

        while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
        if (focused?.matches(':read-write'))
            focused.animate({caretColor: 'transparent'}, {fill: 'forwards'});
    }

    /* The names of what did not come to rest; and "surfaces" if it may have any. */
    async function settle({ms, maySlide, paper}) {
        const restless = [], root = document.documentElement;
        let rounds = 0;

        if (document.activeViewTransition) {
            document.activeViewTransition.skipTransition();
            await draw(2);
        }
        const [fonts, pictures] =
            await Promise.all([within(ms, fontsLoaded()), within(ms, picturesLoaded())]);
        if (!fonts) restless.push('fonts');
        if (!pictures) restless.push('requests');
        const anchored =
            root && location.hash && getComputedStyle(root).scrollBehavior === 'smooth';
        if ((maySlide || anchored) && (window === top || !paper) && !await scrollingEnded(ms / 2))
            restless.push('scrolling');
        while (stopAnimations() && ++rounds < ROUNDS_MAX) await draw(2);
        if (rounds === ROUNDS_MAX)
            restless.push('animations');
        else if (rounds && !await within(ms, fontsLoaded()))
            restless.push('fonts');
        stopDrawings();
        hideCaret();
        return all('video, canvas').some(inViewport) ? [...restless, 'surfaces'] : restless;
    }

    /* A region's frames of other origins are settled as each is scrolled to. */
    const everywhere = {
        frames: ({region, paper}) => shownFrames().filter(
            frame => paper || inViewport(frame) || (region && frame.contentDocument)),
        async run(options, inner) {
            const theirs = [...inner.values()].flatMap(names => names ?? 'frames');
            return [...new Set([...await settle(options), ...theirs])];
        }
    };

    return {everywhere};
})();
