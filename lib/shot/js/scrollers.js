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

    const isLarge = box => box.clientWidth * box.clientHeight > innerWidth * innerHeight / 16;

    const mainOf = test => pageExtra(axes[0]) > innerHeight / 2 ?
        [] :
        all('*').filter(box => test(box) && isMain(box));
    const main = () => mainOf(box => axes.some(axis => hidden(box, axis)));

    /* An application's status bar may be placed by coordinates, and then makes no way by itself. */
    function placedBelow(element) {
        const isPlaced = each => getComputedStyle(each).position === 'absolute';
        const edge = element.getBoundingClientRect().bottom - 1;
        const siblings = isPlaced(element) ? [...element.parentElement?.children ?? []] : [];
        return siblings.map(each => [each, each.getBoundingClientRect().top])
            .filter(([each, top]) => top >= edge && isPlaced(each));
    }

    /* Room to scroll past the end, which grows with the box, is no loss. */
    function hidesContent(box, axis) {
        const edge = box.getBoundingClientRect().bottom;
        return hidden(box, axis) > 0 &&
            (axis !== axes[0] || box.scrollTop > 0 ||
             children(box).some(node => node.data?.trim()) ||
             all('*', box).some(
                 each => each.getBoundingClientRect().bottom > edge + 1 &&
                     (!each.children.length || children(each).some(node => node.data?.trim()))));
    }

    /*
     * Makes a box and all around it larger by `extra`, as a larger window would; but what is sized
     * by the window or by the box keeps its size, or there would be no end to it.
     */
    function grow(box, axis, extra, restyling) {
        const measured = elements => elements.map(element => [element, element[axis.outer]]);
        const chain = measured([box, ...ancestors(box)]);
        const content = measured(children(box).filter(node => node instanceof HTMLElement));
        const border = {'box-sizing': 'border-box'};
        const below = axis === axes[0] ? chain.flatMap(([element]) => placedBelow(element)) : [];

        for (const [element, size] of chain) {
            if (getComputedStyle(element).position === 'fixed')
                restyling.set(element, {position: 'absolute'});
            if (element[axis.inner] && element[axis.outer] < size + extra)
                restyling.set(element, {...border, [`min-${axis.size}`]: `${size + extra}px`});
        }
        for (const [element, top] of below)
            if (element.getBoundingClientRect().top === top)
                restyling.set(element, {translate: `0 ${extra}px`});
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

    /* The part of the window through which a box, or the page, is seen. */
    const sightOf = box => box === document.scrollingElement ?
        {top: 0, height: innerHeight} :
        {top: box.getBoundingClientRect().top, height: box.clientHeight};

    /*
     * A link for screen readers is often put far to the left. On a page that is written from the
     * right, that side can be scrolled to, and so the page seems that much wider.
     */
    function dropStrays(restyling) {
        if (pageExtra(axes[1]) < 500) return;
        const isFarOut = (style, side) => [side, `margin-${side}`].some(name => {
            const {value, unit} = style.get(name);
            return value <= (unit === 'percent' ? -100 : -500);
        });

        for (const element of all('*')) {
            const {left, right} = element.getBoundingClientRect();
            const side = right <= 0 ? 'left' : left >= innerWidth ? 'right' : null;
            if (side && /absolute|relative/.test(getComputedStyle(element).position) &&
                isFarOut(element.computedStyleMap(), side))
                restyling.set(element, {[side]: '0', [`margin-${side}`]: '0', opacity: '0'});
        }
    }

    return {
        axes,
        hidden,
        hidesContent,
        pageExtra,
        isMain,
        isLarge,
        mainOf,
        main,
        sightOf,
        grow,
        unpinContent,
        dropStrays
    };
})();
