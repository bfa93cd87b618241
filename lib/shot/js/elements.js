/* What the HTTP routes do in the page, with the meanings that Puppeteer has. */
fcvm.elements = (() => {
    function add(name, attributes, text, loads) {
        const element = document.createElement(name);
        const loaded =
            loads && new Promise((done, fail) => {
                element.addEventListener('load', () => done());
                element.addEventListener('error', () => fail(new Error('it could not be loaded')));
            });
        for (const [key, value] of Object.entries(attributes))
            if (value !== undefined) element.setAttribute(key, value);
        element.textContent = text ?? '';
        (document.head ?? document.documentElement).append(element);
        return loaded;
    }

    const addStyle = ({url, content}) => url ?
        add('link', {rel: 'stylesheet', href: url}, '', true) :
        add('style', {}, content, /@import/i.test(content));

    const addScript = ({url, content, type, id}) =>
        add('script', {src: url, type, id}, content, !!url);

    function isVisible(element) {
        const box = element?.getBoundingClientRect();
        return box?.width > 0 && box.height > 0 &&
            getComputedStyle(element).visibility === 'visible';
    }

    async function waitFor({selector, visible, hidden}) {
        const met = element => hidden ? !isVisible(element) :
            visible                   ? isVisible(element) :
                                        element;
        while (!met(document.querySelector(selector)))
            await scheduler.postTask(() => {}, {delay: 16});
    }

    let event;

    /* A listener on the window that captures hears it whatever its target, even if it does not
     * bubble. */
    function listen(options) {
        event = new Promise(done => addEventListener(options.event, () => done(), true));
    }

    const content =
        () => [...document.childNodes]
                  .map(node => node.outerHTML ?? new XMLSerializer().serializeToString(node))
                  .join('');

    function describe(element) {
        const box = element.getBoundingClientRect();
        return {
            attributes: [...element.attributes].map(({name, value}) => ({name, value})),
            height: element.offsetHeight ?? box.height,
            html: element.innerHTML,
            left: box.left,
            text: element.innerText ?? element.textContent,
            top: box.top,
            width: element.offsetWidth ?? box.width
        };
    }

    const scrape = wanted => wanted.map(
        ({selector}) =>
            ({results: [...document.querySelectorAll(selector)].map(describe), selector}));

    return {addStyle, addScript, waitFor, listen, heard: () => event, content, scrape};
})();
