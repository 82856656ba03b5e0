import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { diagnose, discover, Presence } from "arcane-presence";
import {
  body,
  drain,
  eventually,
  failure,
  git,
  idleChild,
  inChild,
  needsGit,
  repository,
  START,
  scratch,
} from "./support.mjs";

test("keys, revisions and endSession", () => {
  const table = new Presence({ maxSessions: 2 });
  const first = table.report(body(), { key: "a", pid: process.pid }).record;
  const second = table.report(body(), { key: "b" }).record;
  table.report(body(), { key: "a" });
  assert.deepEqual(
    table.entries().map(({ key, pid, process, revision }) => [key, pid, process, revision]),
    [
      ["a", process.pid, "alive", 2],
      ["b", null, "unknown", 1],
    ],
  );
  assert.throws(() => table.report(body()), failure("too_many_sessions"));
  assert.throws(() => table.end({ checkout: { path: "/srv/oak" } }), failure("not_found"));
  assert.throws(() => table.endSession({ key: "a", ifRevision: 1 }), failure("revision_conflict"));
  assert.equal(table.endSession({ key: "a", ifRevision: 2 }).session, first.session);
  assert.equal(table.endSession({ session: second.session }).status, "done");
  assert.equal(table.get(first.session), null);
});

test("the ageing options apply", () => {
  let now = START;
  const table = new Presence({ clock: () => now, staleAfterMs: 10, expireAfterMs: 20 });
  const { session } = table.report(body()).record;
  const staleAt = (silence) => {
    now = START + silence;
    return table.get(session)?.stale;
  };
  assert.deepEqual([9, 10, 19, 20].map(staleAt), [false, true, true, undefined]);
});

test("a session reports its checkout, patches, beats and ends once", () => {
  const cwd = repository();
  let now = START;
  const table = new Presence({ clock: () => now, dialect: "v1.23" });
  const me = table.session(pathToFileURL(cwd), { task: "Migrate", key: "me", harness: "cron" });
  const { harness, agent, repository: repo, checkout } = table.get(me.ref);
  assert.deepEqual(
    { harness, agent, repository: repo, checkout },
    discover(cwd, { harness: "cron" }),
  );
  assert.deepEqual(checkout, { path: cwd, branch: "trunk", linked_worktree: false });

  const waiting = me.update({
    status: "waiting",
    needs: ["Approve — it drops", { action: "Look" }],
  });
  assert.equal(waiting.task, "Migrate");
  assert.deepEqual(waiting.required_actions, [
    { action: "Approve", reason: "it drops" },
    { action: "Look", reason: null },
  ]);
  const working = me.update({ status: "working", task: null });
  assert.deepEqual([working.task, working.required_actions], [null, []]);
  now += 1000;
  assert.equal(me.beat().reported_at, new Date(now).toISOString());
  assert.equal(me.end().status, "done");
  assert.deepEqual([me.end(), me.beat()], [null, null]);
  assert.throws(() => me.update({ status: "idle" }), failure("session_gone"));
});

test("a session beats by itself, even while the event loop is blocked", () => {
  const table = new Presence({ staleAfterMs: 60 });
  table.session(repository(), { key: "quiet", heartbeat: false });
  table.session(repository(), { key: "loud" });
  const revision = (key) => table.entries().find((entry) => entry.key === key).revision;
  const deadline = Date.now() + 60_000;
  while (revision("loud") < 3) assert.ok(Date.now() < deadline);
  assert.equal(revision("quiet"), 1);
  table.close();
});

test("a session ends when its process is killed", async () => {
  const child = idleChild();
  const table = Presence.open({ store: scratch() });
  const agent = table.session(repository(), { pid: child.pid });
  const watcher = table.watch(table.cursor());
  const gone = assert.rejects(table.wait("done", { session: agent.ref }), failure("session_gone"));
  child.kill("SIGKILL");
  await once(child, "exit");
  const { value } = await watcher.next();
  assert.deepEqual([value.event, value.cause], ["session.ended", "process_exit"]);
  await gone;
  table.close();
});

test("open finds the store from its option, the environment or the home folder", () => {
  const store = scratch();
  Presence.open({ store }).report(body({ task: "Here" }));
  const seen = inChild(({ Presence }, _, store) => {
    const count = () => Presence.open().health().sessions;
    const atHome = count();
    process.env.ARCANE_PRESENCE_STORE = store;
    console.log(atHome, count());
  }, store);
  assert.equal(seen, "0 1");
  assert.ok(existsSync(join(process.env.HOME, ".arcane/presence")));
});

test("status names the store and this binding", () => {
  const store = scratch();
  const table = Presence.open({ store });
  table.report(body({ status: "waiting" }));
  const status = table.status();
  assert.equal(status.store.folder, store);
  assert.deepEqual(status.sessions, { live: 1, stale: 0, waiting: 1 });
  assert.equal(status.reporters[0].binding, "node");
  assert.equal(status.cursor, table.cursor());
  assert.equal(new Presence().status().store, null);
});

test("drift sees a checkout move", needsGit, () => {
  const cwd = repository();
  const table = new Presence();
  const me = table.session(cwd, { heartbeat: false });
  assert.equal(table.drift(me.ref).agree, true);
  git(cwd, "switch", "-q", "-c", "topic");
  const { agree, reported, current } = table.drift(me.ref);
  assert.deepEqual([agree, reported.branch, current.branch], [false, "trunk", "topic"]);
  assert.throws(() => table.drift("nobody"), failure("not_found"));
});

test("redact hides paths in every view", () => {
  const table = new Presence();
  table.report(body({ task: "Read /srv/oak/notes" }));
  const views = (redact) => [
    table.snapshot({ redact }),
    table.entries({ redact }),
    drain(table.watch({ redact })),
  ];
  for (const view of views(false)) assert.match(JSON.stringify(view), /\/srv\/oak/);
  for (const view of views(true)) {
    assert.match(JSON.stringify(view), /Read /);
    assert.doesNotMatch(JSON.stringify(view), /\/srv\/oak/);
  }
});

test("folders may have any name", async () => {
  const [cwd, store] = [repository("chêne 樫 🌳"), join(scratch(), "dépôt 蔵")];
  const table = Presence.open({ store: pathToFileURL(store) });
  const me = table.session(cwd.replaceAll(sep, "/"), { task: `Edit ${join(cwd, "a.js")}` });
  assert.equal(table.status().store.folder, store);
  assert.ok(existsSync(join(store, "presence.db")));
  const { session, checkout } = await table.wait("working", { checkout: cwd, timeoutMs: 0 });
  assert.deepEqual([session, checkout.path], [me.ref, cwd]);
  assert.ok(!JSON.stringify(table.entries({ redact: true })).includes(basename(dirname(cwd))));
  table.close();
});

test("diagnose places every fault", () => {
  const faults = diagnose('{\n  "checkout": {"path": 1, "x": 2}\n}', { kind: "end" });
  assert.deepEqual(
    faults.map(({ code, pointer, line, column }) => [code, pointer, line, column]),
    [
      ["unknown_field", "/checkout/x", 2, 27],
      ["invalid_field", "/checkout/path", 2, 24],
    ],
  );
  assert.deepEqual(diagnose(Buffer.from(JSON.stringify(body()))), []);
});

test("disposing ends a session and closes a watcher or a table, repeatably", async () => {
  const table = new Presence();
  const [me, left, watcher] = [table.session(repository()), table.session(), table.watch()];
  for (const handle of [me, me, watcher, watcher]) handle[Symbol.dispose]();
  await eventually(() => table.get(me.ref) === null);
  assert.throws(() => watcher.poll(), failure("closed"));
  for (const handle of [table, table, left]) handle[Symbol.dispose]();
  const calls = ["snapshot", "entries", "health", "sweep", "cursor", "watch", "session", "status"];
  for (const call of calls) assert.throws(() => table[call](), failure("closed"), call);
  assert.throws(() => table.report(body()), failure("closed"));
  assert.throws(() => table.on("change", () => {}), failure("closed"));
  await assert.rejects(table.wait("idle"), failure("closed"));
});
