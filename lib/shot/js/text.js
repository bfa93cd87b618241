/* The text and links formats. */
fcvm.text = (() => {
    const {all, children, ancestors} = fcvm.dom;
    const {task, shown, words} = fcvm.part;

    /* Joins strings, and numbers that each ask for at least so many line ends. */
    function join(pieces) {
        const out = [];
        let breaks = 0, space = false, last = '\n';

        for (let piece of pieces) {
            if (typeof piece === 'number') {
                breaks = Math.max(breaks, piece);
            } else if (piece === ' ') {
                space = true;
            } else if (piece) {
                if (breaks && out.length)
                    out.push('\n'.repeat(breaks));
                else if (space && !/[\n\t ]/.test(last) && !/^[\n\t]/.test(piece))
                    out.push(' ');
                out.push(piece);
                [breaks, space, last] = [0, false, piece.at(-1)];
            }
        }
        return out.join('');
    }

    /* innerText sees neither shadow roots nor frames, so it serves for blocks that hold none. */
    function read(root, omitted, inner) {
        const special = [root, ...all('*', root)].filter(
            each => each.shadowRoot || each instanceof HTMLSlotElement || omitted.has(each) ||
                inner.has(each));
        const mixed = new Set(special.flatMap(each => [each, ...ancestors(each)]));
        const pieces = [];

        function add(element) {
            const {style, nodes} = (!omitted.has(element) && shown(element)) || {};
            if (!style) return;
            const {display} = style, flows = /^(inline|contents|ruby|math)/.test(display);
            const breaks = element.localName === 'p' ? 2 :
                flows || display === 'table-cell'    ? 0 :
                                                       1;

            pieces.push(breaks);
            if (inner.has(element))
                pieces.push(1, inner.get(element), 1);
            else if (element.localName === 'br')
                pieces.push('\n');
            else if (
                (!flows || element.localName === 'select') && !mixed.has(element) &&
                element instanceof HTMLElement)
                pieces.push(element.innerText);
            else
                nodes.forEach(
                    node => node instanceof Text ? addWords(node, style) :
                                                   node instanceof Element && add(node));
            pieces.push(display === 'table-cell' && element.nextElementSibling ? '\t' : breaks);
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

    return {text: task(read), links: task(list)};
})();
