/*
 * Whether settle.js may have anything to do. Most pages need none of it, and this runs in the
 * page's own world, which spares them the making of ours.
 */
(maySlide => {
    const root = document.documentElement;
    const isComing = image => !image.complete && image.getBoundingClientRect().top < innerHeight;

    /* Layout is what asks for the fonts in use. */
    const tall = root.scrollHeight > innerHeight;
    if (document.fonts.status !== 'loaded' || window.length || document.getAnimations().length ||
        document.activeElement !== document.body || (maySlide && document.scripts.length) ||
        (tall && location.hash && getComputedStyle(root).scrollBehavior === 'smooth') ||
        document.activeViewTransition || [...document.images].some(isComing) ||
        document.querySelector('animate, animateMotion, animateTransform, set, video, canvas'))
        return true;
    const elements = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    while (elements.nextNode())
        if (elements.currentNode.shadowRoot) return true;
    return false;
})
