/*
 * Runs before the page's own scripts when a region is to be captured, so that its listeners come
 * first. To draw beyond the viewport, Chromium shrinks that to one pixel and back, and a page that
 * hears of it may clear its canvases. Nor should a page hear of the scrolling that region.js does.
 */
{
    const size = () => `${innerWidth}x${innerHeight}`;

    /* In a page that has no scripts, Chromium runs this late: with the first of ours. */
    let known = document.readyState === 'loading' ? null : size(), real = true;

    /* The page's styles for a narrow screen came and went, and that starts transitions anew. */
    function undoAnimations() {
        const roots = globalThis.fcvm?.dom?.roots() ?? [document];

        for (const animation of roots.flatMap(root => root.getAnimations())) {
            if (!animation.pending || animation.playState !== 'running' ||
                !animation.playbackRate || !(animation.timeline instanceof DocumentTimeline))
                continue;
            if (Number.isFinite(animation.effect.getComputedTiming().endTime))
                animation.finish();
            else
                animation.pause();
        }
    }

    addEventListener('DOMContentLoaded', () => known = size());
    addEventListener('resize', event => {
        if (!event.isTrusted) return;
        real = size() !== known && size() !== '1x1';
        if (real) {
            known = size();
        } else {
            event.stopImmediatePropagation();
            undoAnimations();
        }
    }, true);
    visualViewport?.addEventListener('resize', event => real || event.stopImmediatePropagation());
    for (const type of ['scroll', 'scrollend'])
        addEventListener(
            type, event => globalThis.fcvm?.hushed === true && event.stopImmediatePropagation(),
            true);
}
