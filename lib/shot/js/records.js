/*
 * The keys and values of IndexedDB, as Playwright's storage states spell them. What JSON can hold
 * is there as it is, and anything else is encoded. A container is then an array that begins with
 * its kind, and one that is met again is a reference to its place among the containers, from 1.
 */
fcvm.records = (() => {
    /** @typedef {Record<string, any>} Saved */
    const DEPTH_MAX = 90;

    /** @type {Record<string, new (buffer: ArrayBuffer) => ArrayBufferView>} */
    const VIEWS = {
        i8: Int8Array,
        ui8: Uint8Array,
        ui8c: Uint8ClampedArray,
        i16: Int16Array,
        ui16: Uint16Array,
        i32: Int32Array,
        ui32: Uint32Array,
        f32: Float32Array,
        f64: Float64Array,
        bi64: BigInt64Array,
        bui64: BigUint64Array
    };

    /** Its message says what a state cannot hold. */
    class Unsavable extends Error {}

    /** @type {(bytes: Uint8Array) => string} */
    function toBase64(bytes) {
        let text = '';
        for (let at = 0; at < bytes.length; at += 8192)
            text += String.fromCharCode(...bytes.subarray(at, at + 8192));
        return btoa(text);
    }

    /** @type {(digits: string) => ArrayBuffer} */
    const fromBase64 = digits => Uint8Array.from(atob(digits), sign => sign.charCodeAt(0)).buffer;

    /**
     * The encoding of what is neither plain nor a container; or undefined.
     * @type {(value: any) => Saved|undefined}
     */
    function encodeLeaf(value) {
        if (Object.is(value, -0)) return {v: '-0'};
        if (value === undefined || typeof value === 'number') return {v: String(value)};
        if (typeof value === 'bigint') return {bi: String(value)};
        if (value instanceof Date) return {d: value.toJSON() ?? 'Invalid Date'};
        if (value instanceof RegExp) return {r: {p: value.source, f: value.flags}};
        if (value instanceof Error) return {e: {n: value.name, m: value.message, s: value.stack}};
        if (value instanceof ArrayBuffer) return {ab: {b: toBase64(new Uint8Array(value))}};
        const k = Object.keys(VIEWS).find(kind => value instanceof VIEWS[kind]);
        if (!k) return undefined;
        return {
            ta: {b: toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)), k}
        };
    }

    /** @type {(value: object) => unknown[]} */
    function kindAndParts(value) {
        if (Array.isArray(value)) return ['a', ...value];
        if (value instanceof Set) return ['s', ...value];
        if (value instanceof Map) return ['m', ...[...value].flat()];
        if (Object.getPrototypeOf(value) === Object.prototype)
            return ['o', ...Object.entries(value).flat()];
        throw new Unsavable(`a ${value.constructor.name}`);
    }

    /**
     * Gives {NAME: value} or {NAMEEncoded: ...}, and adds its number of parts to the tally.
     * @type {(name: string, whole: unknown, tally: {parts: number}) => Saved}
     */
    function pack(name, whole, tally) {
        /** @type {Map<object, number>} */
        const places = new Map();
        let isPlain = true;

        /** @type {(value: any, depth: number) => unknown} */
        function encode(value, depth) {
            tally.parts++;
            if (value === null) return {v: 'null'};
            if (/string|boolean/.test(typeof value) ||
                (Number.isFinite(value) && !Object.is(value, -0)))
                return value;
            const leaf = places.has(value) ? {ref: places.get(value)} : encodeLeaf(value);
            if (leaf) {
                isPlain = false;
                tally.parts += 4;
                return leaf;
            }
            if (depth > DEPTH_MAX) throw new Unsavable(`more than ${DEPTH_MAX} levels`);
            places.set(value, places.size + 1);
            isPlain &&= !(value instanceof Map || value instanceof Set);
            return kindAndParts(value).map(part => encode(part, depth + 1));
        }

        const encoded = encode(whole, 0);
        return isPlain ? {[name]: whole} : {[`${name}Encoded`]: encoded};
    }

    /** @type {(leaf: Saved) => unknown} */
    function decodeLeaf(leaf) {
        if ('v' in leaf)
            return leaf.v === 'null' ? null : leaf.v === 'undefined' ? undefined : Number(leaf.v);
        if ('bi' in leaf) return BigInt(leaf.bi);
        if ('d' in leaf) return new Date(leaf.d);
        if ('r' in leaf) return new RegExp(leaf.r.p, leaf.r.f);
        if ('e' in leaf)
            return Object.assign(new Error(leaf.e.m), {name: leaf.e.n, stack: leaf.e.s});
        if ('ab' in leaf) return fromBase64(leaf.ab.b);
        if (Object.hasOwn(VIEWS, leaf.ta?.k)) return new VIEWS[leaf.ta.k](fromBase64(leaf.ta.b));
        throw new Error('a record is encoded in an unknown way');
    }

    /**
     * Earlier releases of Playwright write {a: [...], id} and {o: [{k, v}], id}.
     * @type {(saved: Saved) => any[]|undefined}
     */
    const containerOf = saved => Array.isArray(saved) ? saved :
        saved.a                                       ? ['a', ...saved.a] :
                  saved.o && ['o', ...saved.o.flatMap((/** @type {Saved} */ {k, v}) => [k, v])];

    /** @type {(name: string, record: Saved) => any} */
    function unpack(name, record) {
        /** @type {Map<number, unknown>} */
        const places = new Map();

        /** @type {(saved: any) => any} */
        function decode(saved) {
            if (typeof saved !== 'object' || !saved) return saved;
            if (places.has(saved.ref)) return places.get(saved.ref);
            const [kind, ...parts] = containerOf(saved) ?? [];
            /** @type {any} */
            const made = kind === 'a' ? [] :
                kind === 'o'          ? {} :
                kind === 'm'          ? new Map() :
                                        kind === 's' && new Set();
            if (!made) return decodeLeaf(saved);
            places.set(saved.id ?? places.size + 1, made);
            for (let i = 0; i < parts.length; i++) {
                const part = decode(parts[i]);
                if (kind === 'a') made.push(part);
                if (kind === 's') made.add(part);
                if (kind === 'm') made.set(part, decode(parts[++i]));
                if (kind === 'o')
                    Object.defineProperty(
                        made, part, {value: decode(parts[++i]), enumerable: true});
            }
            return made;
        }

        return `${name}Encoded` in record ? decode(record[`${name}Encoded`]) : record[name];
    }

    return {Unsavable, pack, unpack};
})();
