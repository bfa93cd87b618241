// An operator at the live view, in the host's Chromium.
//
//   view.js hostile|input VIEW-URL      with this script in the place of the clone
//   view.js login DOOR-URL API-URL TOKEN PAGE-URL COMMAND
//   view.js shows VIEW-URL TITLE
const assert = require("assert");
const { exec, execSync } = require("child_process");
const { setTimeout: pause } = require("timers/promises");
const { promisify } = require("util");
const { chromium } = require("playwright-core");
const Socket = require("ws");

const timeout = /hostile|input/.test(process.argv[2]) ? 2e4 : 3e5;
const launch = (...args) =>
  chromium.launch({ executablePath: `${execSync("command -v chromium-headless-shell")}`.trim(), args });

async function until(wanted, ask) {
  let got;
  for (const end = Date.now() + timeout / 2; Date.now() < end && (got = await ask()) !== wanted;) await pause(50);
  assert.strictEqual(got, wanted);
}

// Its window is smaller than the tab's, so the picture is scaled.
async function operator(url, standIn) {
  const page = await (await launch()).newPage({ viewport: { width: 1000, height: 700 } });
  const view = { page, requests: [] };
  page.setDefaultTimeout(timeout);
  page.on("request", (request) => view.requests.push(request.url()));
  if (standIn) await page.routeWebSocket(/./, standIn);
  await page.goto(url);
  view.says = (text) => page.getByRole("status").filter({ hasText: text }).waitFor();
  view.press = (name) => page.getByRole("button", { name, exact: true }).click();
  view.size = () => page.locator("canvas").evaluate((canvas) => `${canvas.width}x${canvas.height}`);
  view.colour = () => page.locator("canvas").evaluate((canvas) =>
    canvas.getContext("2d").getImageData(5, 5, 1, 1).data.slice(0, 3).map((each) => each > 127).join(""));

  // Where it sees this element of the driven page.
  view.click = async (driven, selector) => {
    const [x, y] = await driven.locator(selector).evaluate((element) => {
      const box = element.getBoundingClientRect();
      return [(box.x + box.width / 2) / visualViewport.width, (box.y + box.height / 2) / visualViewport.height];
    });
    const picture = await page.locator("canvas").boundingBox();
    await page.mouse.click(picture.x + x * picture.width, picture.y + y * picture.height);
  };
  return view;
}

const scenarios = {
  async hostile(url) {
    const title = "<img src=/x onerror=\"window.ran=1\"></button><script>window.ran=1</script>";
    const jpeg = execSync("convert -size 40x30 xc:red jpeg:-");
    const huge = Buffer.from(jpeg);
    huge.writeUInt32BE(0x20002000, jpeg.indexOf(Buffer.from([0xff, 0xc0])) + 5);
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="window.ran=1"/>';
    const targetInfos = [null, 7, { type: "page", targetId: {}, title: {}, url: [] }, ...Array.from({ length: 5000 },
      (_, n) => ({ type: "page", targetId: `T${n}`, title: title + "x".repeat(n == 1 ? 1e6 : 0), url: "javascript:ran=1" }))];
    let guest, pressed, acks = 0;
    const view = await operator(url, (socket) => (guest = socket).onMessage((text) => {
      const { id, method, params } = JSON.parse(text);
      if (params?.type == "mousePressed") pressed = `${Math.round(params.x / 20)},${Math.round(params.y / 20)}`;
      acks += method == "Page.screencastFrameAck";
      socket.send(JSON.stringify({ id, result: method == "Target.getTargets" ? { targetInfos } : { sessionId: "S" } }));
    }));
    const frame = async (data, metadata = {}) => {
      const before = acks;
      guest.send(JSON.stringify({ method: "Page.screencastFrame", sessionId: "S", params: { data, metadata } }));
      await until(before + 1, () => acks);
    };
    await view.says("Waiting for a picture");
    for (const text of ["null", "[", '{"method":"Page.screencastFrame","sessionId":"S"}']) guest.send(text);
    for (const data of [huge.toString("base64"), btoa(svg), "?", {}]) {
      await frame(jpeg.toString("base64"));
      await view.says("Looking only");
      await frame(data);
      await view.says("unusable");
      assert.equal(await view.size(), "40x30");
    }
    await frame(jpeg.toString("base64"), { deviceWidth: 400, deviceHeight: 1500 });
    await view.press("Take over");
    const { width, height } = await view.page.locator("canvas").boundingBox();
    await view.page.locator("canvas").click({ position: { x: width / 2, y: height / 3 } });
    await until("10,5", () => pressed);
    const titles = await view.page.locator("nav > button").allTextContents();
    assert.deepStrictEqual([titles.length, titles[1], titles[2].length], [100, title, 2000]);
    assert.equal(await view.page.locator("#address").textContent(), "javascript:ran=1");
    guest.close({ code: 1000, reason: "<b>crashed</b>" });
    await view.says("The view has ended (<b>crashed</b>)");
    assert.equal(await view.page.locator("img, b, a, svg, nav * *").count(), 0);
    assert.deepStrictEqual([await view.page.evaluate("window.ran"), view.requests], [undefined, [url]]);
    await assert.rejects(view.page.evaluate("document.body.innerHTML = '<p>'"), /Trusted/);
  },

  async input(url) {
    const browser = await launch("--remote-debugging-port=9222");
    const endpoint = (await (await fetch("http://127.0.0.1:9222/json/version")).json()).webSocketDebuggerUrl;
    const open = async (title, colour, options) => {
      const page = await browser.newPage(options);
      await page.goto(`data:text/html,<title>${title}</title><body style="background: ${colour}; height: 9000px">` +
        '<input id=a style="margin: 300px 0 0 700px; width: 40px; height: 12px"><input id=b>');
      return page;
    };
    const desktop = await open("Desktop", "red", { viewport: { width: 2400, height: 900 } });
    const view = await operator(url, (socket) => {
      const real = new Socket(endpoint);
      const opened = new Promise((resolve) => real.on("open", resolve));
      socket.onMessage((text) => opened.then(() => real.send(text)));
      real.on("message", (text) => socket.send(`${text}`));
    });
    const { keyboard, mouse } = view.page;
    await until("100", view.colour);
    await view.press("Take over");
    await view.click(desktop, "#a");
    await keyboard.type("wrong");
    await keyboard.press("Control+a");
    await keyboard.type("A é!x");
    await keyboard.press("Backspace");
    await keyboard.press("Tab");
    await keyboard.insertText("貼り付け");
    await until("A é! 貼り付け", () => desktop.evaluate("`${a.value} ${b.value}`"));
    await mouse.wheel(0, 240);
    await until(240, () => desktop.evaluate("scrollY"));

    // The last of a burst of frames is the one that stays.
    await desktop.evaluate(async () => {
      for (const colour of ["blue", "red", "blue", "red", "blue", "lime"]) {
        document.body.style.background = colour;
        await new Promise(requestAnimationFrame);
      }
    });
    await until("010", view.colour);

    const phone = await open("Phone", "blue", { viewport: { width: 390, height: 600 }, deviceScaleFactor: 2, isMobile: true });
    await view.page.getByRole("button", { name: "Phone" }).waitFor();
    assert.equal(await view.colour(), "010");
    await keyboard.press("Shift+Escape");
    await until("001", view.colour);
    await view.press("Take over");
    await view.click(phone, "#a");
    await keyboard.type("7");
    await until("7", () => phone.inputValue("#a"));
    await view.press("Desktop");
    await until("010", view.colour);
    await desktop.close();
    await view.says("Looking only");
    await until("001", view.colour);
  },

  async login(door, api, token, url, command) {
    const browser = await chromium.connectOverCDP(`${door}&name=job`, { timeout });
    const page = await (await browser.newContext({ viewport: { width: 1100, height: 640 } })).newPage();
    page.setDefaultTimeout(timeout);
    await page.goto(url);
    await page.fill("#user", "ada");
    await page.emulateMedia({ media: "print", colorScheme: "dark" });
    const state = () => page.evaluate(`[innerWidth, innerHeight, devicePixelRatio, document.activeElement.id, user.value,
      matchMedia("print and (prefers-color-scheme: dark)").matches, clicks].join()`);
    const before = await state();
    assert.equal(before, "1100,640,1,user,ada,true,0");
    const signedIn = page.getByText("Signed in as ada with 314159").waitFor();

    const view = await operator(`${api}/leases/job/view?token=${token}`);
    assert(!view.page.url().includes(token));
    await view.says("Looking only");
    await view.click(page, "#code");
    await view.page.keyboard.type("9");
    await promisify(exec)(command);
    assert.equal(await state(), before);

    // The view lags, and may still show the whole page, as it was while its picture was taken.
    await page.evaluate("document.body.style.background = 'aqua'");
    await until("011", view.colour);
    assert.equal(await view.size(), "1100x640");
    await view.press("Take over");
    await view.click(page, "#code");
    await view.page.keyboard.type("314159");
    await view.page.keyboard.press("Enter");
    await signedIn;
    await until("010", view.colour);
    await view.page.screenshot({ path: "view.jpg", quality: 90 });
    await view.press("Hand back");
    await view.click(page, "#next");
    await view.page.reload();
    await view.says("Looking only");
    assert.equal(await state(), "1100,640,1,code,ada,true,1");

    await page.click("#next");
    await view.page.getByRole("button", { name: "Account of ada" }).waitFor();
    await browser.close();
    await view.says("The view has ended (disconnected");
  },

  async shows(url, title) {
    const view = await operator(url);
    await view.says("Looking only");
    assert.equal(await view.page.locator("[aria-current=true]").textContent(), title);
  },
};
scenarios[process.argv[2]](...process.argv.slice(3)).then(() => process.exit());
