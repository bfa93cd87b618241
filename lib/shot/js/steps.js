/* Finding the element that a step acts on. The input itself comes from steps.c. */
fcvm.steps = (() => {
    const {all, ancestors, draw, shownFrames} = fcvm.dom;
    const PICKED = /^(date|time|datetime-local|month|week|color|range)$/;
    const NOT_TYPED = /^(button|checkbox|file|image|radio|reset|submit)$/;

    const boxOf = element => [...element.getClientRects()].find(box => box.width && box.height);
    const isShown = element =>
        boxOf(element) && element.checkVisibility({visibilityProperty: true});
    const nameOf = element => element.localName + (element.id && '#' + element.id);

    function elementAt({x, y}) {
        let hit = document.elementFromPoint(x, y);
        for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit;)
            hit = inner;
        return hit;
    }

    /* What takes a click at `point` in the place of `element`, or null. */
    function cover(element, point) {
        const hit = elementAt(point);
        const ours = hit &&
            [hit, ...ancestors(hit)].some(node => node === element || node.control === element);
        return ours ? null : hit ? `it is covered by ${nameOf(hit)}` : 'it is out of sight';
    }

    /* Scrolls only if that is needed. `aim` gives the point as things then stand. */
    function reach(element, aim) {
        if (cover(element, aim()))
            element.scrollIntoView({block: 'center', inline: 'center', behavior: 'instant'});
        return {...aim(), why: cover(element, aim())};
    }

    function middle(element) {
        const {left, right, top, bottom} = boxOf(element);
        return {
            x: (Math.max(left, 0) + Math.min(right, innerWidth)) / 2,
            y: (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2
        };
    }

    const optionOf =
        (select, value) => [...select.options].find(option => option.value === value) ??
        [...select.options].find(option => option.label.trim() === value);

    function obstacle(element, {verb, value}) {
        if (verb === 'wait' || verb === 'hover') return null;
        if (element.matches(':disabled') || element.closest('[inert]')) return 'it is disabled';
        if (verb === 'fill' &&
            (element instanceof HTMLInputElement ?
                 element.readOnly || NOT_TYPED.test(element.type) :
                 !element.matches(':read-write')))
            return `${nameOf(element)} cannot be typed in`;
        if (verb !== 'select') return null;
        if (!(element instanceof HTMLSelectElement))
            return `${nameOf(element)} is not a select element`;
        return optionOf(element, value)?.matches(':enabled') ? null : 'it has no such option';
    }

    /* A point in a frame is moved into the frame's parent, which must not cover it. */
    function outOf(frame, found) {
        if (found.why || found.x === undefined) return found;
        const style = getComputedStyle(frame);
        const aim = () => {
            const box = frame.getBoundingClientRect(), scale = box.width / frame.offsetWidth;
            return {
                x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + found.x) * scale,
                y: box.top + (frame.clientTop + parseFloat(style.paddingTop) + found.y) * scale
            };
        };
        return {...found, ...reach(frame, aim)};
    }

    /* {frame, origin, x, y}; with `why` if it cannot be acted on yet; or null if nothing matches.
     */
    const locate = {
        frames: ({selector}) => all(selector).some(isShown) ? [] : shownFrames(),
        run(step, inner, frame) {
            const matches = all(step.selector), element = fcvm.target = matches.find(isShown);

            if (!element) {
                const found = [...inner].filter(([, theirs]) => theirs);
                const best = found.find(([, theirs]) => !theirs.why) ?? found[0];
                return best ? outOf(...best) : matches.length ? {why: 'it is not shown'} : null;
            }
            const found =
                {frame, origin: location.origin, name: element.name, why: obstacle(element, step)};
            const pointed = step.verb === 'click' || step.verb === 'hover';
            return pointed && !found.why ? {...found, ...reach(element, () => middle(element))} :
                                           found;
        }
    };

    /*
     * Focuses the element. For `fill` it selects what is there, and gives false if a picker has
     * been set and needs no typing. For `select` it chooses the option before the wanted one, so
     * that one real key makes the change.
     */
    function focus({verb, value}) {
        const element = fcvm.target;

        element.focus();
        if (verb === 'select') {
            const options = [...element.options],
                  wanted = options.indexOf(optionOf(element, value));
            element.selectedIndex =
                options.findLastIndex((option, i) => i < wanted && option.matches(':enabled'));
        } else if (verb === 'fill' && PICKED.test(element.type)) {
            element.value = value;
            if (element.value !== value.toLowerCase() && element.value !== value)
                throw `this is no value for a field of the type ${element.type}`;
            for (const type of ['input', 'change'])
                element.dispatchEvent(new Event(type, {bubbles: true, composed: true}));
            return false;
        } else if (verb === 'fill') {
            element.select ? element.select() : getSelection().selectAllChildren(element);
        }
        return true;
    }

    /* It is called on the element, and nothing can move the focus between the check and the text.
     */
    function insert(text) {
        if (this.getRootNode().activeElement !== this) return false;
        return document.execCommand('insertText', false, text);
    }

    const resolve = url => URL.parse(url, document.baseURI)?.href ?? null;

    return {locate, focus, insert, resolve, pause: frames => draw(frames).then(() => true)};
})();
