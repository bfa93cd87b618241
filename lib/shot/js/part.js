/* The part of a page that html, text, links and markdown are made of: --within and --main. */
fcvm.part = (() => {
    const {find, ancestors, shownFrames, Restyling} = fcvm.dom;
    const {unfolded} = fcvm.shown;

    const inside = (node, elements) => [node, ...ancestors(node)].some(each => elements.has(each));

    function revealed(read) {
        const restyling = new Restyling();
        restyling.reveal();
        try {
            return read();
        } finally {
            restyling.restore();
        }
    }

    /* {root, omitted}. The options are about the page, and a frame in it is taken whole. */
    function choose({within, main}) {
        const omitted = new Set();
        let root = document.body ?? document.documentElement;

        if (window !== top || !root) return {root, omitted};
        if (within !== null) root = find(within);
        return main && root ? revealed(() => unfolded(() => fcvm.mainContent.choose(root))) :
                              {root, omitted};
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
            return revealed(() => read(chosen.root, chosen.omitted, inner, options));
        }
    });

    return {choose, task};
})();
