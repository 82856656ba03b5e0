// Listeners on a store that cannot be read for a while.
import assert from "node:assert/strict";
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Presence } from "arcane-presence";
import { openSessionTable } from "arcane-presence/compat/v1.23";
import { body, eventually, failure, onUnix, PACKAGE, run, scratch, script } from "./support.mjs";

// The child closes its output once it has the locks. The folder goes when these tests end.
const WRITER = `
import fcntl, os, sqlite3, sys, time
if os.fork() == 0:
    lock, database = open("lock"), sqlite3.connect("presence.db")
    fcntl.flock(lock, fcntl.LOCK_EX)
    database.execute("BEGIN " + sys.argv[1])
    os.closerange(0, 3)
    until = time.monotonic() + float(sys.argv[2])
    while time.monotonic() < until and os.path.exists("lock"):
        time.sleep(0.05)
`;
const BEFORE_COMMIT = "IMMEDIATE";
const IN_COMMIT = "EXCLUSIVE";

/** Returns once another process has stopped at that `stage` of a write, for `seconds`. */
function stopWriter(store, stage, seconds = Infinity) {
  run("python3", ["-c", WRITER, stage, String(seconds)], { cwd: store });
}

for (const [writer, stage, seconds] of [
  ["is stopped with the lock", BEFORE_COMMIT],
  ["is slow to commit", IN_COMMIT, 0.5],
]) {
  test(
    `listeners hear what happened before close, though a writer ${writer}`,
    onUnix("fork"),
    async () => {
      const store = scratch();
      const table = Presence.open({ store, busyTimeoutMs: 60_000 });
      const heard = [];
      table.on("change", ({ event }) => heard.push(event));
      table.session({ heartbeat: false }).end();
      stopWriter(store, stage, seconds);
      table.close();
      await eventually(() => heard.length === 3);
      assert.deepEqual(heard, ["server.hello", "session.started", "session.ended"]);
    },
  );
}

test("a commit that outlasts close is an error event", onUnix("fork"), async () => {
  const store = scratch();
  const table = Presence.open({ store, busyTimeoutMs: 20 });
  const errors = [];
  table.on("change", () => {}).on("error", (error) => errors.push(error));
  table.report(body());
  stopWriter(store, IN_COMMIT);
  table.close();
  await eventually(() => errors.length);
  failure("store_busy")(errors[0]);
});

/** Has two moments without descriptors, each straight after a report, and prints what it hears. */
async function outages({ Presence }, body, store, withErrorListener) {
  const { closeSync, openSync } = await import("node:fs");
  const { setTimeout: sleep } = await import("node:timers/promises");
  const heard = [];
  let reads = 0;
  const table = Presence.open({ store, clock: () => ++reads });
  table.on("change", ({ data }) => heard.push(data.task ?? "hello"));
  if (withErrorListener) table.on("error", ({ code }) => heard.push(code));
  process.removeAllListeners("warning").on("warning", ({ code }) => heard.push(`${code}!`));
  for (const task of "ab") {
    table.report(body({ task }));
    const files = [];
    try {
      for (;;) files.push(openSync("/dev/null"));
    } catch {}
    for (const first = reads; reads < first + 4; ) await sleep(5);
    for (const file of files) closeSync(file);
    while (!heard.includes(task)) await sleep(5);
  }
  console.log(heard.join(" "));
}

for (const [form, report] of [
  ["an error event", "store_unavailable"],
  ["a warning, if nobody listens for errors", "store_unavailable!"],
]) {
  test(
    `each moment without descriptors is ${form}, once, and nothing is missed`,
    onUnix("limit on descriptors"),
    () => {
      const capped = ["-c", 'ulimit -n 128 && exec "$@"', "sh", process.execPath];
      const main = script(outages, scratch(), !report.endsWith("!"));
      const output = run("sh", [...capped, ...main], { cwd: PACKAGE, timeout: 600_000 });
      assert.equal(output, `hello ${report} a ${report} b`);
    },
  );
}

test("a handle that may not create its store waits for someone else to", async () => {
  const store = join(scratch(), "store");
  assert.throws(() => Presence.open({ store, create: false }), failure("not_found", "store"));
  assert.throws(() => new Presence({ create: false }), failure("invalid_argument", "create"));
  assert.equal(existsSync(store), false);

  Presence.open({ store }).close();
  const table = Presence.open({ store, create: false });
  const heard = [];
  table.on("server.hello", ({ event }) => heard.push(event));
  await eventually(() => heard.length === 1);
  const warnings = [];
  process.once("warning", (warning) => warnings.push(warning));
  // In one step, or the listener's thread could meet a half-emptied folder.
  renameSync(store, `${store}-gone`);
  assert.throws(() => table.report(body()), failure("not_found", "store"));
  await eventually(() => warnings.length);
  failure("not_found", "store")(warnings[0]);
  assert.equal(existsSync(store), false);

  Presence.open({ store }).close();
  await eventually(() => heard.length === 2);
  table.close();
});

test("the drop-in's sweep, which runs on a timer, does not throw for the store", () => {
  const store = join(scratch(), "store");
  openSessionTable({ store }).close();
  const table = openSessionTable({ store, create: false });
  rmSync(store, { recursive: true });
  assert.deepEqual(table.sweep(), []);
  assert.throws(() => table.end("/srv/oak"), failure("not_found", "store"));
});
