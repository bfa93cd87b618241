/*
 * One paragraph, heading or cell of Markdown. Whether a character of the page's would be read as
 * markup depends on its neighbours, which may come from other nodes. So a line is first put
 * together as a draft, in which our own markup stands between two control characters, and is
 * escaped whole.
 */
fcvm.markdownLine = (() => {
    const MARKS = {em: '*', strong: '**', del: '~~'};
    const WORD = /[\p{L}\p{N}]/u;

    /** @type {(markup: string) => string} */
    const ours = markup => `\x01${markup}\x02`;

    /**
     * A page's text as part of a draft. A line end in it breaks the line.
     * @type {(shown: string) => string}
     */
    const text = shown =>
        shown.replace(/[\0-\x08\x0b-\x1f\x7f]/g, sign => /\s/.test(sign) ? ' ' : '');

    /** @type {(plain: string) => string} */
    const escape = plain => plain.replace(
        /[\\`*[\]<~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w{1,40};)/gu, '\\$&');

    /** @type {(url: string) => string} */
    const target = url =>
        url.replace(
               /[\0- ()<>\\|`]/g,
               sign => '%' + sign.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0'))
            .replace(/&(?=#?\w{1,40};)/g, '\\&');

    /** @type {(source: string, least: number) => string} */
    const fence = (source, least) => '`'.repeat(
        (source.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

    /** @type {(source: string) => string} */
    function code(source) {
        const core = text(source).replace(/\s+/g, ' ').trim();
        return core && ours('`' + core);
    }

    /**
     * Whether it stays as it is where formulas are not known, and it is read as Markdown.
     * @type {(tex: string) => boolean}
     */
    const isPlainTex = tex =>
        !/[\0-\x1f<[\]*~&`|$]|\\(?![a-z])|(?<![a-z\d])_|:\/\/|www\./i.test(tex);

    /**
     * Other TeX goes in a span of code, which is GitHub's second way to write a formula.
     * @type {(tex: string) => string}
     */
    const math = tex => isPlainTex(tex) ? ours(`$${tex}$`) : `$${code(tex)}$`;

    /** @type {(alt: string, url: string) => string} */
    const image = (alt, url) => ours(`![${
        escape(text(alt).replace(/\s+/g, ' ').trim()).replace(/^\^/, '\\^')}](${target(url)})`);

    /**
     * Marks must touch the words that they are about.
     * @type {(draft: string, before: string, after: string) => string}
     */
    function wrap(draft, before, after) {
        const core = draft.trim(), at = draft.length - draft.trimStart().length;
        return core ?
            draft.slice(0, at) + ours(before) + core + ours(after) + draft.slice(at + core.length) :
            draft;
    }

    /** @type {(draft: string, name: string) => string} */
    const tag = (draft, name) => wrap(draft, `<${name}>`, `</${name}>`);

    /** @type {(draft: string, url: string) => string} */
    const link = (draft, url) => wrap(draft, '[', `](${target(url)})`);

    /**
     * Whether a mark counts, between the text outside it and that inside. `beyond` is the markup
     * that lies past an empty outside, and is undefined at the end of the line.
     * @type {(outside: string, beyond: string|undefined, inside: string) => boolean}
     */
    function flanks(outside, beyond, inside) {
        if (!outside && /^[*~]/.test(beyond ?? '')) return false;
        return WORD.test(inside) || !outside || /[ \t\n!-/:-@[-`{-~]/.test(outside);
    }

    /**
     * Emphasis is written with marks where they will be read as that, and otherwise keeps its tags.
     * `parts` has text in its even places and markup in the odd.
     * @type {(parts: string[]) => void}
     */
    function chooseMarks(parts) {
        /** @type {number[]} */
        const open = [];

        for (let end = 1; end < parts.length; end += 2) {
            const [, closes, name] = /^<(\/?)(em|strong|del)>$/.exec(parts[end]) ?? [];
            if (!name) continue;
            if (!closes) {
                open.push(end);
                continue;
            }
            const start = open.pop() ?? end, first = parts[start + 1][0] ?? '',
                  last = parts[end - 1].at(-1) ?? '';
            const holdsMark = (!first && /^[*~]/.test(parts[start + 2])) ||
                (!last && /^[*~]/.test(parts[end - 2]));
            const before = parts[start - 1].at(-1) ?? '', after = parts[end + 1][0] ?? '';
            /* Within other emphasis, a mark that could also close would close that. */
            const isTorn = open.length > 0 && !/[ \n]/.test(before) &&
                !(WORD.test(first) && /[(["]/.test(before));
            if (!holdsMark && !isTorn && flanks(before, parts[start - 2], first) &&
                flanks(after, parts[end + 2], last))
                parts[start] = parts[end] = MARKS[/** @type {keyof MARKS} */ (name)];
        }
    }

    /**
     * Two spans that touch would be read as one, and "[...]:" defines a link.
     * @type {(source: string, touches: boolean) => string}
     */
    function span(source, touches) {
        const ticks = fence(source, 1), pad = ticks.length > 1 ? ' ' : '';
        return touches || source.includes(']:') || source.includes('\\|') ?
            `<code>${plain(source, '<', '<')}</code>` :
            ticks + pad + source + pad + ticks;
    }

    /**
     * GitHub makes a link of a bare URL, and takes into it whatever follows, backslashes too.
     * @type {(shown: string, previous: string, next: string) => string}
     */
    function plain(shown, previous, next) {
        const isLabel = previous === '[' && next.startsWith('](');
        const words = escape(shown).split(/([ \t])/).map((word, i, all) => {
            const isOpen = /[\\\n&]/.test(word) || (i === all.length - 1 && next);
            return isOpen && !isLabel ? word.replace(/(?<=\w):(?=\/\/)|(?<=www)\./gi, '\\$&') :
                                        word;
        });
        return words.join('')
            .replace(/!$/, next[0] === '[' ? '\\!' : '!')
            .replace(/^\^/, previous === '[' ? '\\^' : '^');
    }

    /** @type {(line: string) => string} */
    const escapeStart = line =>
        line.replace(/^(\d+)([.)])(?=[ \t]|$)/, '$1\\$2')
            .replace(/^(?:>|(?:#+|\+|-)(?=[ \t]|$)|[-:=|](?=[-:=| \t]*$))/, '\\$&');

    /**
     * The Markdown for a draft, in lines that are neither empty nor padded.
     * @type {(draft: string) => string[]}
     */
    function lines(draft) {
        const tidy =
            draft.split('\n').map(line => line.replace(/ {2,}/g, ' ').trim()).filter(Boolean);
        /* Emphasis that ends and at once begins again is one. */
        const parts = tidy.join('\n')
                          .replace(/\x01<\/(em|strong|del)>\x02\x01<\1>\x02/g, '')
                          .split(/[\x01\x02]/);

        chooseMarks(parts);
        return parts
            .map(
                (part, i) => i % 2 === 0 ?
                    plain(part, parts[i - 1] ?? '', parts[i + 1] ?? '') :
                    part[0] === '`' ?
                    span(part.slice(1), !parts[i - 1] && parts[i - 2]?.[0] === '`') :
                    part)
            .join('')
            .split('\n');
    }

    /** @type {(draft: string) => string} */
    const paragraph = draft => lines(draft).map(escapeStart).join('\\\n');

    /** @type {(draft: string) => string} */
    const heading = draft =>
        lines(draft.replace(/\n/g, ' '))[0].replace(/(?<=^|[ \t])#(?=#*$)/, '\\#');

    /** @type {(draft: string) => string} */
    const cell = draft =>
        lines(draft.replace(/\s*\n\s*/g, '\n').trim().replace(/\n/g, ours('<br>')))[0].replace(
            /\|/g, '\\|');

    return {ours, text, code, isPlainTex, math, image, tag, link, fence, paragraph, heading, cell};
})();
