/*
 * Runs before the page's own scripts, in a tab that is drawn on demand. There Chromium begins an
 * idle period only after a drawn frame, so a callback that has missed one would wait for ever. Its
 * timeout runs it instead, and it is given the time that an idle period would have.
 */
(() => {
    const WAIT_MS = 2, PERIOD_MS = 16;
    const now = performance.now.bind(performance);

    /** @type {() => IdleDeadline} */
    function period() {
        const end = now() + PERIOD_MS;
        return Object.create(
            IdleDeadline.prototype,
            {didTimeout: {value: false}, timeRemaining: {value: () => Math.max(end - now(), 0)}});
    }

    self.requestIdleCallback = new Proxy(requestIdleCallback, {
        apply(request, window, given) {
            const [callback] = given;
            if (typeof callback != 'function') return Reflect.apply(request, window, given);
            /** @type {IdleRequestCallback} */
            const run = deadline => callback(deadline.didTimeout ? period() : deadline);
            return Reflect.apply(request, window, [run, {timeout: WAIT_MS}]);
        }
    });
})();
