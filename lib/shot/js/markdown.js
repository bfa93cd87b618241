/*
 * The markdown format: CommonMark with GitHub's tables. It is made from the page as it is drawn, so
 * what is hidden stays out, and a style decides what is a block. A page's text stays text.
 *
 * Each node gives a list of pieces. A string is part of a line, and {block} is whole lines.
 */
fcvm.markdown = (() => {
    const {task, shown, words} = fcvm.part;
    const BREAK = '\\\n';
    let omitted, inner;

    const escape = text =>
        text.replace(/[\\`*[\]<~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w+;)/gu, '\\$&');
    const escapeStart = line => line.replace(/^(\d+)([.)])(?= |$)/, '$1\\$2')
                                    .replace(/^(?:>|(?:#+|\+|-+|=+)(?= |$))/, '\\$&');
    const target = url =>
        url.replace(/[ ()<>\\|]/g, sign => '%' + sign.charCodeAt(0).toString(16).toUpperCase());
    const isBlock = piece => typeof piece !== 'string';
    const block = (text, more) => text ? [{block: text, ...more}] : [];

    function paragraph(strings) {
        const lines = strings.join('').split(BREAK).map(
            line => escapeStart(line.replace(/ {2,}/g, ' ').trim()));
        return lines.filter(Boolean).join(BREAK);
    }

    /* The same pieces, with each run of strings made a paragraph. */
    function blocks(pieces) {
        const found = [];
        let run = [];

        for (const piece of [...pieces, {}]) {
            if (isBlock(piece)) {
                found.push(
                    ...block(paragraph(run), {plain: true}), ...(piece.block ? [piece] : []));
                run = [];
            } else {
                run.push(piece);
            }
        }
        return found;
    }

    const joined = pieces => blocks(pieces).map(each => each.block).join('\n\n');
    const oneLine = (pieces, between) =>
        blocks(pieces)
            .map(each => each.line ?? each.block.replace(/\\?\n+/g, between))
            .join(between);

    /* Marks must touch the words that they are about, and cannot reach over blocks. */
    function wrap(pieces, before, after) {
        if (pieces.some(isBlock))
            return [
                {}, ...blocks(pieces).map(each => {
                    const [, level, rest] = /^(#+ )?(.*)$/s.exec(each.block);
                    return each.plain || level ?
                        {...each, block: (level ?? '') + before + rest + after} :
                        each;
                })
            ];
        const text = pieces.join(''),
              core = text.replace(/^(\s|\\\n)+/, '').replace(/(\s|\\\n)+$/, '');
        const at = text.indexOf(core);
        return core ? [text.slice(0, at) + before + core + after + text.slice(at + core.length)] :
                      pieces;
    }

    const fence = (text, least) => '`'.repeat(
        (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

    function span(text) {
        const core = text.replace(/\s+/g, ' ').trim(), ticks = fence(core, 1),
              pad = ticks.length > 1 ? ' ' : '';
        return core ? ticks + pad + core + pad + ticks : '';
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
        const text = verbatim(element).replace(/^\n+/, '').trimEnd(), ticks = fence(text, 3);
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
            {line: text.split('\n').map(span).join('<br>')});
    }

    function list(element, pieces) {
        let number = element instanceof HTMLOListElement ? Math.max(element.start, 0) : null;
        const items = [];

        for (const piece of blocks(pieces)) {
            if (piece.item || !items.length)
                items.push(piece.block);
            else
                items[items.length - 1] += (piece.list ? '\n' : '\n\n') + piece.block;
        }
        const text = items.map(item => {
            const mark = number === null ? '- ' : `${number++}. `;
            return mark +
                item.replace(
                    /\n(?=.)/g,
                    '\n' +
                        ' '.repeat(mark.length));
        });
        return block(text.join('\n'), {list: true});
    }

    function item(pieces) {
        const parts =
            blocks(pieces).map((each, i) => (i ? each.list ? '\n' : '\n\n' : '') + each.block);
        return block(parts.join(''), {item: true});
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
                grid[y][x] = oneLine(convert(cell), '<br>').replace(/\|/g, '\\|');
            }
        });
        const width = grid.reduce((most, row) => Math.max(most, row.length), 0);
        const line = cells =>
            `| ${Array.from({length: width}, (_, x) => cells[x] ?? '').join(' | ')} |`;
        const headed = rows[0].parentNode.localName === 'thead' ||
            [...rows[0].cells].slice(1).every(cell => cell.localName === 'th');
        const lines = [headed ? grid.shift() : [], Array(width).fill('---'), ...grid].map(line);
        return [...(element.caption ? convert(element.caption) : []), ...block(lines.join('\n'))];
    }

    function link(element, pieces) {
        return /^(https?|mailto|tel|ftp):/.test(element.href) ?
            wrap(pieces, '[', `](${target(element.href)})`) :
            pieces;
    }

    /* A picture that is held in its URL would swamp the text. */
    function image(element) {
        const url = element.currentSrc || element.src,
              alt = escape(element.alt.replace(/\s+/g, ' ').trim());
        const speck = element.naturalWidth === 1 && element.naturalHeight === 1;
        return [/^https?:/.test(url) && !speck ? `![${alt}](${target(url)})` : alt];
    }

    /* Code that holds a link gives the link, with code in it. */
    function code(element, content) {
        const only = element.querySelector('a[href]'), text = verbatim(element);
        if (only && only.textContent.trim() !== text.trim()) return content();
        const pieces = [/^\s*/.exec(text)[0] && ' ', span(text), /\s$/.test(text) ? ' ' : ''];
        return only ? link(only, pieces) : pieces;
    }

    const emphasis = (mark, same) => (element, content) =>
        element.parentElement?.closest(same) ? content() : wrap(content(), mark, mark);

    const rules = {
        a: (element, content) => link(element, content()),
        b: emphasis('**', 'b, strong'),
        blockquote: (element, content) =>
            block(joined(content()).replace(/^(?=.)/gm, '> ').replace(/^$(?=\n)/gm, '>')),
        br: () => [BREAK],
        code,
        del: emphasis('~~', 'del, s'),
        em: emphasis('*', 'em, i'),
        hr: () => block('---'),
        img: image,
        input: element => element.type === 'checkbox' && element.closest('li') ?
            [element.checked ? '[x] ' : '[ ] '] :
            [],
        li: (element, content) => item(content()),
        pre: codeBlock,
        select:
            element => [escape([...element.selectedOptions].map(option => option.text).join(', '))],
        sup: (element, content) => element.querySelector('a') || element.closest('a') ?
            content() :
            wrap(content(), '<sup>', '</sup>'),
        sub: (element, content) => wrap(content(), '<sub>', '</sub>'),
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
        rules['h' + level] = (element, content) => {
            const text =
                oneLine(content(), ' ').replace(/^(\d+)\\/, '$1').replace(/ (#+)$/, ' \\$1');
            return block(text && `${'#'.repeat(level)} ${text}`, {line: text});
        };

    function convert(element) {
        const {style, nodes} = (!omitted.has(element) && shown(element)) || {};
        if (!style) return [];
        if (inner.has(element)) return block(inner.get(element));
        const content = () => nodes.flatMap(
            node => node instanceof Text ? escape(words(node, style)).replace(/\n/g, BREAK) :
                node instanceof Element  ? convert(node) :
                                           []);
        const known = element instanceof HTMLElement && style.visibility === 'visible' &&
            Object.hasOwn(rules, element.localName);
        const pieces = known ? rules[element.localName](element, content) : content();
        return /^(inline|contents|ruby|math)/.test(style.display) ? pieces : [{}, ...pieces, {}];
    }

    const markdown = task((root, ...rest) => {
        [omitted, inner] = rest;
        return joined(convert(root));
    });

    return {markdown};
})();
