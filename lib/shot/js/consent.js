/*
 * Whether a box asks for consent to cookies or tracking, and does nothing else. A page may be about
 * cookies, sell them, or link to its policy from a dialog, so a word alone is never enough. Where
 * it is unsure, the answer is no.
 */
fcvm.consent = (() => {
    const {children} = fcvm.dom;

    /**
     * Spaces divide the stems, so ~ stands for one.
     * @type {(stems: string) => RegExp}
     */
    const anyOf = stems => new RegExp(stems.replaceAll(' ', '|').replaceAll('~', '\\s'), 'iu');

    const COOKIES = anyOf(
        'cookie kakor eväste ciastecz süti çerez informasjonskapsl slapuk sīkdat küpsis kolačić ' +
        'piškot galetes témoins traceurs куки бисквитки クッキー 쿠키 คุกกี้ עוגיות تعريف~الارتباط');
    const USES = anyOf(
        '\\b(we|site|website|page|partners|that)~(\\w+\\s){0,3}(uses?|sets?|stores?|places?)\\b ' +
        '\\buse~of~ \\b(accept|allow|agree|consent) essential necessary analytic tracking ' +
        'experience verwend nutz einsatz setzen utili[sz] \\bus(a|amos|iamo)\\b gebruik använd ' +
        'bruger bruker käyt używ korzyst použí haszná folos kullan naudoj izmanto kasuta korist ' +
        'uporab использ використ използ χρησιμοπ 使用 利用 사용 ใช้ gunakan sử~dụng משתמש ستخدم');
    const DATA = anyOf(
        'privacy consent personal~(data|information) datenschutz einwillig zustimm personenbezogen ' +
        'données~personnelles vie~privée privacidad datos~personales dati~personali toestemming');
    const TRACKING = anyOf(
        '\\bads\\b advertis tracking analytics \\d~partner our~partners werbung anzeigen publici ' +
        'pubblicit advertenti');
    const IS_OFF = /enable cookies|cookies (are|must be|seem to be) (disabled|blocked|enabled)/i;
    const CHOICE = anyOf(
        'accept agree \\ballow consent reject decline deny refuse necessary essential akzept zustimm ' +
        'einverstanden erlauben ablehnen acept rechaz aceit accett rifiut akkoord weiger godkänn ' +
        'godta tillad hyväksy akcept zgadzam souhlas přijm elfogad kabul принять принима соглас ' +
        'прийня αποδοχ 同意 接受 許可 동의 허용 ยอมรับ setuju chấp~nhận');
    const DISMISSAL = anyOf(
        '^(ok|okay|x|×|✕|✖|yes|continue)\\W*$ got~it understand understood \\bclose\\b dismiss \\bfine\\b ' +
        'verstanden schließen fermer compris cerrar entendido chiudi sluiten');

    const MAKERS = anyOf(
        'cookie.?(consent|law|notice|bot|yes|script) onetrust didomi usercentrics sp_message ' +
        'qc-cmp \\btruste[-_] cmpbox osano-cm iubenda-cs \\bklaro\\b tarteaucitron orejime cmplz ' +
        'cookie-bar-prompt borlabs fc-consent \\bcky- axeptio \\bcc-window \\bcc-main');
    const HINTS = anyOf('cookie consent gdpr \\bcmp\\b');

    const CONTROLS = 'a, button, [role=button], [onclick], input[type=button], input[type=submit]';
    const CONTENT = 'main, [role=main], video, textarea, ' +
        'input:is(:not([type]), [type=text], [type=email], [type=password], [type=search])';

    /* In letters. A notice that can only be closed is short; one that offers a choice may not be.
     */
    const LABEL_MAX = 60, SHORT = 600, LONG = 4000, LINKS_MAX = 20;

    /**
     * @typedef {{blocks: string[], labels: string[], length: number, hasContent: boolean}} Reading
     */

    /**
     * What is shown in a box: its paragraphs, and apart from them the labels of its controls.
     * @type {(box: Element) => Reading}
     */
    function read(box) {
        /** @type {Reading} */
        const found = {blocks: [''], labels: [], length: 0, hasContent: false};

        /** @type {(element: Element, into: string[]) => void} */
        function add(element, into) {
            const {display, visibility} = getComputedStyle(element);
            if (display === 'none' || found.length > LONG || element.matches('noscript')) return;
            const isShown = visibility === 'visible', breaks = !/^(inline|contents)/.test(display);
            const isControl = into === found.blocks && element.matches(CONTROLS) &&
                element.textContent.trim().length <= LABEL_MAX;

            found.hasContent ||= isShown && element.matches(CONTENT);
            if (isControl && isShown)
                (into = found.labels)
                    .push(element.getAttribute('value') ?? (element.ariaLabel ?? '') + ' ');
            else if (breaks && into === found.blocks)
                into.push('');
            for (const node of children(element)) {
                if (node instanceof Element) {
                    add(node, into);
                } else if (node instanceof Text && isShown) {
                    into[into.length - 1] += node.data.replace(/\s+/g, ' ');
                    found.length += node.data.trim().length;
                }
            }
            if (breaks && into === found.blocks) into.push('');
        }

        add(box, found.blocks);
        found.labels = found.labels.map(label => label.trim());
        return found;
    }

    /** @type {(element: Element) => string} */
    const nameOf = element => ['id', 'class', 'aria-label', 'title']
                                  .map(name => element.getAttribute(name) ?? '')
                                  .concat(element.localName)
                                  .join(' ');

    /** @type {(element: Element) => boolean} */
    const isNamed = element => HINTS.test(nameOf(element)) || MAKERS.test(nameOf(element));

    /**
     * `boxes` are the box, and those around it that hold nothing else.
     * @type {(reading: Reading, boxes: Element[]) => boolean}
     */
    function isNotice({blocks, labels, length, hasContent}, boxes) {
        if (hasContent) return false;
        const prose = blocks.join(' '), isHinted = boxes.some(isNamed);

        /* A page's header may have a class such as cookie-notice-shown. */
        if (boxes.some(box => MAKERS.test(nameOf(box))))
            return !length || COOKIES.test(prose) || DATA.test(prose) ||
                labels.some(label => CHOICE.test(label) || DISMISSAL.test(label));
        const says = blocks.some(block => COOKIES.test(block) && USES.test(block)) ||
            (DATA.test(prose) && TRACKING.test(prose)) ||
            (COOKIES.test(prose) && DATA.test(prose)) ||
            labels.some(label => COOKIES.test(label) && CHOICE.test(label));
        if (!says || length > LONG || labels.length > LINKS_MAX || IS_OFF.test(prose)) return false;

        /** @type {(texts: string[]) => number} */
        const letters = texts => texts.join('').replace(/\s/g, '').length;
        const onTopic = blocks.filter(
            block => [COOKIES, DATA, TRACKING, CHOICE].some(words => words.test(block)));
        const offersChoice = labels.some(label => CHOICE.test(label));
        if (letters(onTopic) < letters(blocks) * (isHinted && offersChoice ? 0.2 : 0.5))
            return false;
        return offersChoice ||
            (length <= SHORT && labels.length <= 4 &&
             (isHinted || labels.some(label => DISMISSAL.test(label))));
    }

    return {read, isNamed, isNotice};
})();
