/* Makes the flat list of Accessibility.getFullAXTree into the tree that the HTTP routes give. */
fcvm.accessibility = (() => {
    const set = words => new Set(words.split(' '));
    const CONTROLS = set(
        'button checkbox ColorWell combobox DisclosureTriangle listbox menu menubar menuitem ' +
        'menuitemcheckbox menuitemradio radio scrollbar searchbox slider spinbutton switch tab ' +
        'textbox tree treeitem');
    const LANDMARKS = set('banner complementary contentinfo form main navigation region search');
    const TEXTS = set('StaticText LineBreak InlineTextBox');
    /* What is inside these is only how they are drawn. */
    const WHOLES = set('textbox searchbox image img meter scrollbar slider separator progressbar');
    const FLAGS =
        set('disabled expanded focused modal multiline multiselectable readonly required selected');
    const TRISTATES = set('checked pressed');
    const VALUES = set(
        'autocomplete haspopup invalid keyshortcuts level orientation roledescription valuemax ' +
        'valuemin valuetext url');

    const roleOf = node => node.role?.value ?? 'none';
    const has = (node, name) => node.properties?.find(each => each.name === name)?.value.value;

    function describe(node) {
        const found = {role: roleOf(node)};

        for (const key of ['name', 'value', 'description'])
            if (node[key]?.value !== undefined) found[key] = node[key].value;
        for (const {name, value: {value}} of node.properties ?? []) {
            if (TRISTATES.has(name))
                found[name] = value === 'mixed' ? value : value === 'true';
            else if (
                FLAGS.has(name) ? value : VALUES.has(name) && value !== 'false' && value !== '')
                found[name] = value;
        }
        if (found.role === 'RootWebArea') delete found.focused;
        return found;
    }

    const holdsFocusable = node =>
        node.children.some(child => has(child, 'focusable') || holdsFocusable(child));

    function isLeaf(node) {
        const role = roleOf(node);
        if (!node.children.length || TEXTS.has(role) || WHOLES.has(role)) return true;
        return role !== 'RootWebArea' && !!node.name?.value &&
            (role === 'heading' || !!has(node, 'focusable')) && !holdsFocusable(node);
    }

    /* The nodes that stand for this one: itself, or else what is of interest below it. */
    function gather(node, everything, inControl) {
        const role = roleOf(node), leaf = !everything && isLeaf(node);
        const matters = !node.ignored &&
            (has(node, 'focusable') || CONTROLS.has(role) || LANDMARKS.has(role) ||
             (!inControl && leaf && node.name?.value.trim()));
        const children = leaf ?
            [] :
            node.children.flatMap(
                child => gather(child, everything, inControl || CONTROLS.has(role)));

        return everything || matters ? [{...describe(node), ...(children.length && {children})}] :
                                       children;
    }

    /* As JSON text, since the protocol refuses a value that is nested deeply. */
    function tree({nodes, root, everything}) {
        const byId = new Map(nodes.map(node => [node.nodeId, node]));

        for (const node of nodes)
            node.children = (node.childIds ?? []).flatMap(id => byId.get(id) ?? []);
        const top = root ? nodes.find(node => node.backendDOMNodeId === root) : nodes[0];
        const found = top ? gather(top, everything, false) : [];
        return JSON.stringify(
            found.length > 1 ? {...describe(top), children: found} : found[0] ?? null);
    }

    return {tree};
})();
