// Has Playwright hold a page in some state, runs a command, and fails if the page is then in another.
//
//   current.js CDP-URL PAGE-URL CONTEXT-OPTIONS COMMAND
const assert = require("assert");
const { exec } = require("child_process");
const { promisify } = require("util");
const { chromium } = require("playwright-core");

const [endpoint, url, options, command] = process.argv.slice(2);

const STATE = `[document.documentElement.outerHTML, scrollY, innerWidth, innerHeight, devicePixelRatio,
  document.activeElement.id, field.value, matchMedia("(prefers-color-scheme: dark)").matches,
  document.getAnimations().map((each) => each.playState), location.href, history.length]`;

(async () => {
  const browser = await chromium.connectOverCDP(endpoint, { timeout: 3e5 });
  const context = await browser.newContext(JSON.parse(options));
  context.setDefaultTimeout(3e5);
  await (await context.newPage()).goto(`${url}?older`);
  const page = await context.newPage();
  await page.goto(url);
  await page.fill("#field", "Typed by the owner");
  await page.evaluate("document.cookie = 'owner=y3s'; localStorage.note = 'k3pt'; scrollTo(0, 1000)");
  const before = await page.evaluate(STATE);
  await promisify(exec)(command);
  assert.deepStrictEqual(await page.evaluate(STATE), before);
  await page.click("#field");
  await browser.close();
})();
