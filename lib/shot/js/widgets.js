/* What fields, grids and numbered lists say to a reader, which is not in their text nodes. */
fcvm.widgets = (() => {
    const {children} = fcvm.dom, {shown} = fcvm.shown;
    const GRID = '[role=grid], [role=treegrid], [role=table]', ROW = '[role=row], tr';
    const CELL = '[role=cell], [role=gridcell], [role=columnheader], [role=rowheader], td, th';

    /**
     * A button that shows the password makes an ordinary field of it.
     * @type {(field: HTMLInputElement|HTMLTextAreaElement) => boolean}
     */
    const isPassword = field => field.type === 'password' ||
        /passw|passphrase|passcode|pwd|\bpass\b/i.test(
            `${field.autocomplete} ${field.name} ${field.id}`) ||
        getComputedStyle(field).getPropertyValue('-webkit-text-security') !== 'none';

    /** @type {(select: HTMLSelectElement) => string} */
    function chosen(select) {
        if (!select.multiple && select.size < 2) return select.selectedOptions[0]?.label ?? '';
        return [...select.options]
            .filter(option => !option.hidden)
            .map(option => (option.selected ? '[x] ' : '') + option.label)
            .join('\n');
    }

    /**
     * What a field holds, or null if the element is no field.
     * @type {(element: Element) => string|null}
     */
    function held(element) {
        if (element instanceof HTMLSelectElement) return chosen(element);
        if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement))
            return null;
        if (element instanceof HTMLInputElement && /checkbox|radio/.test(element.type)) {
            const isSeen = element.checkVisibility({opacityProperty: true}) ||
                [...element.labels ?? []].some(label => label.innerText.trim());
            return !isSeen ? '' : element.checked ? '[x]' : '[ ]';
        }
        if (/submit|reset|button/.test(element.type)) return element.value;
        /* An editor takes its keys through a field that is not seen. */
        if (isPassword(element) || element.offsetWidth < 4 || element.offsetHeight < 4 ||
            getComputedStyle(element).opacity === '0')
            return '';
        if (element instanceof HTMLInputElement && element.files)
            return [...element.files].map(file => file.name).join(', ');
        return element.value;
    }

    /**
     * The outermost elements below this one that match.
     * @type {(element: Element, css: string) => Element[]}
     */
    const below = (element, css) => children(element).flatMap(
        (/** @type {Node} */ node) => !(node instanceof Element) || !shown(node) ? [] :
            node.matches(css)                                                    ? [node] :
                                                                                   below(node, css));

    /** @type {(element: Element) => Element[]} */
    const cellsOf = element => [...element.children].filter(shown).flatMap(
        child => child.matches(CELL)  ? [child] :
            child.querySelector(CELL) ? cellsOf(child) :
            child.textContent.trim()  ? [child] :
                                        []);

    /**
     * The cells of an ARIA grid by row and column, with holes; or null if it is not one. A grid
     * that recycles its rows has them in any order, and one with frozen columns has each in parts.
     * @type {(element: Element) => {rows: Element[], cells: Element[][]}|null}
     */
    function grid(element) {
        if (element instanceof HTMLTableElement || !element.matches(GRID)) return null;
        const rows = below(element, ROW), isNumbered = rows.every(row => row.ariaRowIndex);
        /** @type {Map<number, Element[]>} */
        const lines = new Map();

        rows.forEach((row, i) => {
            const y = isNumbered ? Number(row.ariaRowIndex) : i, line = lines.get(y) ?? [];
            for (const cell of cellsOf(row)) {
                const x = Number(cell.ariaColIndex) - 1;
                line[x >= 0 && x < 1000 && !line[x] ? x : line.length] = cell;
            }
            if (line.length) lines.set(y, line);
        });
        const cells = [...lines].sort(([a], [b]) => a - b).map(([, line]) => line);
        return cells.length > 1 && cells.some(line => line.length > 1) ? {rows, cells} : null;
    }

    /** @type {(number: number) => string} */
    const letters = number => number < 1 ?
        '' :
        letters(Math.floor((number - 1) / 26)) + String.fromCharCode(97 + (number - 1) % 26);

    /** @type {(number: number) => string} */
    const roman = number => ['m', 'cdm', 'xlc', 'ivx']
                                .map(([one, five, ten], place) => {
                                    const digit = Math.floor(number / 10 ** (3 - place)) % 10;
                                    if (digit % 5 === 4) return one + (digit > 5 ? ten : five);
                                    return (digit > 4 ? five : '') + one.repeat(digit % 5);
                                })
                                .join('');

    /**
     * The number of each item of an <ol>, and its label: "3", "c" or "III", or "" if none is drawn.
     * @type {(list: Element) => [Element, {number: number, label: string}][]}
     */
    function numbers(list) {
        if (!(list instanceof HTMLOListElement)) return [];
        const items = below(list, 'li, ol, ul').filter(item => item.localName === 'li');
        const step = list.reversed ? -1 : 1;
        let number =
            (list.reversed && !list.hasAttribute('start') ? items.length : list.start) - step;

        return items.map(item => {
            const {listStyleType: type, display} = getComputedStyle(item);
            const own = parseInt(item.getAttribute('value') ?? '');
            number = Math.abs(own) < 1e9 ? own : number + step;
            const spell = /-(alpha|latin)$/.test(type) ? letters :
                /-roman$/.test(type)                   ? roman :
                                                         String;
            const label = number > 0 && number < 4000 ? spell(number) : String(number);
            const isDrawn = display === 'list-item' && !/^(none|disc|circle|square|")/.test(type);
            return [
                item,
                {number,
                 label: !isDrawn         ? '' :
                     /^upper/.test(type) ? label.toUpperCase() :
                                           label}
            ];
        });
    }

    return {held, grid, numbers};
})();
