import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { getEventListeners, once } from "node:events";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { Presence } from "arcane-presence";
import {
  body,
  drain,
  eventually,
  failure,
  PACKAGE,
  repository,
  START,
  scratch,
  script,
} from "./support.mjs";

const fromNow = (table, options) => table.watch(table.cursor(), options);

test("a watcher starts with a hello, or after its cursor", () => {
  const table = new Presence();
  table.report(body({ needs_you: [{ action: "Look", reason: null }] }));
  const [hello] = drain(table.watch());
  assert.deepEqual([hello.event, hello.new_needs[0].action], ["server.hello", "Look"]);
  table.report(body());
  const events = drain(table.watch(hello.cursor)).map(({ event }) => event);
  assert.deepEqual(events, ["session.needs_you"]);
});

test("for await sees the writes of other processes, in order", async () => {
  const store = scratch();
  const table = Presence.open({ store });
  const watcher = fromNow(table);
  const write = ({ Presence }, body, store) => {
    const table = Presence.open({ store, busyTimeoutMs: 60_000 });
    for (let n = 0; n < 50; n++) table.report(body({ task: `${n}` }));
    table.end({ checkout: { path: "/srv/oak" } });
  };
  spawn(process.execPath, script(write, store), { cwd: PACKAGE, stdio: "inherit" });
  const tasks = [];
  for await (const { event, data } of watcher) {
    if (event === "session.ended") break;
    tasks.push(Number(data.task));
  }
  assert.deepEqual(tasks, [...Array(50).keys()]);
  assert.throws(() => watcher.poll(), failure("closed"));
});

test("calls of next that overlap are answered in order", async () => {
  const table = new Presence();
  const watcher = fromNow(table);
  const early = [watcher.next(), watcher.next()];
  await turn();
  for (const task of "abc") table.report(body({ task }));
  const results = await Promise.all([...early, watcher.next()]);
  assert.equal(results.map(({ value }) => value.data.task).join(""), "abc");
});

test("closing the watcher or the table ends a pending iteration and fails a wait", async () => {
  const table = new Presence();
  const [first, second] = [fromNow(table), fromNow(table)];
  const pending = [first.next(), second.next()];
  const wait = assert.rejects(table.wait("idle"), failure("closed"));
  await turn();
  first.close();
  assert.equal((await pending[0]).done, true);
  table.close();
  assert.equal((await pending[1]).done, true);
  await wait;
});

test("an abort rejects with its reason, before or during the wait, and unsubscribes", async () => {
  const table = new Presence();
  const reason = new Error("enough");
  for (const early of [true, false]) {
    const control = new AbortController();
    const { signal } = control;
    if (early) control.abort(reason);
    const watcher = fromNow(table, { signal });
    const pending = [watcher.next(), table.wait("idle", { signal })];
    const rejected = pending.map((it) => assert.rejects(it, (error) => error === reason));
    await turn();
    control.abort(reason);
    await Promise.all(rejected);
    assert.equal((await watcher.next()).done, true);
    assert.equal(getEventListeners(signal, "abort").length, 0);
  }
});

test("wait follows a session, a key or a checkout", async () => {
  const cwd = repository();
  const table = Presence.open({ store: scratch() });
  const { signal } = new AbortController();
  const appeared = [{ key: "me" }, { checkout: cwd }, { signal, timeoutMs: Infinity }].map(
    (options) => table.wait(["idle", "needs_you"], options),
  );
  const me = table.session(cwd, { key: "me", status: "idle" });
  for (const record of await Promise.all(appeared)) assert.equal(record.session, me.ref);
  assert.equal(getEventListeners(signal, "abort").length, 0);

  const after = table.cursor();
  assert.equal((await table.wait("idle", { timeoutMs: 0 })).status, "idle");
  await assert.rejects(table.wait("idle", { after, timeoutMs: 0 }), failure("timeout"));
  await assert.rejects(table.wait("blocked", { timeoutMs: 20 }), failure("timeout"));
  await assert.rejects(table.wait("idle", { session: "nobody" }), failure("session_gone"));
  const done = table.wait("done", { session: me.ref });
  me.end();
  assert.equal((await done).status, "done");
});

test("a wait wakes for a deadline, on the real clock and on an injected one", async () => {
  let now = START;
  const tables = [new Presence({ staleAfterMs: 30 }), new Presence({ clock: () => now })];
  const waits = tables.map((table) => table.report(body()) && table.wait("stale"));
  await turn();
  now += 90_000;
  for (const record of await Promise.all(waits)) assert.equal(record.stale, true);
});

test("many waits leave libuv's pool free", async () => {
  const table = new Presence();
  const waits = Array.from({ length: 64 }, () => table.wait("working"));
  assert.ok((await readFile(new URL(import.meta.url))).length > 0);
  table.report(body());
  assert.equal((await Promise.all(waits)).length, 64);
});

test("listeners hear each change later, in order, until they are removed", async () => {
  const table = new Presence({ dialect: "v1.23" });
  const heard = [];
  const all = ({ event }) => heard.push(event);
  table
    .on("change", all)
    .once("session.action_required", (it) => heard.push(it.new_needs[0].action));
  table.report(body());
  for (const action of "ab") table.report(body({ required_actions: [{ action, reason: null }] }));
  assert.deepEqual(heard, []);
  await eventually(() => heard.length === 5);
  const needs = "session.action_required";
  assert.deepEqual(heard, ["server.hello", "session.started", "a", needs, needs]);

  table.off("change", all);
  const updated = once(table, needs);
  table.report(body());
  assert.deepEqual((await updated)[0].data.required_actions, []);
  assert.equal(heard.length, 5);
});

test("a listener hears another handle's write, also after all had been removed", async () => {
  const store = scratch();
  const [table, other] = [Presence.open({ store }), Presence.open({ store })];
  for (const path of ["/a", "/b"]) {
    const heard = [];
    table.on("session.started", ({ data }) => heard.push(data.checkout.path));
    await turn();
    other.report(body({}, path));
    await eventually(() => heard.length);
    assert.deepEqual(heard, [path]);
    table.removeAllListeners();
    await turn();
  }
});

test("listeners hear what happened before close, and may themselves report or close", async () => {
  const table = new Presence();
  let count = 0;
  table.on("session.updated", () => {
    if (++count < 600) table.report(body());
    if (count === 599) table.close();
  });
  table.report(body());
  table.report(body());
  await eventually(() => count === 600);
});

test("a clock that fails during a read is an error event, and listening goes on", async () => {
  let now = START;
  const table = new Presence({ clock: () => now });
  const [errors, events] = [[], []];
  table.on("error", (error) => errors.push(error)).on("change", ({ event }) => events.push(event));
  table.report(body());
  await eventually(() => events.includes("session.started"));
  now = "noon";
  await eventually(() => errors.length);
  failure("invalid_argument", "clock")(errors[0]);
  now = START + 90_000;
  await eventually(() => events.includes("session.stale"));
  table.close();
});
