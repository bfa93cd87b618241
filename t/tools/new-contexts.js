// A warm Chromium under Playwright. For each URL on standard input it opens a new context, takes the
// picture that fc-cdp-shot takes by default, and prints how long that took.
const { chromium } = require("playwright-core");

(async () => {
  const browser = await chromium.launch({
    executablePath: "/usr/lib/chromium/chromium-headless-shell",
    chromiumSandbox: true,
    args: ["--host-resolver-rules=MAP * 127.0.0.1", ...process.argv.slice(2)],
  });
  for await (const url of require("readline").createInterface({ input: process.stdin })) {
    const began = performance.now();
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
    const page = await context.newPage();
    await page.goto(url);
    await page.screenshot({ type: "jpeg", quality: 80 });
    const ms = performance.now() - began;
    await context.close();
    console.log(JSON.stringify({ ms }));
  }
  await browser.close();
})();
