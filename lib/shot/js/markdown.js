/*
 * The markdown format: CommonMark with GitHub's tables. It is made from the page as it is drawn, so
 * what is hidden stays out unless it is only folded, and a style decides what is a block. A page's
 * text stays text.
 *
 * Each node gives a list of pieces. A string is part of a line, as a draft of markdown_line.js. An
 * object is a block: it has a `draft` of itself for a place that takes one line, and unless it is a
 * paragraph or a heading, its Markdown as `block`.
 */
fcvm.markdown = (() => {
    const {all} = fcvm.dom, {task} = fcvm.part, {shown, words, unfolded} = fcvm.shown;
    const {formula, widgets} = fcvm;
    const line = fcvm.markdownLine;
    let omitted, inner, linked, formulas, numbers;

    const isBlock = piece => typeof piece !== 'string';
    const block = (text, draft, more) => text ? [{block: text, draft, ...more}] : [];

    /* The same pieces, with each run of strings made a paragraph. */
    function blocks(pieces) {
        const found = [];
        let run = '';

        for (const piece of [...pieces, {}]) {
            if (isBlock(piece)) {
                if (run.trim()) found.push({draft: run.trim()});
                if (piece.block || piece.draft) found.push(piece);
                run = '';
            } else {
                run += piece;
            }
        }
        return found;
    }

    const written = each => each.block ??
        (each.level ? `${'#'.repeat(each.level)} ${line.heading(each.draft)}` :
                      line.paragraph(each.draft));
    const joined = pieces => blocks(pieces).map(written).join('\n\n');
    const oneLine = pieces => blocks(pieces).map(each => each.draft).join('\n');
    const indent = (text, prefix, blank) =>
        text.split('\n').map(each => each ? prefix + each : blank).join('\n');

    /* Marks cannot reach over blocks. */
    function wrap(pieces, mark) {
        return pieces.some(isBlock) ?
            [
                {},
                ...blocks(pieces).map(
                    each => each.block ? each : {...each, draft: mark(each.draft)})
            ] :
            [mark(pieces.join(''))];
    }

    const verbatim = element => fcvm.code.verbatim(element, omitted);

    function fenced(text, language, draft) {
        const ticks = line.fence(text, 3);
        return block(text && `${ticks}${language}\n${text}\n${ticks}`, draft);
    }

    function codeBlock(element) {
        const text = line.text(verbatim(element)).replace(/^\n+/, '').trimEnd();
        return fenced(
            text, fcvm.code.language(element), text.split('\n').map(line.code).join('\n'));
    }

    function math({tex, alone}) {
        const draft = line.math(tex);
        if (!alone) return [draft];
        return line.isPlainTex(tex) ? block(`$$${tex}$$`, draft) :
                                      fenced(line.text(tex), 'math', draft);
    }

    /* Only a list that starts from 1 can follow a line of text at once. */
    const gapBefore = piece => /^(-|1\.) /.test(piece.list ? piece.block : '') ? '\n' : '\n\n';

    /*
     * Markdown counts on from a list's first number, so after a jump another list begins, with the
     * other delimiter. It has no letters or Roman numerals, so those are the start of the text.
     */
    function list(element, pieces) {
        let next = element instanceof HTMLOListElement ? element.start : null, delimiter = '.';
        const items = [];

        for (const piece of blocks(pieces)) {
            if (piece.item || !items.length)
                items.push([piece]);
            else
                items.at(-1).push(piece);
        }
        const marked = items.map((each, i) => {
            const {number = next, label = ''} = each[0].place ?? {};
            if (next === null || /^[^\d]/.test(label)) return {mark: '- ', ...item(each)[0]};
            if (i && number !== next) delimiter = delimiter === '.' ? ')' : '.';
            next = number + 1;
            return {mark: `${Math.min(Math.max(number, 0), 1e8)}${delimiter} `, ...item(each)[0]};
        });
        return block(
            marked
                .map(
                    ({mark, block}) =>
                        mark + indent(block, ' '.repeat(mark.length), '').slice(mark.length))
                .join('\n'),
            marked.map(({mark, draft}) => mark + draft).join('\n'), {list: true});
    }

    function item(pieces, place) {
        const inside = blocks(pieces);
        if (/^[^\d]/.test(place?.label ?? '') && inside.length) {
            const first = inside[0].block || inside[0].level ? '' : inside.shift().draft;
            inside.unshift({draft: `${place.label}. ${first}`.trim()});
        }
        const parts = inside.map((each, i) => (i ? gapBefore(each) : '') + written(each));
        return block(parts.join(''), oneLine(inside), {item: true, place});
    }

    function tableOf(grid, headed) {
        const width = grid.reduce((most, row) => Math.max(most, row.length), 0);
        const draft = grid.map(cells => cells.join(' ')).join('\n');
        const row = cells =>
            `| ${Array.from({length: width}, (_, x) => line.cell(cells[x] ?? '')).join(' | ')} |`;
        const lines = [headed ? grid.shift() : [], Array(width).fill('---'), ...grid].map(row);
        return block(width && lines.join('\n'), draft);
    }

    /* What it holds besides its rows follows them. */
    function ariaGrid({rows, cells}, content) {
        const drafts = cells.map(row => row.map(cell => oneLine(convert(cell))));
        rows.forEach(row => omitted.add(row));
        return [
            ...tableOf(drafts, cells[0].some(cell => cell.matches('[role=columnheader], th'))),
            ...content()
        ];
    }

    /* A table that lays a page out, and holds no data, is just its cells one after another. */
    function table(element, content) {
        const rows = [...element.rows].filter(row => shown(row) && !omitted.has(row));
        const layout =
            element.matches('[role=presentation], [role=none], :has(table, h1, h2, h3)') ||
            rows.every(row => row.cells.length < 2) || rows.length < 2;
        if (layout) return [{}, ...content(), {}];
        const grid = rows.map(() => []);
        rows.forEach((row, y) => {
            let x = 0;
            for (const cell of [...row.cells].filter(shown)) {
                while (grid[y][x] !== undefined) x++;
                for (const line of grid.slice(y, y + (cell.rowSpan || grid.length)))
                    for (let i = 0; i < Math.min(cell.colSpan, 50); i++) line[x + i] = '';
                grid[y][x] = oneLine(convert(cell));
            }
        });
        const headed = rows[0].parentNode.localName === 'thead' ||
            [...rows[0].cells].slice(1).every(cell => cell.localName === 'th');
        return [...(element.caption ? convert(element.caption) : []), ...tableOf(grid, headed)];
    }

    /* A link cannot hold another. */
    function link(element, content) {
        if (linked || !/^(https?|mailto|tel|ftp):/.test(element.href)) return content();
        linked = true;
        const pieces = content();
        linked = false;
        return wrap(pieces, draft => line.link(draft, element.href));
    }

    /* A picture that is held in its URL would swamp the text. */
    function image(element) {
        const url = element.currentSrc || element.src;
        const speck = element.naturalWidth === 1 && element.naturalHeight === 1;
        return [
            /^https?:/.test(url) && !speck ? line.image(element.alt, url) :
                                             line.text(element.alt.replace(/\s+/g, ' ').trim())
        ];
    }

    /* Code that holds a link gives the link, with code in it. */
    function code(element, content) {
        const only = element.querySelector('a[href]'), text = verbatim(element);
        if (only && only.textContent.trim() !== text.trim()) return content();
        const pieces = [/^\s*/.exec(text)[0] && ' ', line.code(text), /\s$/.test(text) ? ' ' : ''];
        return only ? link(only, () => pieces) : pieces;
    }

    const tagged = (name, content) => wrap(content(), draft => line.tag(draft, name));
    const emphasis = (name, same) => (element, content) =>
        element.parentElement?.closest(same) ? content() : tagged(name, content);

    /* Some editors wrap a whole document in a <b> that is not bold. */
    const isLight = element =>
        element.style.fontWeight && getComputedStyle(element).fontWeight < 500;

    function quotation(element, content) {
        const pieces = content(), text = joined(pieces);
        return block(text && indent(text, '> ', '>'), oneLine(pieces));
    }

    function field(element) {
        const held = widgets.held(element);
        return [
            ' ', /checkbox|radio/.test(element.type) && held ? line.ours(held) : line.text(held),
            ' '
        ];
    }

    /* All of a set of tabs are there, one after another, so each needs its name. */
    function tabPanel(element, content) {
        const tab = element.ariaLabelledByElements?.find(each => each.role === 'tab');
        const name = line.text(tab?.textContent.replace(/\s+/g, ' ').trim() ?? ''),
              pieces = content();
        return name && blocks(pieces).length ? [{draft: line.tag(name, 'strong')}, ...pieces] :
                                               pieces;
    }

    const rules = {
        a: link,
        b: (element, content) =>
            isLight(element) ? content() : emphasis('strong', 'b, strong')(element, content),
        blockquote: quotation,
        br: () => ['\n'],
        code,
        del: emphasis('del', 'del, s'),
        em: emphasis('em', 'em, i'),
        hr: () => block('---', ''),
        img: image,
        button: (element, content) => [' ', ...content(), ' '],
        input: field,
        li: (element, content) => item(content(), numbers.get(element)),
        sup: (element, content) =>
            element.querySelector('a') || element.closest('a') ? content() : tagged('sup', content),
        sub: (element, content) => tagged('sub', content),
        table,
        ul: (element, content) => list(element, content()),
    };
    for (const [name, like] of Object.entries({
             select: 'input',
             textarea: 'input',
             strong: 'b',
             i: 'em',
             s: 'del',
             kbd: 'code',
             samp: 'code',
             tt: 'code',
             ol: 'ul',
             menu: 'ul'
         }))
        rules[name] = rules[like];
    for (let level = 1; level <= 6; level++)
        rules['h' + level] = (element, content) => [{level, draft: oneLine(content()).trim()}];

    function ruleFor(element) {
        const grid = widgets.grid(element), {localName, role} = element;
        if (grid) return (element, content) => ariaGrid(grid, content);
        if (fcvm.code.isBlock(element, omitted)) return codeBlock;
        if (Object.hasOwn(rules, localName)) return rules[localName];
        if (role === 'heading') return rules['h' + element.ariaLevel] ?? rules.h2;
        return role === 'tabpanel' ? tabPanel : null;
    }

    function convert(element) {
        const {style, nodes} = (!omitted.has(element) && shown(element)) || {};
        if (!style) return [];
        if (inner.has(element)) return block(inner.get(element)?.block, inner.get(element)?.draft);
        const content = () => nodes.flatMap(
            node => node instanceof Text ? line.text(words(node, style)) :
                node instanceof Element  ? convert(node) :
                                           []);
        const isVisible = style.visibility === 'visible';
        if (isVisible && formulas.has(element)) return math(formulas.get(element));
        const rule = isVisible && element instanceof HTMLElement && ruleFor(element);
        const pieces = rule ? rule(element, content) : content();
        return /^(inline|contents|ruby|math)/.test(style.display) ? pieces : [{}, ...pieces, {}];
    }

    const markdown = task((root, ...rest) => {
        [omitted, inner] = rest;
        const pieces = unfolded(() => {
            const elements = [root, ...all('*', root)];
            [formulas, numbers] =
                [formula.find(elements), new Map(elements.flatMap(widgets.numbers))];
            fcvm.code.gutters(elements).forEach(gutter => omitted.add(gutter));
            return convert(root);
        });
        return window === top ? joined(pieces) : {block: joined(pieces), draft: oneLine(pieces)};
    });

    return {markdown};
})();
