/*
 * For the property test of Markdown. With a seed in its query, the page fills itself with samples of
 * awkward text in random nestings, each after a heading that numbers it.
 */
globalThis.anyText = (() => {
    const PIECES = [
        ...'\\`*_[]()<>!#+-=|~&;:.^"\'$ \t\n\r\u2028\u00a0\f\x01a1é中「」😀', '**', '```', '~~', '---', '-|-', '1. ', '- ',
        '> ', '# ', '    ', '&amp;', '&#65;', 'amp;', '<b>', '<img src=x>', '<!--', '](x)', '[a]: b', '[^a]',
        'http://a.test/', 'www.a.test', 'a@b.test', 'word', ' word ',
    ];
    const TAGS = 'span div p b i s a a code pre ul ol li blockquote h2 table td sub sup br img'.split(' ');
    let state = Number(location.search.slice(1));

    function pick(bound) {
        state = (Math.imul(state, 1103515245) + 12345) >>> 0;
        return (state >>> 8) % bound;
    }

    const noise = () => Array.from({length: 1 + pick(3)}, () => PIECES[pick(PIECES.length)]).join('');

    function fill(parent, depth) {
        for (let count = 1 + pick(3); count--;) {
            if (!depth || !pick(3)) {
                parent.append(noise());
                continue;
            }
            const name = TAGS[pick(TAGS.length)];
            const element = parent.appendChild(document.createElement(name === 'td' ? 'span' : name));
            if (name === 'a') element.href = '/link?' + noise();
            if (name === 'ol') element.start = pick(3);
            if (name === 'td') element.style.whiteSpace = 'pre-wrap';
            if (name === 'img') Object.assign(element, {src: '/ours.png', alt: noise()});
            if (name === 'table')
                for (const row of [element.insertRow(), element.insertRow()])
                    for (const cell of [row.insertCell(), row.insertCell()]) fill(cell, depth - 2 > 0 ? depth - 2 : 0);
            else if (name !== 'br' && name !== 'img')
                fill(element, depth - 1);
        }
    }

    /* Where a list must go on one line, it is given its marks as text. */
    const squeezed = text => text.replace(/[\s\0-\x1f]/g, '');
    const withoutMarks = text => text.replace(/[-.\d]/g, '');

    function samplesOf(body) {
        const samples = [];
        for (const node of body.childNodes)
            if (node.localName === 'h6')
                samples.push('');
            else if (samples.length)
                samples[samples.length - 1] += node.textContent;
        return samples.map(squeezed);
    }

    const expected = () => samplesOf(document.body).map((text, i) => {
        const sample = document.querySelectorAll('section')[i];
        return {text, html: sample.innerHTML, hasList: !!sample.querySelector('ul, ol')};
    });

    async function compare() {
        const wanted = await (await fetch('/expected.json')).json();
        const {body} = new DOMParser().parseFromString(await (await fetch('/rendered.txt')).text(), 'text/html');
        const got = samplesOf(body);
        const wrong = wanted.map((sample, i) => ({...sample, got: got[i]})).filter(
            ({text, got, hasList}) => hasList ? withoutMarks(text) !== withoutMarks(got ?? '') : text !== got);
        const forged = body.querySelectorAll('b, img:not([src$="/ours.png"]), a[href=x], a[href=b]');
        return {samples: got.length, wrong: [...wrong.slice(0, 3), ...[...forged].map(each => each.outerHTML)]};
    }

    for (let i = 0; state && i < 150; i++) {
        document.body.appendChild(document.createElement('h6')).append(`Sample ${i}`);
        fill(document.body.appendChild(document.createElement('section')), 1 + i % 4);
    }
    return {expected, compare};
})();
