// A warm Chromium under Playwright. For each URL on standard input it opens a new context, takes the
// picture that fc-cdp-shot takes by default, and prints how long that took. URLs that are followed by
// the same name share a context, in which each gets a new page.
const { chromium } = require("playwright-core");

(async () => {
  const browser = await chromium.launch({
    executablePath: "/usr/lib/chromium/chromium-headless-shell",
    chromiumSandbox: true,
    args: ["--host-resolver-rules=MAP * 127.0.0.1", ...process.argv.slice(2)],
  });
  let shared;
  for await (const line of require("readline").createInterface({ input: process.stdin })) {
    const [url, name] = line.split(" ");
    const known = name && name === shared?.name;
    if (name && !known) await shared?.context.close();
    const began = performance.now();
    const context = known ? shared.context : await browser.newContext({ viewport: { width: 1280, height: 800 } });
    if (name) shared = { name, context };
    const page = await context.newPage();
    await page.goto(url);
    await page.screenshot({ type: "jpeg", quality: 80 });
    const ms = performance.now() - began;
    await (name ? page : context).close();
    console.log(JSON.stringify({ ms }));
  }
  await browser.close();
})();
