/*
 * The markdown format: CommonMark with GitHub's tables. It is made from the page as it is drawn, so
 * what is hidden stays out, and a style decides what is a block. A page's text stays text.
 *
 * Each node gives a list of pieces. A string is part of a line, as a draft of markdown_line.js. An
 * object is a block: it has a `draft` of itself for a place that takes one line, and unless it is a
 * paragraph or a heading, its Markdown as `block`.
 */
fcvm.markdown = (() => {
    const {task, shown, words} = fcvm.part;
    const line = fcvm.markdownLine;
    let omitted, inner, linked;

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

    /* What an element shows, with its spaces and line ends as they are. */
    function verbatim(element) {
        const {style, nodes} = (!omitted.has(element) && shown(element)) || {nodes: []};
        const text = nodes
                         .map(
                             node => node instanceof Text ? words(node, style) :
                                 node instanceof Element  ? verbatim(node) :
                                                            '')
                         .join('');
        const ends = style &&
            (element.localName === 'br' || (style.display === 'block' && !text.endsWith('\n')));
        return ends ? text + '\n' : text;
    }

    function codeBlock(element) {
        const text = line.text(verbatim(element)).replace(/^\n+/, '').trimEnd(),
              ticks = line.fence(text, 3);
        const around = [
            element.querySelector('code'), element, element.parentElement,
            element.parentElement?.parentElement
        ];
        const names = around.map(each => each?.getAttribute('class')).join(' ');
        const language =
            /\b(?:language|lang|highlight(?:-source)?)-(?!default|none)([\w+#]+)/.exec(names)
                ?.[1] ??
            '';
        return block(
            text && `${ticks}${language}\n${text}\n${ticks}`,
            text.split('\n').map(line.code).join('\n'));
    }

    /* Only a list that starts from 1 can follow a line of text at once. */
    const gapBefore = piece => /^(-|1\.) /.test(piece.list ? piece.block : '') ? '\n' : '\n\n';

    function list(element, pieces) {
        let number =
            element instanceof HTMLOListElement ? Math.min(Math.max(element.start, 0), 1e8) : null;
        const items = [];

        for (const piece of blocks(pieces)) {
            if (piece.item || !items.length)
                items.push([piece]);
            else
                items.at(-1).push(piece);
        }
        const marked =
            items.map(each => ({mark: number === null ? '- ' : `${number++}. `, ...item(each)[0]}));
        return block(
            marked
                .map(
                    ({mark, block}) =>
                        mark + indent(block, ' '.repeat(mark.length), '').slice(mark.length))
                .join('\n'),
            marked.map(({mark, draft}) => mark + draft).join('\n'), {list: true});
    }

    function item(pieces) {
        const parts = blocks(pieces).map((each, i) => (i ? gapBefore(each) : '') + written(each));
        return block(parts.join(''), oneLine(pieces), {item: true});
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
        const width = grid.reduce((most, row) => Math.max(most, row.length), 0);
        const draft = grid.map(cells => cells.join(' ')).join('\n');
        const row = cells =>
            `| ${Array.from({length: width}, (_, x) => line.cell(cells[x] ?? '')).join(' | ')} |`;
        const headed = rows[0].parentNode.localName === 'thead' ||
            [...rows[0].cells].slice(1).every(cell => cell.localName === 'th');
        const lines = [headed ? grid.shift() : [], Array(width).fill('---'), ...grid].map(row);
        return [
            ...(element.caption ? convert(element.caption) : []),
            ...block(width && lines.join('\n'), draft)
        ];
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

    function quotation(element, content) {
        const pieces = content(), text = joined(pieces);
        return block(text && indent(text, '> ', '>'), oneLine(pieces));
    }

    const rules = {
        a: link,
        b: emphasis('strong', 'b, strong'),
        blockquote: quotation,
        br: () => ['\n'],
        code,
        del: emphasis('del', 'del, s'),
        em: emphasis('em', 'em, i'),
        hr: () => block('---', ''),
        img: image,
        input: element => element.type === 'checkbox' && element.closest('li') ?
            [line.ours(element.checked ? '[x]' : '[ ]') + ' '] :
            [],
        li: (element, content) => item(content()),
        pre: codeBlock,
        select: element => [line.text(
            [...element.selectedOptions].map(option => option.text).join(', '))],
        sup: (element, content) =>
            element.querySelector('a') || element.closest('a') ? content() : tagged('sup', content),
        sub: (element, content) => tagged('sub', content),
        table,
        ul: (element, content) => list(element, content()),
    };
    for (const [name, like] of Object.entries({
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

    function convert(element) {
        const {style, nodes} = (!omitted.has(element) && shown(element)) || {};
        if (!style) return [];
        if (inner.has(element)) return block(inner.get(element)?.block, inner.get(element)?.draft);
        const content = () => nodes.flatMap(
            node => node instanceof Text ? line.text(words(node, style)) :
                node instanceof Element  ? convert(node) :
                                           []);
        const known = element instanceof HTMLElement && style.visibility === 'visible' &&
            Object.hasOwn(rules, element.localName);
        const pieces = known ? rules[element.localName](element, content) : content();
        return /^(inline|contents|ruby|math)/.test(style.display) ? pieces : [{}, ...pieces, {}];
    }

    const markdown = task((root, ...rest) => {
        [omitted, inner] = rest;
        const pieces = convert(root);
        return window === top ? joined(pieces) : {block: joined(pieces), draft: oneLine(pieces)};
    });

    return {markdown};
})();
