// What keeps a process alive, and worker threads. Each case is a process that must end by itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Presence } from "arcane-presence";
import { inChild, onLinux, PACKAGE, run, scratch } from "./support.mjs";

test("idle handles let the process end, after listeners have heard its last change", () => {
  const output = inChild(async ({ Presence }, body, store) => {
    for (const table of [new Presence(), Presence.open({ store })]) {
      const watcher = table.watch(table.cursor());
      const next = watcher.next();
      setTimeout(() => table.report(body()), 10);
      await next;
      table.on("session.ended", ({ cause }) => console.log(cause));
      table.session();
      const other = table.session();
      setTimeout(() => other.end(), 50);
    }
  }, scratch());
  assert.equal(output, "end\nend");
});

/** Prints "alive" only if something other than its own timer holds the process for 300 ms. */
async function holds({ Presence }, _, source) {
  const table = new Presence();
  const watcher = table.watch(table.cursor());
  new Function("table", "watcher", source)(table, watcher);
  let ticks = 0;
  const tick = setInterval(() => {
    // A slow start can make one tick due in the loop's first turn, but not three.
    if (++ticks < 3) return;
    console.log("alive");
    clearInterval(tick);
    table.close();
  }, 100).unref();
}

for (const [source, expected] of [
  ["table.wait('idle').catch(() => {})", "alive"],
  ["watcher.next()", "alive"],
  ["table.alerts().next()", "alive"],
  ["table.session({ needs: ['Look'] }); table.alerts().poll()", ""],
  ["table.session({ needs: ['Look'] }); table.alerts().unref().next()", ""],
  ["table.ref()", "alive"],
  ["watcher.ref()", "alive"],
  ["watcher.unref().next(); table.wait('idle').catch(() => {})", "alive"],
  ["table.on('change', () => {})", ""],
  ["table.ref().unref()", ""],
  ["table.wait('idle'); watcher.next(); table.unref()", ""],
  ["watcher.unref().next()", ""],
  ["watcher.ref().close()", ""],
]) {
  test(`${source} ${expected ? "holds" : "does not hold"} the process`, () => {
    assert.equal(inChild(holds, source), expected);
  });
}

test("a wait is settled by a close that leaves nothing else to do", () => {
  const output = inChild(async ({ Presence }) => {
    const table = new Presence();
    setTimeout(() => table.close(), 20);
    await table.wait("idle").catch((error) => console.log(error.code));
  });
  assert.equal(output, "closed");
});

test("a listener's exception is uncaught, and later changes still come", () => {
  const output = inChild(({ Presence }, body) => {
    process.on("uncaughtException", (error) => console.log(error.message));
    const table = new Presence();
    table.on("session.started", ({ data }) => {
      throw new Error(data.checkout.path);
    });
    for (const path of ["/a", "/b"]) table.report(body({}, path));
  });
  assert.equal(output, "/a\n/b");
});

test("process.exit is safe with waits pending", () => {
  const output = inChild(({ Presence }, _, store) => {
    const table = Presence.open({ store, staleAfterMs: 3 });
    table.session();
    for (let n = 0; n < 8; n++) table.wait("idle");
    setTimeout(() => process.stdout.write("bye", () => process.exit(0)), 20);
  }, scratch());
  assert.equal(output, "bye");
});

test("worker threads share a table and lose nothing", () => {
  const store = scratch();
  inChild(async (_, body, store) => {
    const { Worker } = await import("node:worker_threads");
    const work = (body) => {
      const { threadId, workerData: store } = require("node:worker_threads");
      const table = require("arcane-presence").Presence.open({ store, busyTimeoutMs: 60_000 });
      for (let n = 0; n < 50; n++) table.report(body(), { key: `${threadId}` });
    };
    const options = { eval: true, execArgv: [], workerData: store };
    for (let n = 0; n < 4; n++) new Worker(`(${work})(${body})`, options);
  }, store);
  const entries = Presence.open({ store }).entries();
  assert.deepEqual(
    entries.map(({ revision }) => revision),
    [50, 50, 50, 50],
  );
});

/** Terminates thirty workers, each at another moment, and says whether they left anything. */
async function terminations({ Presence }, body, store, kinds) {
  const { Worker } = await import("node:worker_threads");
  const { once } = await import("node:events");
  const { readdirSync } = await import("node:fs");
  const { setTimeout: sleep } = await import("node:timers/promises");
  const work = async (body) => {
    const { parentPort, workerData } = require("node:worker_threads");
    const { Presence } = require("arcane-presence");
    const { store, round } = workerData;
    const patient = { store, busyTimeoutMs: 60_000 };
    if (round % 5 === 0) parentPort.postMessage("while opening");
    const shared = Presence.open({ ...patient, staleAfterMs: 30 });
    shared.session();
    shared.on("change", () => {}).wait("blocked");
    const clock = () => {
      while (round % 5 === 1 && running) parentPort.postMessage("inside the clock");
      return Date.now();
    };
    let running = false;
    const table = new Presence({ clock, mint: () => `${Math.random()}` });
    const watcher = table.watch();
    running = true;
    parentPort.postMessage("busy");
    for (let n = 0; ; n++) {
      setImmediate(() => table.report(body({}, `/${n % 100}`)) && shared.report(body()));
      await watcher.next();
    }
  };
  const held = () => kinds.map((kind) => readdirSync(`/proc/self/${kind}`).length);
  const table = Presence.open({ store, busyTimeoutMs: 60_000 });
  let before;
  for (let round = 0; round < 30; round++) {
    const options = { eval: true, execArgv: [], workerData: { store, round } };
    const worker = new Worker(`(${work})(${body})`, options);
    await once(worker, "message");
    await sleep(round % 7);
    await worker.terminate();
    table.report(body());
    if (round === 4) before = held();
  }
  const leaked = () => held().some((count, kind) => count > before[kind]);
  for (let n = 0; n < 3000 && leaked(); n++) await sleep(10);
  console.log(leaked() ? `${before} became ${held()}` : "clean");
}

test("a worker may be terminated at any moment", () => {
  inChild(terminations, scratch(), []);
});

test("a terminated worker leaves no thread or descriptor", onLinux("/proc"), () => {
  assert.equal(inChild(terminations, scratch(), ["task", "fd"]), "clean");
});

test("the only worker that loaded the addon may end while its session beats", () => {
  const work = () => {
    const table = new (require("arcane-presence").Presence)({ staleAfterMs: 3 });
    for (let n = 0; n < 8; n++) table.session();
  };
  const main = async (source) => {
    const { Worker } = require("node:worker_threads");
    for (let n = 0; n < 5; n++) {
      await require("node:events").once(new Worker(source, { eval: true, execArgv: [] }), "exit");
    }
    setTimeout(() => console.log("alive"), 200);
  };
  const source = `(${work})()`;
  const call = `(${main})(${JSON.stringify(source)})`;
  assert.equal(run(process.execPath, ["-e", call], { cwd: PACKAGE }), "alive");
});

test("the addon's threads block signals", onLinux("/proc"), () => {
  const output = inChild(async ({ Presence }) => {
    const { readdirSync, readFileSync } = await import("node:fs");
    const { signals } = (await import("node:os")).constants;
    const { setTimeout: sleep } = await import("node:timers/promises");
    const ours = () =>
      readdirSync("/proc/self/task")
        .map((id) => readFileSync(`/proc/self/task/${id}/status`, "utf8"))
        .filter((status) => status.startsWith("Name:\tpresence-"));
    const table = new Presence();
    table.session();
    table.wait("idle").catch(() => {});
    while (ours().length < 2) await sleep(5);
    for (const status of ours()) {
      const mask = BigInt(`0x${/SigBlk:\t(\w+)/.exec(status)[1]}`);
      const open = Object.keys(signals).filter((it) => !((mask >> BigInt(signals[it] - 1)) & 1n));
      console.log(`${open.sort()}`);
    }
    table.close();
  });
  assert.equal(output, "SIGKILL,SIGSTOP\nSIGKILL,SIGSTOP");
});
