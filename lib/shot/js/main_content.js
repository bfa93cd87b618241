/*
 * --main: which parts of a page are its content.
 *
 * Markup alone misleads, so each claim that it makes is weighed against the text. First goes what
 * is marked or named as furniture, unless most of the page's prose is in it. If one run of
 * paragraphs then outweighs the rest, the page is a story, and only that and its title stay. Any
 * other page, such as a listing, a shop's or a thread, keeps all that is left.
 */
fcvm.mainContent = (() => {
    /**
     * @typedef {object} Box An element that is shown, with the sums for all that it still holds.
     * @property {Element} element
     * @property {Box|null} parent
     * @property {Box[]} boxes
     * @property {string} tag Its landmark role, or else its name.
     * @property {string} names The words of its id and classes.
     * @property {boolean} isBlock
     * @property {boolean} isFixed
     * @property {{text: number, links: number}} own Letters in its own lines, or in its text nodes.
     * @property {number} text
     * @property {number} links
     * @property {number} prose
     */
    /** @typedef {'story'|'perhaps'|'other'|null} Kind */
    const {shown} = fcvm.shown;

    /** @type {(list: string) => RegExp} */
    const anyOf = list => new RegExp(` (${list.replaceAll(' ', '|')}) `);

    /** @type {Record<string, string|undefined>} */
    const ROLES = {
        navigation: 'nav',
        menubar: 'nav',
        search: 'nav',
        banner: 'banner',
        contentinfo: 'banner',
        dialog: 'dialog',
        alertdialog: 'dialog',
        complementary: 'aside',
        main: 'main',
        article: 'article'
    };
    const FURNITURE = anyOf(
        'nav navbar navigation docnav menu megamenu sidebar breadcrumbs? footer masthead banner share sharing ' +
        'sharedaddy social related relatedposts newsletter ads? advert advertisement skip pagination toolbar');
    const NOTICES = anyOf('cookies? consent gdpr modal popup');
    const ASIDES = anyOf(
        'promo subscribe subscription signup recommended recommendations? popular trending teasers? ' +
        'outbrain taboola sponsored author bio byline tags meta comments? gallery slideshow credits? recirculation breaking');
    const COMMENTS = anyOf('comments? commentlist disqus respond');
    const THREAD = anyOf('forums? threads? topic discuss discussions? questions? answers? issues?');
    const PRICE = /[$€£¥₹]\s?\d|\d\s?(€|kr|zł|円)/;

    /* A line shorter than this many letters is a label. A story has at least a few long ones. */
    const LABEL = 40, STORY = 250;

    /*
     * A story takes in the box around it if that adds `more` prose, as a part of its own, and what
     * it adds is this `pure`. It must have this `share` of the page's prose, and this much text for
     * each letter of the `rest`. A page that calls itself a story needs less proof.
     */
    const DECLARED = {more: 0.5, pure: 0.6, share: 0.5, rest: 0.15};
    const UNDECLARED = {more: 0.1, pure: 0.4, share: 0.8, rest: 1};

    /* A link with more letters than this is a headline. */
    const HEADLINE = 16;

    /** @type {Set<Element>} */
    let omitted;

    /**
     * A sign of Chinese or Japanese says as much as a few letters.
     * @type {(text: string) => number}
     */
    const lettersIn = text =>
        text.replace(/\s+/g, '').replace(/[\u3040-\u9fff\uac00-\ud7af]/g, '...').length;

    /** @type {Map<string, string>} A large page has few sets of classes. */
    const known = new Map();

    /** @type {(element: Element) => string} */
    function namesOf(element) {
        const given = `${element.getAttribute('id') ?? ''} ${element.getAttribute('class') ?? ''}`;
        const names = known.get(given) ??
            ` ${
                          given.replace(/(^| )(tag|category|has|with|no|is)-\S+|\S*[:[]\S*/g, ' ')
                              .replace(/([a-z])([A-Z])/g, '$1 $2')
                              .toLowerCase()
                              .replace(/[a-z\d]*\d[a-z][a-z\d]*|[^a-z]+?/g, ' ')
                              .replace(/ +/g, ' ')
                              .trim()} `;
        known.set(given, names);
        return names;
    }

    /** @type {(element: Element, parent: Box|null, line: Box|null, linked: boolean) => Box|null} */
    function boxOf(element, parent, line, linked) {
        const {style, nodes} = shown(element) ?? {};
        /* The links and the HTML include what is hidden, such as a closed menu. */
        if (!style && element.matches('a[href], :has(a[href])')) omitted.add(element);
        if (!style) return null;
        /** @type {Box} */
        const box = {
            element,
            parent,
            boxes: [],
            tag: ROLES[element.getAttribute('role') ?? ''] ?? element.localName,
            names: namesOf(element),
            isBlock: !line || !/^(inline|contents|ruby|math)/.test(style.display),
            isFixed: style.position === 'fixed',
            own: {text: 0, links: 0},
            text: 0,
            links: 0,
            prose: 0
        };

        linked ||= box.tag === 'a' && element.hasAttribute('href');
        for (const node of nodes) {
            const inner = node instanceof Element && boxOf(node, box, box, linked);
            const letters =
                node instanceof Text && style.visibility === 'visible' ? lettersIn(node.data) : 0;
            if (inner) box.boxes.push(inner);
            box.own.text += letters;
            box.own.links += linked ? letters : 0;
        }
        return box;
    }

    /**
     * Works out the sums. It gives the letters that the box adds to a line of its parent's.
     * @type {(box: Box) => {text: number, links: number}}
     */
    function sum(box) {
        const line = {...box.own};

        [box.text, box.links, box.prose] = [line.text, line.links, 0];
        for (const inner of box.boxes) {
            const more = sum(inner);
            line.text += more.text;
            line.links += more.links;
            box.text += inner.text;
            box.links += inner.links;
            box.prose += inner.prose;
        }
        if (!box.isBlock) return line;
        const plain = line.text - line.links;
        if (box.tag === 'pre' || (plain >= LABEL && plain > line.links / 2)) box.prose += line.text;
        return {text: 0, links: 0};
    }

    /**
     * The outermost boxes below this one that pass the test.
     * @type {(box: Box, test: (box: Box) => unknown) => Box[]}
     */
    const outermost = (box, test) =>
        box.boxes.flatMap(inner => test(inner) ? [inner] : outermost(inner, test));

    /** @type {(box: Box|null) => Box[]} */
    const lineage = box => box ? [box, ...lineage(box.parent)] : [];

    /** @type {(box: Box, tags: RegExp) => boolean} */
    const isIn = (box, tags) => lineage(box.parent).some(above => tags.test(above.tag));

    /** @type {(box: Box, tags: RegExp) => boolean} */
    const holds = (box, tags) =>
        box.boxes.some(inner => tags.test(inner.tag) || holds(inner, tags));

    /** @type {(root: Box, boxes: Box[]) => void} */
    function omit(root, boxes) {
        if (!boxes.length) return;
        for (const box of boxes) omitted.add(box.element);
        for (const parent of new Set(boxes.map(box => box.parent)))
            if (parent) parent.boxes = parent.boxes.filter(box => !omitted.has(box.element));
        sum(root);
    }

    /**
     * The heading that says most of what the document's title says.
     * @type {(root: Box) => Box|undefined}
     */
    function titleOf(root) {
        const title = String(document.title).toLowerCase().replace(/\s+/g, ' ');
        const headings = outermost(root, box => /^h[12]$/.test(box.tag) && box.text);
        const echoes = headings.filter(
            box => box.text > title.length / 4 &&
                title.includes(box.element.textContent.toLowerCase().replace(/\s+/g, ' ').trim()));
        const firsts =
            headings.filter(box => box.tag === 'h1' && !isIn(box, /^(nav|banner|dialog|aside)$/));
        return echoes.find(box => box.tag === 'h1') ?? firsts.find(box => !box.links) ??
            echoes[0] ?? firsts[0];
    }

    /**
     * A manual names each section after its subject, which may well be cookies or comments.
     * @type {(box: Box) => boolean}
     */
    const isNamedByClass = box => !/^(d[lt]|h[1-6])$/.test(box.tag) &&
        !/^(section|section section)$/.test(
            `${box.tag === 'section' ? 'section' : ''} ${box.element.getAttribute('class') ?? ''}`
                .trim());

    /** @type {(box: Box) => boolean} */
    const isPermalink = box =>
        box.tag === 'a' && box.text < 3 && /^[¶#§🔗]$/u.test(box.element.textContent.trim());

    /** @type {(box: Box, root: Box) => boolean} */
    const isBulk = (box, root) =>
        (box.prose > root.prose / 2 && box.prose > STORY) || box.text > root.text * 0.9;

    /** @type {(box: Box, root: Box) => boolean} */
    const isLandmark = (box, root) => isPermalink(box) ||
        (!isBulk(box, root) &&
         (/^(nav|search|banner|dialog)$/.test(box.tag) ||
          (box.isFixed && box.text < root.text / 2)));

    /**
     * The header of an item in a listing is all a link, and may be all that the item says.
     * @type {(header: Box) => boolean}
     */
    const isHeadline = header => holds(header, /^h[1-6]$/) &&
        (isIn(header, /^(article|section|li)$/) ||
         lineage(header.parent)
             .slice(0, 2)
             .some(
                 item => (item.parent?.boxes ?? [])
                             .filter(each => each.names === item.names && holds(each, /^header$/))
                             .length > 2));

    /**
     * On a page of nothing but links, the content looks like furniture, and may be marked as that.
     * This gives such boxes after the title, if there is little else there.
     * @type {(page: Box, titled: Box[]) => Box[]}
     */
    function directoryOf(page, titled) {
        const content = marked(page), [title] = titled;
        const isEdge = (/** @type {Box} */ box) => box.isFixed ||
            /^(header|footer|banner|dialog)$/.test(box.tag) ||
            / (footer|masthead) /.test(box.names) || NOTICES.test(box.names);
        const doubtful = outermost(
            content,
            box => box === title ||
                (!titled.includes(box) && (isLandmark(box, page) || isFurniture(box, page))));
        const found = doubtful.slice(doubtful.indexOf(title) + 1).filter(box => !isEdge(box));
        const left = (/** @type {'text'|'prose'} */ key) =>
            doubtful.reduce((rest, box) => rest - box[key], content[key]);

        return (title || content !== page) && left('prose') < 2 * STORY &&
                found.reduce((text, box) => text + box.text, 0) >
                    Math.max(left('text') * (content === page ? 2 : 0.5), STORY) ?
            found :
            [];
    }

    /**
     * Within the content, an aside is as often a footnote, and goes only if it is mostly links.
     * @type {(box: Box, root: Box) => boolean}
     */
    function isFurniture(box, root) {
        if (isBulk(box, root)) return false;
        const isEdge = /^(header|footer)$/.test(box.tag);
        if (!isEdge && box.tag !== 'aside' && !FURNITURE.test(box.names) &&
            !NOTICES.test(box.names))
            return false;
        if (isIn(box, /^(pre|code|p|h[1-6])$/) || holds(box, /^main$/) || box.tag === 'main')
            return false;
        if (!isEdge && box.tag !== 'aside' && !isNamedByClass(box)) return false;
        if (box.tag === 'header' && isHeadline(box)) return false;
        const isBeside = box.names.includes(' sidebar ');
        const inContent = isIn(
            box,
            isEdge       ? /^(main|article|section)$/ :
                isBeside ? /^article$/ :
                           /^(main|article)$/);
        return inContent ? box.links > box.text / 2 :
                           box.text - box.links < (root.text - root.links) / 2;
    }

    /**
     * What the page marks as its content, if a fair part of its text is there.
     * @type {(root: Box) => Box}
     */
    function marked(root) {
        const [main, ...more] = outermost(root, box => box.tag === 'main' && box.text);
        return main && !more.length && (main.prose > root.prose / 3 || main.text > root.text / 2) ?
            main :
            root;
    }

    /**
     * The box in which prose most outweighs links and labels, less each step down to that prose.
     * @type {(root: Box) => Box}
     */
    function densest(root) {
        let best = root, most = 0;

        /** @type {(box: Box) => number} */
        function weigh(box) {
            let weight = box.prose;
            for (const inner of box.boxes) {
                const isRun = inner.boxes.filter(each => each.prose).length < 2 &&
                        inner.prose > inner.text * 0.9 ||
                    /^([uod]l|blockquote|table|tbody|tr|section)$/.test(inner.tag);
                weight += weigh(inner) * (isRun ? 1 : 0.5) - inner.prose;
            }
            if (weight > most && !/^(p|li|pre|[uod]l|table|tbody|tr|blockquote)$/.test(box.tag))
                [best, most] = [box, weight];
            return weight;
        }

        weigh(root);
        return best;
    }

    /**
     * What the page tells search engines that it is. Many sites' Open Graph tags call every page an
     * article, so that alone is only a 'perhaps'.
     * @type {() => Kind}
     */
    function declared() {
        const types =
            [...document.querySelectorAll(
                 'script[type="application/ld+json"], [itemtype], meta[property="og:type"]')]
                .flatMap(
                    each => each instanceof HTMLScriptElement ?
                        [...each.text.matchAll(/"@type"\s*:\s*"(\w+)"/g)].map(match => match[1]) :
                        (each.getAttribute('itemtype') ?? each.getAttribute('content') ??
                         '').replace(/.*\//, ''));
        const says = (/** @type {RegExp} */ pattern) => types.some(type => pattern.test(type));

        /* A part of the URL that has hyphens is a title, which may have any word in it. */
        const place = ` ${
            location.href.replace(/[?#].*/, '')
                .split('/')
                .filter(part => !part.includes('-'))
                .join(' ')
                .replace(/\W+/g, ' ')} `;

        if (says(/^(DiscussionForumPosting|QAPage)$/) || THREAD.test(place)) return 'other';
        if (says(/^(\w*NewsArticle|BlogPosting|Article)$/)) return 'story';
        return says(/^(product|ProductGroup|CollectionPage)$/i) ? 'other' :
            says(/^article$/)                                   ? 'perhaps' :
                                                                  null;
    }

    /**
     * The run of paragraphs that the page is about, if there is one. It takes in the boxes around
     * it that hold more runs like it, as a thread does, or add much prose and little else.
     * @type {(root: Box, titled: Box[], isDeclared: boolean) => Box|null}
     */
    function storyOf(root, titled, isDeclared) {
        const bar = isDeclared ? DECLARED : UNDECLARED;
        const [body, ...more] =
            outermost(root, box => box.element.getAttribute('itemprop') === 'articleBody');
        if (isDeclared && body && !more.length && body.prose > Math.max(STORY, root.prose / 4))
            return body;
        const core = densest(root),
              around = lineage(core).filter(box => !lineage(root.parent).includes(box));
        const pathOf = (/** @type {Box} */ box) =>
            lineage(box).map(each => each.tag + each.names.split(' ')[1]).join();
        const alike = core.names.trim() ?
            outermost(
                root,
                box => box.names === core.names &&
                    (isDeclared ? box.prose > box.text * 0.8 : box.text) &&
                    pathOf(box) === pathOf(core)) :
            [];
        let story = around.find(above => alike.every(box => lineage(box).includes(above))) ?? core;

        for (const above of around.slice(around.indexOf(story) + 1)) {
            const prose = above.prose - story.prose, text = above.text - story.text;
            if (prose > story.prose * bar.more && prose > text * bar.pure) story = above;
        }
        const prices = outermost(
            root,
            box => box === story || (box.text < LABEL && PRICE.test(box.element.textContent)));
        const isAside =
            around.some(box => !titled.includes(box) && / (footer|sidebar) /.test(box.names));
        const isComment = around.some(box => !titled.includes(box) && COMMENTS.test(box.names));
        const rest = root.text - story.text, plainRest = rest - (root.links - story.links);
        const outweighs = story.prose > Math.max(STORY, story.text / 2, root.prose * bar.share) &&
            story.text >
                Math.max(
                    rest *
                        (story.tag === 'article' && titled.includes(story) ? DECLARED : bar).rest,
                    plainRest * 0.7);
        return outweighs && !isComment && (isDeclared || (prices.length < 2 && !isAside)) ? story :
                                                                                            null;
    }

    /**
     * A listing's prose is its introduction, or its items' summaries. Either looks like a story.
     * @type {(content: Box, story: Box, kind: Kind) => boolean}
     */
    function isListing(content, story, kind) {
        if (kind === 'story') return false;
        const items =
            outermost(story, box => /^h[2-6]$/.test(box.tag) && box.links > box.text * 0.75).length;
        const links =
            outermost(content, box => box === story || (box.tag === 'a' && box.text > HEADLINE))
                .length -
            1;

        return (story.prose < 3 * STORY && links >= 8) ||
            (items >= 5 && story.prose < items * 5 * STORY);
    }

    /**
     * Comments go if they are about a story that stands without them. In a thread they are the
     * page.
     * @type {(root: Box, titled: Box[], isDeclared: boolean) => Box[]}
     */
    function commentsOf(root, titled, isDeclared) {
        const found = outermost(
            root,
            box => box.isBlock && COMMENTS.test(box.names) && !titled.includes(box) &&
                !isIn(box, /^(pre|code)$/) && isNamedByClass(box));
        const rest = found.reduce((prose, box) => prose - box.prose, root.prose);
        const isThread = !isDeclared &&
            [...titled, ...found.flatMap(lineage)].some(box => THREAD.test(box.names));
        return !isThread && rest > (isDeclared ? 2 : 6) * STORY ? found : [];
    }

    /**
     * Within a story: captions, and what points to other stories or asks something of the reader.
     * If more than the part `most` of it looks so, that is what it is about.
     * @type {(story: Box, titled: Box[], most: number) => Box[]}
     */
    function distractionsIn(story, titled, most) {
        /** @type {(box: Box) => boolean} */
        const isCaption = box => (box.tag === 'figcaption' || box.names.includes(' caption ')) &&
            !holds(box, /^img$/) &&
            lineage(box.parent)
                .slice(0, 2)
                .some(above => above !== story && holds(above, /^(img|video)$/));
        /** @type {(box: Box) => boolean} */
        const isNamed = box =>
            (FURNITURE.test(box.names) || ASIDES.test(box.names)) && isNamedByClass(box);
        /** @type {(box: Box) => boolean} */
        const isTeaser = box => box.text < story.text / 5 && box.links > box.text * 0.75 &&
            !/^(h[1-6]|li|t[a-z]+)$/.test(box.tag) && !holds(box, /^table$/) &&
            box.links >
                outermost(box, inner => inner.tag === 'a' && inner.text).length * HEADLINE &&
            !isIn(box, /^(li|table)$/);
        const found =
            outermost(
                story,
                box => box.tag === 'blockquote' ||
                    (box.isBlock && box.text < story.text / 2 && !titled.includes(box) &&
                     !holds(box, /^blockquote$/) &&
                     (box.tag === 'form' || isNamed(box) || isCaption(box) || isTeaser(box))))
                .filter(box => box.tag !== 'blockquote');
        return found.reduce((text, box) => text + box.text, 0) < story.text * most ? found : [];
    }

    /**
     * If the title's own <article> is a story, the others are what to read next.
     * @type {(root: Box, titled: Box[]) => Box[]}
     */
    function otherStories(root, titled) {
        const own = titled.find(box => box.tag === 'article');
        return own && own.prose > 4 * STORY ?
            outermost(root, box => box === own || (box.tag === 'article' && !titled.includes(box)))
                .filter(box => box !== own) :
            [];
    }

    /**
     * A story often begins outside its box: with a summary, or with what is read before paying.
     * @type {(story: Box, titled: Box[]) => Box[]}
     */
    function leadOf(story, titled) {
        const around = lineage(story), top = around.findIndex(box => titled.includes(box));
        const isText = (/** @type {Box} */ box) => box.prose > box.text * 0.9 &&
            box.links < box.text / 2 && !holds(box, /^(img|figcaption|h[1-6])$/) &&
            !ASIDES.test(box.names) && !FURNITURE.test(box.names);

        return around.slice(0, top < 0 ? 1 : Math.min(top, 3)).flatMap((box, level) => {
            const row = box.parent?.boxes ?? [],
                  from = row.findIndex(each => titled.includes(each)) + 1;
            return row.filter(
                (each, i) => i >= from && isText(each) &&
                    (i < row.indexOf(box) || (!level && each.tag === 'p')));
        });
    }

    /**
     * The element that holds the content, and the elements in it that are not content.
     * @type {(element: Element) => {root: Element, omitted: Set<Element>}}
     */
    function choose(element) {
        omitted = new Set();
        const page = boxOf(element, null, null, false);
        if (!page) return {root: element, omitted: new Set()};
        sum(page);
        const title = titleOf(page), titled = lineage(title ?? null);
        const directory = directoryOf(page, titled);
        /** @type {(test: typeof isLandmark) => Box[]} */
        const besides = test =>
            outermost(
                page, box => directory.includes(box) || (!titled.includes(box) && test(box, page)))
                .filter(box => !directory.includes(box));
        omit(page, besides(isLandmark));
        const furniture = besides(isFurniture);
        const left = (/** @type {'text'|'prose'} */ key) =>
            furniture.reduce((rest, box) => rest - box[key], page[key]);
        if (left('prose') > STORY || left('text') > page.text / 5) omit(page, furniture);
        if (!page.text) return {root: element, omitted: new Set()};

        const content = marked(page), kind = declared(),
              isDeclared = kind === 'story' || kind === 'perhaps';
        if (kind !== 'other') omit(page, commentsOf(content, titled, isDeclared));
        if (isDeclared) omit(page, otherStories(content, titled));
        const isManual = !kind && content !== page && holds(content, /^(pre|code)$/);
        const run = kind === 'other' || isManual || directory.length ?
            null :
            storyOf(content, titled, isDeclared);
        const story = run && !isListing(content, run, kind) ? run : null;
        /* In a manual, lists of links are part of the text. */
        if (story && isDeclared && !holds(story, /^(pre|code)$/))
            omit(page, distractionsIn(story, titled, kind === 'story' ? 0.4 : 0.25));

        const kept =
            [story ?? content, ...title ? [title] : [], ...story ? leadOf(story, titled) : []];
        const paths = new Set(kept.flatMap(lineage));
        const root =
            lineage(kept[0]).find(above => kept.every(box => lineage(box).includes(above))) ?? page;
        if (!kept.includes(root))
            omit(
                page,
                outermost(root, box => kept.includes(box) || !paths.has(box))
                    .filter(box => !kept.includes(box)));
        return {root: root.element, omitted};
    }

    return {choose};
})();
