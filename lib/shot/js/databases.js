/*
 * The side of tab/databases.c in an empty document of an origin. Databases come and go as text,
 * since the protocol would change their keys and numbers.
 */
fcvm.databases = (() => {
    /** @typedef {{name: string, keyPath?: string, keyPathArray?: string[]}} Keyed */
    /** @typedef {Keyed & {multiEntry: boolean, unique: boolean}} Index */
    /** @typedef {Keyed & {autoIncrement: boolean, indexes?: Index[], records: object[]}} Store */
    /** @typedef {{name: string, version: number, stores: Store[]}} Database */
    /** @typedef {{bytes: number, parts: number, lacks: Set<string>}} Tally */
    const {Unsavable, pack, unpack} = fcvm.records;

    /* A state's reader limits its parts as well as its bytes, so each part takes up this much room.
     */
    const PART_BYTES = 12;

    /** @type {(tally: Tally) => number} */
    const sizeOf = ({bytes, parts}) => Math.max(bytes, parts * PART_BYTES);

    /** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
    const resultOf = request => new Promise((resolve, reject) => {
        request.onsuccess = () => resolve(request.result);
        request.onerror = () => reject(request.error);
    });

    /** @type {(keyed: IDBObjectStore|IDBIndex) => Keyed} */
    const describe = ({name, keyPath}) => Array.isArray(keyPath) ?
        {name, keyPathArray: keyPath} :
        {name, keyPath: keyPath ?? undefined};

    /**
     * It stops once the tally is past `room`.
     * @type {(store: IDBObjectStore, tally: Tally, room: number) => Promise<Store>}
     */
    async function readStore(store, tally, room) {
        const indexes =
            [...store.indexNames]
                .map(name => store.index(name))
                .map(
                    index =>
                        ({...describe(index), multiEntry: index.multiEntry, unique: index.unique}));
        const request = store.openCursor(), utf8 = new TextEncoder(), records = [];

        for (let cursor; (cursor = await resultOf(request)) && sizeOf(tally) <= room;
             cursor.continue()) {
            try {
                const record = {
                    ...store.keyPath === null && pack('key', cursor.key, tally),
                    ...pack('value', cursor.value, tally)
                };
                records.push(record);
                tally.parts++;
                tally.bytes += utf8.encode(JSON.stringify(record)).length + 1;
            } catch (error) {
                if (!(error instanceof Unsavable)) throw error;
                tally.lacks.add(/** @type {Error} */ (error).message);
            }
        }
        return {...describe(store), autoIncrement: store.autoIncrement, indexes, records};
    }

    /** @type {(name: string, room: number) => Promise<{database: Database, tally: Tally}>} */
    async function readDatabase(name, room) {
        const open = await resultOf(indexedDB.open(name)), names = [...open.objectStoreNames];
        const transaction = names.length ? open.transaction(names) : null, stores = [];
        const tally = {bytes: 0, parts: 0, lacks: new Set()};

        for (const each of names)
            if (transaction)
                stores.push(await readStore(transaction.objectStore(each), tally, room));
        open.close();
        return {database: {name, version: open.version, stores}, tally};
    }

    /**
     * Part of a database could mislead its application, so one that is too large is left out whole.
     * A login is small, so the small ones have the first claim.
     * @type {(room: number) => Promise<{text: string, room: number, large: string[], lacks:
     *     object[]}>}
     */
    async function read(room) {
        const found = [], kept = [], large = [], lacks = [];

        for (const {name = ''} of await indexedDB.databases())
            found.push(await readDatabase(name, room));
        for (const {database, tally} of found.sort((a, b) => sizeOf(a.tally) - sizeOf(b.tally))) {
            if (sizeOf(tally) > room) {
                large.push(database.name);
                continue;
            }
            room -= sizeOf(tally);
            kept.push(database);
            if (tally.lacks.size)
                lacks.push({name: database.name, what: [...tally.lacks].join(' or ')});
        }
        return {text: JSON.stringify(kept), room, large, lacks};
    }

    /** @type {(open: IDBDatabase, saved: Store) => void} */
    function createStore(
        open, {name, keyPath, keyPathArray, autoIncrement, indexes = [], records}) {
        const store =
            open.createObjectStore(name, {keyPath: keyPathArray ?? keyPath, autoIncrement});

        for (const index of indexes)
            store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? '', index);
        for (const record of records) store.add(unpack('value', record), unpack('key', record));
    }

    /** @type {(saved: Database) => Promise<void>} */
    const create = ({name, version, stores}) => new Promise((resolve, reject) => {
        const request = indexedDB.open(name, version);

        request.onsuccess = () => resolve(request.result.close());
        request.onerror = () => reject(request.error);
        request.onupgradeneeded = () => {
            const transaction = /** @type {IDBTransaction} */ (request.transaction);
            transaction.onabort = () => reject(transaction.error);
            try {
                for (const store of stores) createStore(request.result, store);
            } catch (error) {
                reject(error);
                transaction.abort();
            }
        };
    });

    /**
     * Creates those that the origin lacks. It gives what is wrong with one, or null.
     * @type {(text: string) => Promise<string|null>}
     */
    async function restore(text) {
        const present = (await indexedDB.databases()).map(each => each.name);

        for (const database of JSON.parse(text)) {
            try {
                if (!present.includes(database.name)) await create(database);
            } catch (error) {
                return `"${database.name}": ${/** @type {Error} */ (error).message}`;
            }
        }
        return null;
    }

    return {read, restore};
})();
