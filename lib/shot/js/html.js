/*
 * The html format: the DOM, with what scripts have put where no markup shows it, so that the file
 * looks like the page when it is opened again. It is made in a copy that belongs to no window,
 * where nothing loads or runs.
 */
fcvm.html = (() => {
    let inert;
    const blobs = new Map();

    function make(name, attributes, text = '') {
        const element = inert.createElement(name);
        for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
        element.append(text);
        return element;
    }

    const cssOf = (sheet, wanted = () => true) => [...sheet.cssRules]
                                                      .filter(wanted)
                                                      .map(rule => rule.cssText)
                                                      .join('\n')
                                                      .replace(/<\/(?=style)/gi, '<\\/');

    /* The source is kept where the rules still match it, since printing them loses some detail. */
    function wasEdited(style) {
        const fresh = new CSSStyleSheet();
        fresh.replaceSync(style.textContent);
        return cssOf(style.sheet, rule => !(rule instanceof CSSImportRule)) !== cssOf(fresh);
    }

    const adopted = root =>
        root.adoptedStyleSheets.filter(sheet => !sheet.disabled)
            .map(
                sheet => make(
                    'style', sheet.media.length ? {media: sheet.media.mediaText} : {},
                    cssOf(sheet)));

    /* A canvas that has drawn another origin's picture cannot be read. */
    function keepDrawing(canvas, copy) {
        try {
            const old = getComputedStyle(canvas).backgroundColor;
            copy.setAttribute(
                'style',
                `${copy.getAttribute('style') ?? ''};` +
                    `background: url(${canvas.toDataURL()}) 0 0 / 100% 100% ${old}`);
        } catch {
        }
    }

    /* A page often revokes a blob's URL once its picture has loaded, so that is what is copied. */
    function keepPicture(image) {
        const canvas = document.createElement('canvas');
        if (!image.naturalWidth || blobs.has(image.currentSrc)) return;
        [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
        try {
            canvas.getContext('2d').drawImage(image, 0, 0);
            blobs.set(
                image.currentSrc,
                canvas.toDataURL(
                    canvas.width * canvas.height > 1e6 ? 'image/webp' : 'image/png', 0.95));
        } catch {
        }
    }

    async function dataOf(url) {
        const blob = await (await fetch(url)).blob(),
              bytes = new Uint8Array(await blob.arrayBuffer());
        let text = '';
        for (let at = 0; at < bytes.length; at += 8192)
            text += String.fromCharCode(...bytes.subarray(at, at + 8192));
        return `data:${/^[\w/+.-]*/.exec(blob.type)[0]};base64,${btoa(text)}`;
    }

    /* A blob: URL dies with its page, so the pictures, fonts and style sheets go into the file. */
    async function withBlobs(html) {
        const used = new RegExp(
            '(?=blob:)(?<=<(?:img|image|input|link) [^<>]*(?:src|href)="|(?:poster|srcset)="|' +
                'url\\((?:["\']|&quot;)?)[\\w:/.[\\]-]+',
            'g');
        for (const url of new Set(html.match(used)))
        if (!blobs.has(url)) blobs.set(url, await dataOf(url).catch(() => url));
        return html.replace(used, url => blobs.get(url));
    }

    function keepState(element, copy) {
        if (element.sheet instanceof CSSStyleSheet) {
            if (element.localName === 'style' && wasEdited(element))
                copy.textContent = cssOf(element.sheet);
            if (element.sheet.disabled) copy.setAttribute('media', 'not all');
        } else if (element instanceof HTMLInputElement) {
            if (/checkbox|radio/.test(element.type))
        copy.toggleAttribute('checked', element.checked);
        else if (!/password|file/.test(element.type) && element.value !== element.defaultValue)
        copy.setAttribute('value', element.value);
        } else if (element instanceof HTMLOptionElement && (element.index || !element.selected)) {
            copy.toggleAttribute('selected', element.selected);
        } else if (element instanceof HTMLTextAreaElement) {
            copy.textContent = element.value;
        } else if (element instanceof HTMLCanvasElement) {
            keepDrawing(element, copy);
        } else if (element instanceof HTMLImageElement && element.currentSrc.startsWith('blob:')) {
            keepPicture(element);
        }
    }

    function copyOf(node, omitted) {
        const copy = inert.importNode(node, true);
        if (!(node instanceof Element)) return copy;
        const copies = [copy, ...copy.querySelectorAll('*')];

        [node, ...node.querySelectorAll('*')].forEach((element, i) => {
            if (omitted.has(element)) return copies[i].remove();
            keepState(element, copies[i]);
            if (!element.shadowRoot) return;
            const template = make('template', {shadowrootmode: 'open'});
            for (const child of [...element.shadowRoot.childNodes].filter(
                     each => !omitted.has(each)))
                template.content.append(copyOf(child, omitted));
            template.content.append(...adopted(element.shadowRoot));
            copies[i].prepend(template);
        });
        return copy;
    }

    /* The file is UTF-8 whatever the page was. Its scripts have run, and must not run again. */
    function fixHead(root) {
        const head = root.querySelector('head') ?? root, base = root.querySelector('base[href]');

        for (
            const old of root.querySelectorAll(
                'meta[charset], meta[http-equiv=content-type i], meta[http-equiv=content-security-policy i]'))
            old.remove();
        if (base)
            base.setAttribute('href', document.baseURI);
        else if (/^http/.test(document.baseURI))
            head.prepend(make('base', {href: document.baseURI.replace(/#.*/, '')}));
        head.prepend(
            make('meta', {charset: 'utf-8'}),
            make(
                'meta', {'http-equiv': 'Content-Security-Policy', content: 'script-src \'none\''}));
    }

    /* The text, or null if --within matches nothing. */
    function read(options) {
        const limited = options.within !== null || options.main;
        const {root: part, omitted} = fcvm.part.choose(options);

        if (limited && !part) return null;
        if (!(document.documentElement instanceof HTMLHtmlElement) || document.xmlVersion)
            return new XMLSerializer()
                .serializeToString(limited ? part : document)
                .replace(/^(<\?xml [^>]*encoding=")[^"]*/, '$1UTF-8');
        inert = document.implementation.createHTMLDocument();
        let root = copyOf(limited ? part : document.documentElement, omitted);
        if (root.localName !== 'html') {
            if (root.localName === 'body')
                inert.body = root;
            else
                inert.body.append(root);
            root = inert.documentElement;
        } else {
            const last = [...root.querySelectorAll('style, link[rel~=stylesheet i]')].findLast(
                each => each instanceof HTMLElement && !each.closest('noscript'));
            (last?.parentNode ?? root.querySelector('head') ?? root).append(...adopted(document));
        }
        fixHead(root);
        const type = document.doctype && new XMLSerializer().serializeToString(document.doctype);
        return withBlobs((type ? type + '\n' : '') + root.outerHTML);
    }

    return {read};
})();
