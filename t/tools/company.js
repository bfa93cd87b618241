// Several clients of a clone whose guest echoes commands. The scenarios are for t/1061-company.sh.
const assert = require("assert");
const { execSync } = require("child_process");
const { once } = require("events");
const { setTimeout: pause } = require("timers/promises");
const Socket = require("ws");

let lastId = 0;

async function connect(url) {
  const socket = new Socket(url.replace(/^http/, "ws"));
  socket.heard = [];
  socket.on("message", (text) => socket.heard.push(JSON.parse(text)));
  socket.ended = new Promise((resolve) => socket.on("close", (code, reason) => resolve(`${reason}`)));
  await once(socket, "open");
  return socket;
}

async function echo(socket, method = "Target.getTargets") {
  const command = { id: ++lastId, method };
  socket.send(JSON.stringify(command));
  await Promise.race([once(socket, "message"), socket.ended]);
  assert.deepStrictEqual(socket.heard.splice(0), [command]);
}

function leave(socket) {
  socket.close();
  return socket.ended;
}

const scenarios = {
  async full(cdp, view, whileFull) {
    const all = await Promise.all([view, ...Array(15).fill(cdp)].map(connect));
    await Promise.all(all.map((each) => echo(each)));
    await assert.rejects(connect(cdp), /429/);
    assert.equal(await (await connect(view)).ended, "The clone has 16 clients already");
    execSync(whileFull);
    await leave(all.pop());
    all.push(await connect(cdp));
    await Promise.all(all.map((each) => echo(each)));
    await Promise.all(all.map(leave));
  },

  async fails(cdp, watch) {
    const claimant = await connect(cdp);
    await assert.rejects(connect(cdp), /409/);
    claimant.send('{"fcvm":"failed"}');
    await once(claimant, "message");
    const others = [await connect(cdp), await connect(`${execSync(watch)}`.trim())];
    await leave(claimant);
    await Promise.all(others.map((each) => echo(each)));
  },

  async oversteps(view) {
    for (const text of ['{"id":1,"method":"Runtime.evaluate"}', '{"fcvm":"status"}', "{}",
      '{"id":1,"method":"Target.getTargets","method":"Storage.getCookies"}']) {
      const socket = await connect(view);
      await echo(socket);
      socket.send(text);
      assert.match(await socket.ended, /a view may only look/);
      assert.deepStrictEqual(socket.heard, []);
    }
  },

  async owner(door, description) {
    const owner = await connect(door);
    const { clone, lease } = await (await fetch(description)).json();
    const passing = await connect(clone.cdp);
    passing.send('{"fcvm":"failed","last":true}');
    await once(passing, "message");
    await leave(passing);
    await leave(await connect(lease.view));
    const staying = [await connect(clone.cdp), await connect(lease.view)];
    await Promise.all([owner, ...staying].map((each) => echo(each)));
    await leave(owner);
    for (const each of staying) assert.equal(await each.ended, "disconnected: its client disconnected");
  },

  async idle(leases) {
    const view = await connect((await (await fetch(leases, { method: "POST" })).json()).lease.view);
    for (const until = Date.now() + 4000; Date.now() < until; await pause(50)) await echo(view, "Input.insertText");
    setInterval(() => view.send('{"id":1,"method":"Target.getTargets"}'), 50);
    assert.match(await view.ended, /^idle: /);
  },
};
scenarios[process.argv[2]](...process.argv.slice(3)).then(() => process.exit());
