/* Finding the virtual lists and grids that hold only part of their content, in every large frame.
 */
fcvm.virtual = (() => {
    /** @typedef {{within: string|null}} Options */
    const {find, shownFrames} = fcvm.dom;

    /** @type {(options: Options) => string|null} */
    const scopeOf = ({within}) => window === top ? within : null;

    /** A task for frames_visit(). It gives a list with "rows", "columns", both or neither. */
    const lacking = {
        /** @type {(options: Options) => Element[]} */
        frames(options) {
            const within = scopeOf(options);
            return shownFrames(within === null ? undefined : find(within) ?? undefined)
                .filter(fcvm.scrollers.isLarge);
        },
        /** @type {(options: Options, inner: Map<Element, string[]|null>) => string[]} */
        run: (options, inner) => [...new Set([
            ...fcvm.lists.lacksRows(scopeOf(options)) ? ['rows'] : [],
            ...fcvm.columns.lacksColumns(scopeOf(options)) ? ['columns'] : [],
            ...[...inner.values()].flatMap(kinds => kinds ?? [])
        ])]
    };

    return {lacking};
})();
