// arcane-cli's session table over the shared one.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Presence } from "arcane-presence";
import * as v118 from "arcane-presence/compat/v1.18";
import * as v123 from "arcane-presence/compat/v1.23";
import { body, eventually, failure, inChild, repository, scratch } from "./support.mjs";

const NEEDS = [{ action: "Approve", reason: null }];

function listening(t, compat, store) {
  const table = compat.openSessionTable({ store });
  t.after(() => table.close());
  const heard = [];
  const stop = table.listen((event) => heard.push(event));
  return { table, heard, stop, names: () => heard.map(({ event }) => event) };
}

for (const [compat, key, event] of [
  [v118, "needs_you", "session.needs_you"],
  [v123, "required_actions", "session.action_required"],
]) {
  test(`with ${key}, it answers and tells its listeners as the private table does`, (t) => {
    const { table, heard, stop } = listening(t, compat, scratch());
    const own = compat.createSessionTable({ mint: compat.mintSessionRef });
    assert.deepEqual(Object.keys(table), [...Object.keys(own), "close"]);

    const first = table.report(body());
    assert.deepEqual(heard, [{ event: "session.started", data: first.record }]);
    const { record, ...rest } = table.report(body({ [key]: NEEDS }));
    assert.deepEqual([first.created, rest, record[key]], [true, { created: false, event }, NEEDS]);
    assert.deepEqual([table.get(record.session), table.snapshot()], [record, [record]]);
    assert.deepEqual([table.count(), table.sweep()], [1, []]);
    assert.throws(() => table.report(body({ status: "done" })), failure("invalid_field", "status"));
    for (const odd of ["/elsewhere", "", undefined, 5]) {
      assert.deepEqual([table.end(odd), table.get(odd)], [null, null]);
    }
    const ended = table.end("/srv/oak");
    assert.deepEqual(heard.slice(1), [
      { event, data: record },
      { event: "session.ended", data: ended },
    ]);
    stop();
    table.report(body());
    assert.equal(heard.length, 3);
  });
}

test("listeners hear other processes' changes once, in order, from when they began", async (t) => {
  const store = scratch();
  const report = (task) =>
    inChild(
      ({ Presence }, body, store, task) => void Presence.open({ store }).report(body({ task })),
      store,
      task,
    );
  report("before");
  const { table, heard } = listening(t, v123, store);
  report("one");
  table.report(body({ task: "two" }));
  report("three");
  await eventually(() => heard.length >= 3);
  assert.deepEqual(
    heard.map(({ data }) => data.task),
    ["one", "two", "three"],
  );
});

test("when the store is replaced, listeners hear what that changed and no hello", (t) => {
  const store = scratch();
  const { table, heard, names } = listening(t, v118, store);
  const { record } = table.report(body());
  writeFileSync(join(store, "presence.db"), "not a database".repeat(100));
  table.report(body());
  assert.deepEqual(names(), ["session.started", "session.expired", "session.started"]);
  assert.deepEqual(heard[1].data, { ...record, stale: true });
});

test("a report joins its checkout's hooked session, and a later process can end that", (t) => {
  const [store, cwd] = [scratch(), repository()];
  const hooks = Presence.open({ store });
  t.after(() => hooks.close());
  const payload = { session_id: "7", cwd, hook_event_name: "UserPromptSubmit" };
  const hooked = hooks.hook("codex", payload, { pid: process.pid });
  const { table } = listening(t, v123, store);
  assert.equal(table.end(cwd), null);
  const { record, created } = table.report(body({ task: "Joined" }, cwd));
  assert.deepEqual([record.session, created, table.count()], [hooked.session, false, 1]);
  hooks.hook("codex", { ...payload, hook_event_name: "Stop" }, { pid: process.pid });
  assert.equal(listening(t, v123, store).table.end(cwd).task, "Joined");
  assert.equal(table.count(), 0);
});

test("it takes only its two options, and need not create a store", () => {
  const store = join(scratch(), "store");
  const open = (options) => () => v123.openSessionTable({ store, ...options });
  assert.throws(open({ create: false }), failure("not_found", "store"));
  assert.throws(open({ dialect: "v1.18" }), failure("invalid_argument", "dialect"));
  assert.equal(existsSync(store), false);
  open()().close();
  const table = open({ create: false })();
  table.close();
  assert.throws(() => table.count(), failure("closed"));
});
