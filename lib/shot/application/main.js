/* What applications do as they start: fetch data, build a page from it, and watch that page. */
import {makeFont} from './font.js';

/** @param {string} selector */
const find = selector => /** @type {HTMLElement} */ (document.querySelector(selector));

class Price extends HTMLElement {
    #root = this.attachShadow({mode: 'open'});

    connectedCallback() {
        const text = new Intl.NumberFormat('en', {style: 'currency', currency: 'EUR'})
                         .format(Number(this.dataset.value));
        this.#root.innerHTML = `<style>:host { color: green }</style><slot></slot> ${text}`;
    }
}

/** It runs long enough for each of V8's compilers to take part. */
function compute() {
    const seen = new Map(),
          store =
              new Proxy({total: 0}, {set: (target, key, value) => Reflect.set(target, key, value)});

    for (let round = 0; round < 20000; round++) {
        const item = {id: round, name: `item-${round % 97}`, tags: [round % 3, round % 5]};
        const {name, tags: [first, ...rest]} = item;
        seen.set(
            name.replace(/-(\d+)$/g, '_$1').toUpperCase(), first + rest.length * Math.sqrt(round));
    }
    try {
        JSON.parse('{');
    } catch (error) {
        store.total += String(/** @type {Error} */ (error).stack).split(/\s+/).length;
    }
    new Function('a', 'return typeof a + encodeURIComponent(a)')(
        new URL('/a?b=c', document.baseURI).searchParams);
    return [...new Set(seen.keys())].sort((a, b) => a.localeCompare(b)).slice(0, 8);
}

/** @param {string} type @returns {Promise<HTMLImageElement>} */
async function makeImage(type) {
    const canvas = Object.assign(document.createElement('canvas'), {width: 90, height: 60});
    const image = new Image();

    canvas.getContext('2d')?.fillText(type, 5, 20);
    image.src = canvas.toDataURL(`image/${type}`);
    await image.decode();
    return image;
}

async function fetchRows() {
    const request = new XMLHttpRequest();

    request.open('GET', 'old');
    await new Promise(resolve => {
        request.onloadend = resolve;
        request.send();
    });
    return [...JSON.parse(request.responseText), ...await (await fetch('rows')).json()];
}

/** @param {string} name */
function addCard(name) {
    const card = /** @type {Element} */ (
        /** @type {HTMLTemplateElement} */ (find('template')).content.children[0].cloneNode(true));

    card.children[0].textContent = name;
    card.children[1].insertAdjacentHTML(
        'beforeend', `<a href="#${name}">${new Date().toLocaleDateString()}</a>`);
    card.setAttribute('data-name', JSON.stringify({name}));
    card.addEventListener(
        'click', event => card.closest('main')?.contains(/** @type {Node} */ (event.target)));
    find('.cards').append(card);
    card.dispatchEvent(new CustomEvent('click', {bubbles: true}));
    new IntersectionObserver(() => card.classList.add('shown')).observe(card);
    return card;
}

async function start() {
    const font = new FontFace('Rehearsal', `url(${URL.createObjectURL(makeFont())})`);

    document.fonts.add(await font.load());
    customElements.define('x-price', Price);
    new MutationObserver(() => getComputedStyle(find('main')).width)
        .observe(document.body, {childList: true, subtree: true});
    new ResizeObserver(() => matchMedia('(min-width: 600px)').matches).observe(find('main'));
    const cards = compute().map(addCard);
    for (const [index, type] of ['png', 'jpeg', 'webp'].entries())
        cards[index].append(await makeImage(type));
    for (const {name, price} of await fetchRows())
        find('tbody').innerHTML +=
            `<tr><td>${name}<td><x-price data-value=${price}>Net</x-price><td>`;
    find('aside').style.top =
        `${find('header').getBoundingClientRect().height + find('main').offsetTop}px`;
    find('input').focus();
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    await new Promise(resolve => setTimeout(resolve));
}

Object.assign(self, {ended: start()});
