/* Scroll boxes: which of them stand for the page, and how to make one show all that it holds. */
fcvm.scrollers = (() => {
    const {all, children, ancestors} = fcvm.dom;
    const axes = [
        {
            size: 'height',
            outer: 'offsetHeight',
            inner: 'clientHeight',
            all: 'scrollHeight',
            overflow: 'overflowY'
        },
        {
            size: 'width',
            outer: 'offsetWidth',
            inner: 'clientWidth',
            all: 'scrollWidth',
            overflow: 'overflowX'
        }
    ];

    /* The viewport takes over the overflow of the root, and failing that of the body. */
    const isViewport = element => element === document.documentElement ||
        (element === document.body &&
         getComputedStyle(document.documentElement).overflow === 'visible');

    /* How much more there is to scroll to. Rounding alone makes one pixel. */
    function hidden(box, axis) {
        const extra = box[axis.all] - box[axis.inner];
        if (extra <= 1 || !box[axis.inner] || isViewport(box)) return 0;
        const overflow = getComputedStyle(box)[axis.overflow];
        /* A dialog often locks the body, which still holds the page. */
        const locked = box === document.body && axis === axes[0] && overflow === 'hidden';
        return locked || /auto|scroll/.test(overflow) ? extra : 0;
    }

    const pageExtra = axis => {
        const page = document.scrollingElement ?? document.documentElement;
        return page ? page[axis.all] - page[axis.inner] : 0;
    };

    /* Whether it fills a quarter of the viewport, on a page that hardly scrolls itself. */
    function isMain(box) {
        if (pageExtra(axes[0]) > innerHeight / 2) return false;
        const {top, bottom, left, right} = box.getBoundingClientRect();
        const area = Math.max(Math.min(bottom, innerHeight) - Math.max(top, 0), 0) *
            Math.max(Math.min(right, innerWidth) - Math.max(left, 0), 0);
        return area >= innerWidth * innerHeight / 4 &&
            box.checkVisibility({visibilityProperty: true, opacityProperty: true});
    }

    const mainOf = test => pageExtra(axes[0]) > innerHeight / 2 ?
        [] :
        all('*').filter(box => test(box) && isMain(box));
    const main = () => mainOf(box => axes.some(axis => hidden(box, axis)));

    /*
     * Makes a box and all around it larger by `extra`, as a larger window would; but what is sized
     * by the window or by the box keeps its size, or there would be no end to it.
     */
    function grow(box, axis, extra, restyling) {
        const measured = elements => elements.map(element => [element, element[axis.outer]]);
        const chain = measured([box, ...ancestors(box)]);
        const content = measured(children(box).filter(node => node instanceof HTMLElement));
        const border = {'box-sizing': 'border-box'};

        for (const [element, size] of chain) {
            if (getComputedStyle(element).position === 'fixed')
                restyling.set(element, {position: 'absolute'});
            if (element[axis.inner] && element[axis.outer] < size + extra)
                restyling.set(element, {...border, [`min-${axis.size}`]: `${size + extra}px`});
        }
        for (const [element, size] of content.filter(([each, old]) => each[axis.outer] > old))
            restyling.set(
                element, {...border, [`min-${axis.size}`]: '0', [`max-${axis.size}`]: `${size}px`});
    }

    /* Some pages scroll an empty body, and move a fixed copy of their content to match. */
    function unpinContent(restyling) {
        const height = pageExtra(axes[0]) + innerHeight;

        for (const box of document.querySelectorAll('body, body > *, body > * > *'))
            if (box.scrollHeight > innerHeight * 1.5 &&
                getComputedStyle(box).position === 'fixed' && box.offsetWidth > innerWidth * 0.9 &&
                (box === document.body || Math.abs(box.scrollHeight - height) < height / 20))
                grow(box, axes[0], box.scrollHeight - box.clientHeight, restyling);
    }

    /*
     * Paper has a size of its own, on which a box may overflow that does not now. So there the
     * boxes take whatever size their content has.
     */
    function preparePrint(rules) {
        const restyling = new fcvm.dom.Restyling(), sheet = new CSSStyleSheet();

        sheet.replaceSync(rules);
        document.adoptedStyleSheets.push(sheet);
        const scrolls = box =>
            hidden(box, axes[0]) || /auto|scroll/.test(getComputedStyle(box).overflowY);
        for (const box of mainOf(scrolls).flatMap(each => [each, ...ancestors(each)])) {
            restyling.set(box, {overflow: 'visible', height: 'auto', 'max-height': 'none'});
            if (/fixed|absolute/.test(getComputedStyle(box).position))
                restyling.set(box, {position: 'static'});
        }
    }

    return {axes, hidden, pageExtra, isMain, main, grow, unpinContent, preparePrint};
})();
