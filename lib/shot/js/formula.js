/* Formulas. A page often has each one twice or more: to be seen, to be read aloud, and as TeX. */
fcvm.formula = (() => {
    /** @typedef {{tex: string, alone: boolean}} Formula */
    const WRAPPERS = [
        '.katex-display', '.katex', 'mjx-container', '.mwe-math-element', '.MathJax_Display',
        '.MathJax', '.MathJax_CHTML', '.MathJax_SVG'
    ];

    /** @type {(tex: string|undefined) => string} */
    const group = (tex = '') => [...tex].length === 1 ? tex : `{${tex}}`;

    /** @type {Record<string, (parts: string[]) => string>} */
    const LAYOUTS = {
        msub: ([base, below]) => `${group(base)}_${group(below)}`,
        msup: ([base, above]) => `${group(base)}^${group(above)}`,
        msubsup: ([base, below, above]) => `${group(base)}_${group(below)}^${group(above)}`,
        munder: ([base, below]) => `\\underset{${below}}{${base}}`,
        mover: ([base, above]) => `\\overset{${above}}{${base}}`,
        munderover: parts => LAYOUTS.msubsup(parts),
        mfrac: ([above, below]) => `\\frac{${above}}{${below}}`,
        msqrt: parts => `\\sqrt{${parts.join('')}}`,
        mroot: ([base, degree]) => `\\sqrt[${degree}]{${base}}`,
        mtable: rows => `\\begin{matrix}${rows.join(' \\\\ ')}\\end{matrix}`,
        mtr: cells => cells.join(' & '),
        mphantom: () => '',
        semantics: ([first]) => first ?? '',
    };

    /**
     * TeX for MathML that comes without it.
     * @type {(element: Element) => string}
     */
    function translate(element) {
        const name = element.localName;

        if (element.children.length) {
            const parts = [...element.children].map(translate);
            return Object.hasOwn(LAYOUTS, name) ? LAYOUTS[name](parts) : parts.join('');
        }
        const text =
            element.textContent.replace(/[\u2061-\u2064]/g, '')
                .replace(/[\\{}$%#&_]/g, sign => sign === '\\' ? '\\backslash ' : '\\' + sign);
        return name === 'mtext' ? `\\text{${text}}` :
            name === 'mi' && /^\w\w/.test(text) ? `\\mathrm{${text}}` :
                                                  text.trim();
    }

    /** @type {(math: Element) => string} */
    const sourceOf = math =>
        math.querySelector('annotation[encoding*=tex i]:not([encoding^="text/"])')?.textContent ??
        math.getAttribute('alttext') ?? math.getAttribute('data-latex') ?? translate(math);

    /**
     * Each formula among `elements`, under the element that holds all its forms.
     * @type {(elements: Element[]) => Map<Element, Formula>}
     */
    function find(elements) {
        /** @type {Map<Element, Formula>} */
        const found = new Map();
        /** @type {(holder: Element, tex: string, alone: boolean) => unknown} */
        const add = (holder, tex, alone) => tex.trim() &&
            found.set(
                holder, {tex: tex.replace(/(?<!\\)%.*\n/g, '').replace(/\s+/g, ' ').trim(), alone});

        for (const element of elements) {
            if (element.localName === 'math') {
                const wrapper = WRAPPERS.map(css => element.closest(css)).find(Boolean);
                add(wrapper ?? element, sourceOf(element),
                    element.getAttribute('display') === 'block');
            } else if (
                element instanceof HTMLScriptElement && element.type.startsWith('math/tex')) {
                /* MathJax 2 leaves the source after what it made of it. */
                const drawn = element.previousElementSibling;
                if (drawn?.matches('[class*=MathJax], .MJXc-display'))
                    add(drawn, element.text, element.type.includes('display'));
            } else if (element.matches('mjx-math[data-latex], [data-mml-node=math][data-latex]')) {
                const wrapper = element.closest('mjx-container') ?? element;
                add(wrapper, sourceOf(element), wrapper.hasAttribute('display'));
            }
        }
        return found;
    }

    return {find};
})();
