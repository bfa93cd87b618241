// Downloads, uploads and tabs through a lease, by Playwright, Puppeteer and Playwright's MCP server.
//   node lease-files.js CASE WS-URL SITE
const assert = require("assert/strict");
const path = require("path");

const [which, endpoint, site] = process.argv.slice(2);
const timeout = 300000;
const headers = process.env.VIA && { Via: process.env.VIA };
const form = `${site}/html?${encodeURIComponent("<title>Form</title><input type=file multiple><a href=/file/report.bin download>Get</a>")}`;
const puppeteer = () => require("puppeteer-core").connect({ browserWSEndpoint: endpoint, protocolTimeout: timeout });

async function download() {
  const connect = () => require("playwright-core").chromium.connectOverCDP(endpoint, { timeout, headers });
  const browser = await connect();
  if (process.env.COMPANY) await (await connect()).close();
  const page = await (process.env.COMPANY ? browser.contexts()[0] : browser).newPage();
  page.setDefaultTimeout(timeout);
  await page.goto(form);
  const [got] = await Promise.all([page.waitForEvent("download"), page.click("a")]);
  if (await got.failure()) console.log(await got.failure());
  else await got.saveAs("saved.bin");
  await page.close();
  await browser.close();
}

// Its downloads keep their names, and it asks for no events.
async function named(page, downloadPath, method) {
  const session = await page.createCDPSession();
  await session.send("Page.enable");
  await session.send(method, { behavior: "allow", downloadPath });
  const ended = new Promise(done => session.on("Page.downloadProgress", ({ state }) => state !== "inProgress" && done(state)));
  await page.click("a");
  const state = await ended;
  await session.detach();
  return state;
}

const cases = {
  download,

  async puppeteer() {
    const browser = await puppeteer();
    const [page, ...strays] = await browser.pages();
    assert.deepEqual([page.url(), strays], ["about:blank", []]);
    await page.goto(form, { timeout });
    const field = await page.$("input");
    await field.uploadFile("shared/a b.txt", "shared/link-inside");
    assert.deepEqual(await field.evaluate(input => Promise.all([...input.files].map(async file => [file.name, await file.text()]))),
      [["a b.txt", "first"], ["link-inside", "first"]]);
    for (const name of ["private.txt", "shared/link-outside", "shared/way-out/private.txt", "shared/absent"])
      await assert.rejects(field.uploadFile(name), /is not in the folder of fc-clone serve --share/);

    assert.equal(await named(page, path.resolve("shared/new/folder"), "Page.setDownloadBehavior"), "completed");
    for (const folder of ["shared/new/folder", "shared/way-out", "shared/../elsewhere"])
      assert.equal(await named(page, `${process.cwd()}/${folder}`, "Browser.setDownloadBehavior"), "canceled");
    await browser.disconnect();
  },

  // One command, as a client of /json/list sends it.
  async page() {
    const socket = new (require("ws"))(endpoint);
    socket.on("open", () => socket.send('{"id":1,"method":"Runtime.evaluate","params":{"expression":"document.title"}}'));
    socket.on("message", text => { console.log(JSON.parse(text).result.result.value); socket.close(); });
  },

  async mcp() {
    const program = path.join(process.env.NODE_PATH, "@playwright/mcp/cli.js");
    const server = require("child_process").spawn("node",
      [program, "--cdp-endpoint", endpoint, "--cdp-timeout", timeout, "--timeout-action", timeout, "--timeout-navigation", timeout],
      { stdio: ["pipe", "pipe", "inherit"] });
    const lines = require("readline").createInterface(server.stdout)[Symbol.asyncIterator]();
    let id = 0;
    async function call(method, params) {
      server.stdin.write(JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params }) + "\n");
      for (;;) {
        const message = JSON.parse((await lines.next()).value);
        if (message.id === id && !message.method) return message.result;
      }
    }
    const tool = async (name, given) => (await call("tools/call", { name, arguments: given })).content[0].text;
    await call("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } });
    await tool("browser_navigate", { url: form });
    assert.match(await tool("browser_snapshot", {}), /link "Get"/);
    assert.deepEqual((await tool("browser_tabs", { action: "list" })).match(/^- \d+:.*?\]/gm), ["- 0: (current) [Form]"]);
    server.stdin.end();
  },
};
cases[which]().catch(error => { console.error(error); process.exit(1); });
