/* The smallest TrueType font that Chromium accepts: the letter A is a triangle. */

/** @param {string} text */
const tag = text => [0, 2].map(at => text.charCodeAt(at) << 8 | text.charCodeAt(at + 1));

/** @param {number} count @returns {number[]} */
const zeros = count => Array(count).fill(0);

/** Each is in words of 16 bits, and they are in the order of their names. */
const tables = {
    'OS/2': [1, 500, 400, 5, ...zeros(28), 65, 65, 800, -200, 0, 800, 200, ...zeros(4)],
    cmap: [0, 1, 3, 1, 0, 12, 4, 32, 0, 4, 4, 1, 0, 65, -1, 0, 65, -1, -64, 1, 0, 0],
    glyf: [1, 0, 0, 500, 700, 2, 0, 0x101, 0x100, 0, 0xfa00, 0xfa00, 2, 0xbcfd, 0x4400],
    head: [1, 0, 1, 0, 0, 0, 0x5f0f, 0x3cf5, 3, 1000, ...zeros(10), 500, 700, 0, 8, 2, 0, 0],
    hhea: [1, 0, 800, -200, 0, 600, 0, 0, 500, 1, ...zeros(7), 2],
    hmtx: [600, 0, 600, 0],
    loca: [0, 0, 15],
    maxp: [1, 0, 2, 3, 1, 0, 0, 1, ...zeros(8)],
    name: [0, 0, 6],
    post: [3, ...zeros(15)],
};

/** @returns {Blob} */
export function makeFont() {
    const entries = Object.entries(tables);
    const head = [1, 0, entries.length, 128, 3, entries.length * 16 - 128];
    /** @type {number[]} */
    const body = [];

    for (const [name, words] of entries) {
        head.push(
            ...tag(name), 0, 0, 0, 12 + entries.length * 16 + body.length * 2, 0, words.length * 2);
        body.push(...words, ...zeros(words.length % 2));
    }
    return new Blob([Uint8Array.from([...head, ...body].flatMap(word => [word >> 8, word]))]);
}
