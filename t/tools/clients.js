// What users of Playwright and Puppeteer do, against a lease or a kept clone.
//   node clients.js playwright|puppeteer|first|login|inspect WS-URL [PAGE-URL]
const [which, endpoint, url] = process.argv.slice(2);
const timeout = 300000;

async function click(page) {
  page.setDefaultTimeout(timeout);
  await page.goto(url);
  await page.click("button");
  await page.screenshot({ path: `${which}.png` });
  console.log(await page.title());
}

const scripts = {
  async playwright() {
    const browser = await require("playwright-core").chromium.connectOverCDP(endpoint, { timeout });
    await click(await (await browser.newContext()).newPage());
    await browser.close();
  },

  async puppeteer() {
    const browser = await require("puppeteer-core").connect({ browserWSEndpoint: endpoint, protocolTimeout: timeout });
    await click(await (await browser.createBrowserContext()).newPage());
    await browser.close();
  },

  // The tab that is already there.
  async first() {
    const browser = await require("playwright-core").chromium.connectOverCDP(endpoint, { timeout });
    const page = browser.contexts()[0].pages()[0];
    await click(page);
    console.log(await page.evaluate("document.hasFocus()"));
    await browser.close();
  },

  // What fc-cdp-shot does by default.
  // It stays connected, with its page open, until its input ends.
  async login() {
    const browser = await require("playwright-core").chromium.connectOverCDP(endpoint, { timeout });
    const page = await browser.contexts()[0].newPage();
    await click(page);
    for await (const _ of process.stdin);
    console.log(await page.evaluate("document.cookie"));
    process.exit();
  },

  // As the DevTools front end does, it speaks to a page and names no session.
  async inspect() {
    const socket = new (require("ws"))(endpoint);
    socket.on("open", () => socket.send('{"id":1,"method":"Runtime.evaluate","params":{"expression":"document.title"}}'));
    socket.on("message", text => { console.log(`${text}`); socket.close(); });
  },
};
scripts[which]();
