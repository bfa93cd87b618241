/* What a reader sees of an element, and would see after opening the page's sections and tabs. */
fcvm.shown = (() => {
    const {all, roots, children} = fcvm.dom;
    const PANELS = '[role=tabpanel], [hidden=until-found], .tab-pane, .tab-panel, .tab-content,' +
        '.tabbed-block, .sd-tab-content, .accordion-collapse, .accordion-content, .accordion-panel';
    const MENUS = 'nav, dialog, [popover], [role=navigation], [role=banner], [role=menu],' +
        '[role=menubar], [role=listbox], [role=dialog], [role=tooltip]';

    /** @type {Set<Element>} */
    const opened = new Set();

    /**
     * The children that are drawn, and the element's style; or null if it is not drawn.
     * @type {(element: Element) => {style: CSSStyleDeclaration, nodes: Node[]}|null}
     */
    function shown(element) {
        const style = getComputedStyle(element);
        if (style.display === 'none' ||
            (style.display !== 'contents' && !element.checkVisibility()))
            return null;
        const opaque = style.contentVisibility === 'hidden' ||
            element.matches('textarea, video, audio, canvas, iframe, noscript');
        /** @type {Node[]} */
        const nodes = opaque ? [] : children(element);
        const closed =
            element instanceof HTMLDetailsElement && !element.open && !opened.has(element);
        return {
            style,
            nodes: closed ? nodes.filter(node => node.nodeName.toLowerCase() === 'summary') : nodes
        };
    }

    /**
     * A text node as it is drawn, but for the spaces at the ends of lines.
     * @type {(node: Text, style: CSSStyleDeclaration) => string}
     */
    function words(node, style) {
        if (style.visibility !== 'visible') return '';
        const spaces = {
            collapse: /[ \t\r\n\f]+/g,
            'preserve-breaks': /[ \t]+/g
        }[style.whiteSpaceCollapse];
        return spaces ? node.data.replace(spaces, ' ') : node.data;
    }

    /** @type {(element: Element) => boolean} */
    const floats = element => /absolute|fixed/.test(getComputedStyle(element).position);

    /**
     * Menus fold too, but they open over the page, and sections open in it.
     * @type {() => {sections: Element[], panels: Element[]}}
     */
    function folded() {
        /** @type {Element[]} */
        const buttons =
            all('[aria-expanded=false][aria-controls]:not([aria-haspopup], [role=combobox])');
        /** @type {Element[]} */
        const details = all('details:not([open])');
        const controlled = buttons.filter(button => !button.closest(MENUS))
                               .flatMap(button => button.ariaControlsElements ?? [])
                               .filter(panel => !floats(panel));
        return {
            sections: details.filter(
                each => !each.closest(MENUS) &&
                    ![...each.children].some(
                        child => child.localName !== 'summary' && floats(child))),
            panels: [...all(PANELS), ...controlled].filter(
                panel => !panel.closest(MENUS) &&
                    (!panel.checkVisibility({visibilityProperty: true}) || panel.hidden))
        };
    }

    /**
     * Gives what read() gives while all is unfolded. Only styles change, so no event tells the
     * page.
     * @type {<T>(read: () => T) => T}
     */
    function unfolded(read) {
        const {sections, panels} = folded();
        const restyling = new fcvm.dom.Restyling(), sheet = new CSSStyleSheet();
        /** @type {(Document|ShadowRoot)[]} */
        const styled = sections.length ? roots() : [];

        sheet.replaceSync(
            '::details-content { content-visibility: visible !important; transition: none !important }');
        for (const root of styled) root.adoptedStyleSheets.push(sheet);
        for (const section of sections) opened.add(section);
        for (const panel of panels)
            restyling.set(
                panel, {display: 'block', visibility: 'visible', 'content-visibility': 'visible'});
        try {
            return read();
        } finally {
            for (const root of styled) root.adoptedStyleSheets.pop();
            opened.clear();
            restyling.restore();
        }
    }

    return {shown, words, unfolded};
})();
