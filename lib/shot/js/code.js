/* Blocks of code, however a page builds them: as a <pre>, as an editor's lines, or as a table. */
fcvm.code = (() => {
    const {shown, words} = fcvm.shown;
    const GUTTER = /line-?n[ou]|lines?[-_]num|gutter|(blob|code)-num|\b(hljs-)?lnt?\b/i;

    /** @type {(element: Element) => boolean} */
    function isSetAsCode(element) {
        const style = getComputedStyle(element);
        return /^(preserve|break-spaces)$/.test(style.whiteSpaceCollapse) &&
            /mono|courier|consol|menlo|monaco/i.test(style.fontFamily);
    }

    /** @type {(node: Node) => boolean} */
    const hasText = node => /\S/.test(node.textContent ?? '');

    /** @type {(node: Node) => boolean} */
    function beginsWithCode(node) {
        const first = node instanceof Text ?
            node :
            document.createTreeWalker(node, NodeFilter.SHOW_TEXT, text => hasText(text) ? 1 : 3)
                .nextNode();
        const holder = first ? first.parentElement : node;
        return holder instanceof Element &&
            [holder, ...first ? [] : holder.children].some(isSetAsCode);
    }

    /**
     * Going from the leaves up, no element need be read once a child of it has other text.
     * @type {(elements: Element[]) => Element[]}
     */
    function withNumbersOnly(elements) {
        const worded = new Set();

        return elements.toReversed()
            .filter(element => {
                const text = worded.has(element) ? 'words' : element.textContent;
                if (!/[^\d\s]/.test(text)) return /\d/.test(text);
                worded.add(element.parentElement);
                return false;
            })
            .reverse();
    }

    /**
     * Whether code comes after it in its parent, if only an empty line of it.
     * @type {(element: Element) => boolean}
     */
    function precedesCode(element) {
        let next = element.nextSibling;

        for (let skipped = 0; next?.nextSibling && skipped < 4; skipped++, next = next.nextSibling)
            if (hasText(next) && !(next instanceof Element && GUTTER.test(next.className))) break;
        return beginsWithCode(next ?? element.parentNode ?? element) &&
            (!!next || getComputedStyle(element).userSelect === 'none');
    }

    /**
     * The line numbers among `elements`. A page marks them by name, or keeps them from being copied
     * or read aloud. Failing that, they are boxes of their own that count up.
     * @type {(elements: Element[]) => Element[]}
     */
    function gutters(elements) {
        const marked = /** @type {Element[]} */ ([]), boxed = /** @type {Element[]} */ ([]);

        for (const element of withNumbersOnly(elements)) {
            const parent = element.parentElement;
            if (!parent || element.children.length > 0 && element.matches('pre, code')) continue;
            const style = getComputedStyle(element);
            const isMarked = GUTTER.test(element.getAttribute('class') ?? '') ||
                element.ariaHidden === 'true' ||
                (style.userSelect === 'none' && getComputedStyle(parent).userSelect !== 'none');
            const isBoxed = !isMarked && element === parent.firstElementChild &&
                isSetAsCode(parent) &&
                (/inline-block|table-cell/.test(style.display) || style.float !== 'none' ||
                 /flex|grid/.test(getComputedStyle(parent).display));
            if ((isMarked || isBoxed) && precedesCode(element))
                (isMarked ? marked : boxed).push(element);
        }
        const numbers = boxed.map(element => Number(element.textContent));
        const counts = (/** @type {number} */ i) => numbers[i] + 1 === numbers[i + 1];
        return [...marked, ...boxed.filter((_, i) => counts(i) || counts(i - 1))];
    }

    /**
     * Each row of a table of code has one cell besides its number. Each line of some editors is a
     * <pre> of its own.
     * @type {(element: Element, omitted: Set<Element>) => boolean}
     */
    function isMadeOfLines(element, omitted) {
        if (element instanceof HTMLTableElement) {
            const rows = [...element.rows];
            return rows.some(hasText) && rows.every(row => {
                const cells = [...row.cells].filter(cell => !omitted.has(cell) && hasText(cell));
                return cells.length < 2 &&
                    cells.every(cell => cell.cellIndex > 0 && beginsWithCode(cell));
            });
        }
        const lines = element.children;
        return lines.length > 1 &&
            [...lines].every(
                line =>
                    line.matches('pre[class*=line i], div:has(> pre[class*=line i]:last-child)') &&
                    !line.textContent.includes('\n') && !line.querySelector('p, code'));
    }

    /** @type {(element: Element, omitted: Set<Element>) => boolean} */
    function isBlock(element, omitted) {
        if (element.localName === 'pre' || isMadeOfLines(element, omitted)) return true;
        return element.matches('div, code, samp, p') && isSetAsCode(element) &&
            !/^(inline|contents)/.test(getComputedStyle(element).display) &&
            !element.querySelector('p, h1, h2, h3, h4, li, table, img, iframe, input, textarea');
    }

    /**
     * What an element shows, with its spaces and line ends as they are.
     * @type {(root: Element, omitted: Set<Element>) => string}
     */
    function verbatim(root, omitted) {
        /** @type {string[]} */
        const parts = [];
        const endLine = () => parts.length && !parts.at(-1)?.endsWith('\n') && parts.push('\n');

        /** @type {(element: Element, inRow: boolean) => void} */
        function add(element, inRow) {
            const {style, nodes} = (!omitted.has(element) && shown(element)) || {};
            if (!style) return;
            const isRow = style.display === 'table-row' ||
                /grid/.test(style.display) && !element.matches('pre, code') ||
                (/flex/.test(style.display) && style.flexDirection === 'row');
            const isLine = !inRow && style.float === 'none' &&
                /^(block|flex|grid|list-item|flow-root|table|table-row)$/.test(style.display);
            const dropsSpace = isRow || /^(table|grid|flex)(?!-cell)/.test(style.display);

            if (isLine) endLine();
            const before = parts.length;
            for (const node of nodes) {
                if (node instanceof Element) add(node, isRow);
                if (!(node instanceof Text)) continue;
                const text = words(node, style).replace(/\u200b/g, '').replace(/\xa0/g, ' ');
                const isAtEdge = style.display !== 'inline' &&
                    (isLine || node === nodes[0] || node === nodes.at(-1));
                const isLayout = !hasText(node) &&
                    (dropsSpace || (style.whiteSpaceCollapse === 'collapse' && isAtEdge));
                if (text && !isLayout) parts.push(text);
            }
            const isBlankLine = isLine && parts.length === before &&
                element.getBoundingClientRect().height > 0 && style.position !== 'absolute';
            if (element.localName === 'br' || isBlankLine) parts.push('\n');
            if (isLine) endLine();
        }

        add(root, false);
        return parts.join('');
    }

    /** @type {(element: Element) => string} */
    function language(element) {
        const around = [
            element.querySelector('code'), element.querySelector('pre[class]'), element,
            element.parentElement, element.parentElement?.parentElement
        ];
        const names = around.map(each => each?.getAttribute('class')).join(' ');
        return /\b(?:language|lang|highlight(?:-source)?)-(?!default|none)([\w+#]+)/.exec(names)
                   ?.[1] ??
            /^[\w+#]+$/.exec(element.getAttribute('data-language') ?? '')?.[0] ?? '';
    }

    return {gutters, isBlock, verbatim, language};
})();
