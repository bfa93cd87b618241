/* The text and links formats. */
fcvm.text = (() => {
    const {all, find, children, ancestors} = fcvm.dom;
    const {task} = fcvm.part, {shown, words} = fcvm.shown, {code, formula, widgets} = fcvm;

    /* Joins strings, and numbers that each ask for at least so many line ends, and items' labels.
     */
    function join(pieces) {
        const out = [];
        let breaks = 0, space = false, last = '\n', label = '';

        for (let piece of pieces) {
            if (typeof piece === 'number') {
                breaks = Math.max(breaks, piece);
            } else if (piece === ' ') {
                space = true;
            } else if (piece?.label) {
                label += piece.label;
            } else if (piece) {
                if (breaks && out.length)
                    out.push('\n'.repeat(breaks));
                else if (space && !/[\n\t ]/.test(last) && !/^[\n\t]/.test(piece))
                    out.push(' ');
                out.push(label, piece);
                [breaks, space, last, label] = [0, false, piece.at(-1), ''];
            }
        }
        return out.join('');
    }

    /* innerText sees neither shadow roots nor frames, so it serves for blocks that hold none. */
    function read(root, omitted, inner, {fields}) {
        const elements = [root, ...all('*', root)];
        const formulas = formula.find(elements), items = new Map(elements.flatMap(widgets.numbers));
        code.gutters(elements).forEach(gutter => omitted.add(gutter));
        const blocks =
            new Set(elements.filter(each => each.children.length && code.isBlock(each, omitted)));
        const special = elements.filter(
            each => each.shadowRoot || each.matches('slot, input, select, textarea, [role=row]') ||
                [omitted, inner, formulas, items, blocks].some(set => set.has(each)));
        const mixed = new Set(special.flatMap(each => [each, ...ancestors(each)]));
        const pieces = [], done = new Set();

        function add(element) {
            const {style, nodes} =
                (!omitted.has(element) && !done.has(element) && shown(element)) || {};
            if (!style) return;
            const {display} = style, flows = /^(inline|contents|ruby|math)/.test(display);
            const breaks = element.localName === 'p' ? 2 :
                flows || display === 'table-cell'    ? 0 :
                                                       1;

            const held = widgets.held(element), grid = widgets.grid(element);

            pieces.push(breaks);
            if (items.get(element)?.label && element.textContent.trim())
                pieces.push({label: `${items.get(element).label}. `});
            if (inner.has(element))
                pieces.push(1, inner.get(element), 1);
            else if (element.localName === 'br')
                pieces.push('\n');
            else if (held !== null)
                pieces.push(' ', fields && style.visibility === 'visible' ? held : '', ' ');
            else if (formulas.has(element))
                pieces.push(`$${formulas.get(element).tex}$`);
            else if (blocks.has(element))
                pieces.push(code.verbatim(element, omitted).replace(/\n$/, ''));
            else if (grid)
                addGrid(grid, element);
            else if (!flows && !mixed.has(element) && element instanceof HTMLElement)
                pieces.push(element.innerText);
            else
                nodes.forEach(
                    node => node instanceof Text ? addWords(node, style) :
                                                   node instanceof Element && add(node));
            pieces.push(display === 'table-cell' && element.nextElementSibling ? '\t' : breaks);
        }

        function addGrid({rows, cells}, element) {
            const textOf = cell => {
                const start = pieces.length;
                if (cell) add(cell);
                return join(pieces.splice(start)).replace(/\s+/g, ' ').trim();
            };
            for (const line of cells) pieces.push(1, Array.from(line, textOf).join('\t'), 1);
            rows.forEach(row => done.add(row));
            children(element).forEach(node => node instanceof Element && add(node));
        }

        function addWords(node, style) {
            const text = words(node, style);
            const cased = {
                uppercase: text.toUpperCase(),
                lowercase: text.toLowerCase()
            }[style.textTransform] ??
                text;
            pieces.push(
                ...(style.whiteSpaceCollapse === 'collapse' ? cased.split(/(^ | $)/) : [cased]));
        }

        if (!(root instanceof HTMLElement)) return root.textContent;
        if (!mixed.size || !shown(root)) return root.innerText;
        add(root);
        return join(pieces);
    }

    function list(root, omitted, inner, {within, main, visible}) {
        const urls = new Set();

        for (const stack = [within === null && !main ? document.documentElement : root];
             stack.length;) {
            const node = stack.pop();
            if (!(node instanceof Element) || omitted.has(node)) continue;
            if ((node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement) &&
                (!visible || node.checkVisibility({visibilityProperty: true})))
                urls.add(node.href);
            inner.get(node)?.split('\n').forEach(url => urls.add(url));
            /* A child that no slot takes is hidden, as many links are. */
            const unslotted =
                node.shadowRoot ? [...node.children].filter(child => !child.assignedSlot) : [];
            for (const child of [...children(node), ...unslotted].reverse()) stack.push(child);
        }
        return [...urls].filter(url => /^https?:\S+$/.test(url)).join('\n');
    }

    /* For when the text is empty: whether the page has some that is hidden, or draws its own. */
    function hasUnread(within) {
        const root = within === null ? document.body : find(within);
        const isWords = node => node instanceof Text && node.data.trim();
        return !!root &&
            [root, ...all('*', root)].some(
                each => each.matches('canvas, embed') ||
                    (!each.closest('script, style, noscript, title') &&
                     children(each).some(isWords)));
    }

    return {text: task(read), links: task(list), hasUnread};
})();
