// Cloudflare's own SDK, with only its base URL and token changed. It works in the current folder.
//   node cloudflare.js CASE API TOKEN SITE OTHER-SITE PAGES
const assert = require("assert/strict");
const fs = require("fs");
const Cloudflare = require("cloudflare");

const [which, baseURL, apiToken, site, other, pages] = process.argv.slice(2);
const client = new Cloudflare({ baseURL, apiToken, timeout: 600000, maxRetries: 0 }).browserRendering;
const ask = (route, body) => client[route].create({ account_id: "any", ...body });
const page = html => `${site}/html?${encodeURIComponent(html)}`;
const viewport = { width: 400, height: 300 };
const save = async (name, response) => fs.writeFileSync(name, Buffer.from(await response.arrayBuffer()));
const refusal = (status, text) => error => error.status === status && text.test(error.errors[0].message);

const article = `<title>Tea</title><h1>Tea</h1><p class=price data-id=7><b>4</b> euros</p>
  <a href=/green>Green</a> <a href=/secret hidden>Hidden</a> <a href=https://elsewhere.example/>Away</a>
  <form><label><input type=checkbox checked> Milk</label><button disabled>Buy</button></form>`;

const cases = {
  async screenshot() {
    const html = "<body style='margin:0;height:900px'><div style='margin-top:600px;height:300px;background:#00f'>";
    await save("full.png", await ask("screenshot", {
      url: page(html), cacheTTL: 0, viewport: { ...viewport, deviceScaleFactor: 2 },
      addStyleTag: [{ content: "body { margin: 0; display: flow-root }" }],
      screenshotOptions: { fullPage: true, omitBackground: true },
    }).asResponse());
    await save("clip.jpg", await ask("screenshot", {
      html, viewport, screenshotOptions: { type: "jpeg", quality: 50, clip: { x: 0, y: 500, width: 200, height: 200, scale: 0.5 } },
    }).asResponse());
  },

  async pdf() {
    await save("invoice.pdf", await ask("pdf", {
      html: fs.readFileSync(`${pages}/invoice.html`, "utf8"),
      pdfOptions: {
        format: "a4", landscape: true, printBackground: true, displayHeaderFooter: true,
        margin: { top: "15mm", bottom: "2cm", left: 60, right: "60px" }, headerTemplate: "<span></span>",
        footerTemplate: "<div style='font-size:9pt;margin:auto'>Page <span class=pageNumber></span> of <span class=totalPages></span></div>",
      },
    }));
  },

  // One page reports everything that the body set.
  async content() {
    const html = await ask("content", {
      url: `${site}/private/?${encodeURIComponent(`<meta name=viewport content=width=device-width>
        <img src=/any/rejected-type><script src=/any/rejected-pattern.js></script><script src=${other}/html?window.far=1></script>`)}`,
      authenticate: { username: "ann", password: "s3cret:é" },
      cookies: [{ name: "flavour", value: "mint", path: "/" }],
      userAgent: "Teapot/1", setExtraHTTPHeaders: { "X-Order": "42" }, emulateMediaType: "print",
      viewport: { ...viewport, isMobile: true, hasTouch: true, isLandscape: true },
      gotoOptions: { referer: "http://from.example/a", referrerPolicy: "unsafe-url", waitUntil: ["load", "networkidle2"] },
      rejectResourceTypes: ["image"], rejectRequestPattern: ["/^.*pattern\\.js$/"],
      addScriptTag: [{ id: "added", content: `setTimeout(() => document.body.innerHTML = "<output>" + [
        document.title, document.cookie, navigator.userAgent, matchMedia("print").matches, innerWidth,
        navigator.maxTouchPoints, screen.orientation.type, document.referrer, far].join(" "), 500)` }],
      waitForSelector: { selector: "output", visible: true }, waitForTimeout: 10, actionTimeout: 120000,
    });
    assert.match(html, /<script id="added">/);
    assert.equal(html.match(/<output>(.*)<\/output>/)[1],
      "Private flavour=mint Teapot/1 true 400 1 landscape-primary http://from.example/a 1");
  },

  async markdown() {
    const text = await ask("markdown", {
      html: "<h1>Tea</h1><ul><li>Green</ul><script>document.write('scripted')</script><noscript>Plain</noscript>",
      setJavaScriptEnabled: false, waitForSelector: { selector: "li" },
    });
    assert.match(text, /^# Tea\n\n- Green\n/);
    assert.doesNotMatch(text, /scripted/);
  },

  async links() {
    assert.deepEqual(await ask("links", { url: page(article), visibleLinksOnly: true, excludeExternalLinks: true }),
      [`${site}/green`]);
  },

  async scrape() {
    const [found, none] = await ask("scrape", {
      html: `${article}<script>fetch("${site}/any/fetched"); new Image().src = "${site}/any/not-allowed";
        const other = new XMLHttpRequest(); other.open("GET", "${site}/any/not-allowed-xhr"); other.send()</script>`,
      allowResourceTypes: ["fetch"], gotoOptions: { waitUntil: "networkidle0" }, viewport,
      elements: [{ selector: ".price" }, { selector: "table" }],
    });
    const [{ attributes, html, text, width, left, top, height }] = found.results;
    assert.deepEqual({ attributes, html, text, width, left }, {
      attributes: [{ name: "class", value: "price" }, { name: "data-id", value: "7" }],
      html: "<b>4</b> euros", text: "4 euros", width: 384, left: 8,
    });
    assert(top > 30 && height > 10);
    assert.deepEqual(none, { results: [], selector: "table" });
  },

  async snapshot() {
    const all = await ask("snapshot", { html: article, formats: ["content", "screenshot", "markdown", "accessibilityTree"] });
    fs.writeFileSync("snapshot.png", Buffer.from(all.screenshot, "base64"));
    assert.match(all.content, /^<html><head><title>Tea/);
    assert.match(all.markdown, /^# Tea/);
    assert.deepEqual(all.accessibilityTree.children[0], { role: "heading", name: "Tea", level: 1 });
  },

  async accessibilityTree() {
    const { accessibilityTree } = await ask("accessibilityTree", { html: article, root: "form" });
    assert.deepEqual(accessibilityTree.children,
      [{ role: "checkbox", name: "Milk", checked: true }, { role: "button", name: "Buy", disabled: true }]);
  },

  async leaving() {
    const url = page(`<img src=/never><script>setTimeout(() => location = "/any/next", 1500)</script>`);
    assert.match(await ask("content", { url, addScriptTag: [{ content: "document.title += ' scripted'" }] }), /<title>Any scripted/);
  },

  async errors() {
    await assert.rejects(ask("pdf", { html: "x", pdfOptions: { path: "/etc/passwd" } }), refusal(400, /pdfOptions\.path/));
    await assert.rejects(ask("content", { url: "http://127.0.0.1:9333/healthz" }), refusal(422, /network policy refused/));
    const waitForSelector = { selector: "table", timeout: 300 };
    await assert.rejects(ask("content", { html: "x", waitForSelector }), refusal(422, /^waitForSelector did not/));
    const { data, response } = await ask("content", { html: "x", waitForSelector, bestAttempt: true }).withResponse();
    assert.match(data, /<body>x/);
    assert.equal(response.headers.get("Fcvm-Incomplete"), "unsettled");
  },
};
cases[which]();
