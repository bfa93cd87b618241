/* The part of a page that html, text, links and markdown are made of: --within and --main. */
fcvm.part = (() => {
    const {all, find, ancestors, shownFrames, Restyling} = fcvm.dom;
    const LANDMARKS = 'nav, dialog, search, [role=navigation], [role=banner], [role=contentinfo],' +
        '[role=search], [role=dialog], [role=alertdialog], [role=menubar]';
    const NAMED = new RegExp(
        '(^|[-_ ])(nav|navbar|navigation|docnav|menu|sidebar|breadcrumbs?|footer|masthead|banner|' +
            'cookies?|consent|share|social|related|newsletter|ads?|advert|skip|pagination|toolbar)($|[-_ ])',
        'i');

    const length = element => element.textContent.replace(/\s+/g, '').length;
    const linked = element => all('a[href]', element).reduce((sum, link) => sum + length(link), 0);
    const inside = (node, elements) => [node, ...ancestors(node)].some(each => elements.has(each));

    /* What the page marks as its content, if it marks just one thing. */
    function marked(root) {
        for (const selector of ['main, [role=main]', 'article']) {
            const found = new Set(all(selector, root).filter(element => element.checkVisibility()));
            const outermost =
                [...found].filter(each => !ancestors(each).some(above => found.has(above)));
            if (outermost.length === 1) return outermost[0];
        }
        return null;
    }

    const isPermalink = element =>
        element.matches('a[href*="#"]') && /^[¶#§🔗]$/u.test(element.textContent.trim());

    /* Within marked content, an aside is as often a footnote, and goes only if it is mostly links.
     */
    function isBoilerplate(element, inContent, total) {
        if (element.matches(LANDMARKS) || isPermalink(element)) return true;
        const edge =
            element.matches('header, footer') && !inContent && !element.closest('article, section');
        const suspect = edge || element.matches('aside, [role=complementary]') ||
            (NAMED.test(`${element.getAttribute('id')} ${element.getAttribute('class')}`) &&
             !element.closest('pre, code, p, h1, h2, h3, h4, h5, h6'));
        if (!suspect)
            return getComputedStyle(element).position === 'fixed' && length(element) < total / 2;
        const own = length(element), links = linked(element);
        return links > own / 2 || (!inContent && own - links < total / 2);
    }

    /* {root, omitted}. The options are about the page, and a frame in it is taken whole. */
    function choose({within, main}) {
        const omitted = new Set();
        let root = document.body ?? document.documentElement;

        if (window !== top || !root) return {root, omitted};
        if (within !== null) root = find(within);
        if (main && root) {
            const content = marked(root);
            root = content ?? root;
            const total = length(root) - linked(root);
            for (const element of all('*', root))
                if (isBoilerplate(
                        element, content !== null || root.matches('main, article'), total))
                    omitted.add(element);
        }
        return {root, omitted};
    }

    let chosen;

    /* A task for frames_visit(), of read(root, omitted, inner). It gives null if there is no root.
     */
    const task = read => ({
        frames(options) {
            chosen = choose(options);
            return chosen.root ?
                shownFrames(chosen.root).filter(frame => !inside(frame, chosen.omitted)) :
                [];
        },
        run(options, inner) {
            if (!chosen.root) return window === top && options.within !== null ? null : '';
            const restyling = new Restyling();
            restyling.reveal();
            try {
                return read(chosen.root, chosen.omitted, inner, options);
            } finally {
                restyling.restore();
            }
        }
    });

    /* The children that are drawn, and for an element its style; or null if it is not drawn. */
    function shown(element) {
        const style = getComputedStyle(element);
        if (style.display === 'none' ||
            (style.display !== 'contents' && !element.checkVisibility()))
            return null;
        const closed = element instanceof HTMLDetailsElement && !element.open;
        const opaque = style.contentVisibility === 'hidden' ||
            element.matches('textarea, video, audio, canvas, iframe, noscript');
        const nodes = opaque ? [] : fcvm.dom.children(element);
        return {style, nodes: closed ? nodes.filter(node => node.localName === 'summary') : nodes};
    }

    /* A text node as it is drawn, but for the spaces at the ends of lines. */
    function words(node, style) {
        if (style.visibility !== 'visible') return '';
        const spaces = {
            collapse: /[ \t\r\n\f]+/g,
            'preserve-breaks': /[ \t]+/g
        }[style.whiteSpaceCollapse];
        return spaces ? node.data.replace(spaces, ' ') : node.data;
    }

    return {choose, task, shown, words};
})();
