// record-har.js BROWSER URL FILE: Playwright's own HAR of a page that sets `done` when it is.
const {chromium} = require('playwright-core');
const [endpoint, url, path] = process.argv.slice(2);

(async () => {
    const browser = await chromium.connectOverCDP(endpoint);
    const context = await browser.newContext({ignoreHTTPSErrors: true, recordHar: {path}});
    const page = await context.newPage();

    await page.goto(url);
    await page.waitForFunction('window.done');
    await context.close();
    await browser.close();
})();
