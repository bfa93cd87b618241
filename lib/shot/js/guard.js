/*
 * Runs before the page's own scripts when a region is to be captured, so that its listeners come
 * first. To draw beyond the viewport, Chromium shrinks that to one pixel and back, and a page that
 * hears of it may clear its canvases. Nor should a page hear of the scrolling that region.js does.
 */
{
    const size = () => `${innerWidth}x${innerHeight}`;
    let known = null, real = true;

    addEventListener('DOMContentLoaded', () => known = size());
    addEventListener('resize', event => {
        if (!event.isTrusted) return;
        real = size() !== known && size() !== '1x1';
        if (real)
            known = size();
        else
            event.stopImmediatePropagation();
    }, true);
    visualViewport?.addEventListener('resize', event => real || event.stopImmediatePropagation());
    for (const type of ['scroll', 'scrollend'])
        addEventListener(
            type, event => globalThis.fcvm?.hushed === true && event.stopImmediatePropagation(),
            true);
}
