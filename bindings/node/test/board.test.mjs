// Names, outcomes, the board, history and alerts, as Node spells them.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Presence } from "arcane-presence";
import {
  body,
  drain,
  failure,
  idleChild,
  inChild,
  repository,
  START,
  scratch,
} from "./support.mjs";

const KINDS = ["needs_you", "failed", "blocked", "finished"];
const ASKING = body({ status: "waiting", needs_you: [{ action: "Approve", reason: "risky" }] });
const keys = (entries) => entries.map((entry) => entry.key);

/** Runs on a private and on a shared table, whose clock reads `clock.now`. */
function onBoth(name, check) {
  for (const kind of ["private", "shared"]) {
    test(`${name} (${kind})`, (t) => {
      const clock = { now: START };
      function open(more) {
        const options = { clock: () => clock.now, ...more };
        const table =
          kind === "shared"
            ? Presence.open({ ...options, store: scratch() })
            : new Presence(options);
        t.after(() => table.close());
        return table;
      }
      return check(open(), clock, open);
    });
  }
}

/** One session for each kind, with the kind as its key. */
function raiseEveryKind(table) {
  for (const key of ["finished", "failed"]) table.report(body(), { key });
  table.report(body({ status: "idle" }), { key: "finished" });
  table.report(body({ status: "blocked" }), { key: "blocked", pid: process.pid });
  table.endSession({ key: "failed", outcome: "failed" });
  table.report(ASKING, { key: "needs_you" });
}

onBoth("the board is most urgent first, until seen", (table) => {
  table.report(body(), { key: "busy" });
  raiseEveryKind(table);
  const board = table.board();
  assert.deepEqual(keys(board), [...KINDS, "busy"]);
  assert.deepEqual(
    board.map((entry) => entry.attention),
    [...KINDS, null],
  );
  assert.doesNotMatch(JSON.stringify(table.board({ redact: true })), /srv/);
  for (const { record } of board) assert.equal(table.markSeen(record.session), undefined);
  assert.deepEqual(
    table.board().map((entry) => entry.attention),
    ["needs_you", "blocked", null, null],
  );
});

onBoth("a session has a name, a parent, a key and its times", (table, clock) => {
  const lead = table.session({ key: "lead" });
  const child = table.session({ name: "two\nlines\ud83d", parent: lead.ref, harness: "cron" });
  clock.now += 1;
  child.update({ status: "blocked" });
  clock.now += 2;
  const { key, name, harness, parent, status_since, time_ms, outcome, machine } = table.board()[0];
  assert.deepEqual([lead.key, key], ["lead", child.key]);
  assert.deepEqual([name, harness, parent], ["two lines\ufffd", "cron", lead.ref]);
  assert.deepEqual([Date.parse(status_since), outcome, machine], [START + 1, null, null]);
  assert.deepEqual(time_ms, { working: 1, waiting: 0, blocked: 2, idle: 0 });

  table.rename(child.ref, "🌳".repeat(300));
  assert.equal([...table.board()[0].name].length, 256);
  table.rename(child.ref, null);
  assert.equal(table.board()[0].name, null);
});

onBoth("history has each outcome, newest first, and answers waits", async (table, clock) => {
  const outcomes = ["ok", "failed", "cancelled", "lost"];
  for (const outcome of outcomes) {
    clock.now += 1000;
    table.session({ key: outcome }).end({ outcome, message: `was ${outcome}` });
  }
  assert.deepEqual(
    table.history().map((entry) => [entry.outcome, entry.record.message]),
    outcomes.toReversed().map((outcome) => [outcome, `was ${outcome}`]),
  );
  const since = new Date(START + 3000);
  for (const form of [since, since.getTime(), since.toISOString()]) {
    assert.deepEqual(keys(table.history({ since: form })), ["lost", "cancelled"]);
  }
  assert.match(table.history({ redact: true })[0].record.checkout.path, /^path:/);
  assert.equal((await table.wait("succeeded", { key: "ok" })).message, "was ok");
  assert.equal((await table.wait("failed", { key: "lost" })).message, "was lost");
});

onBoth("history is kept for historyMs, and 0 keeps none", (table, clock, open) => {
  const tables = [table, open({ historyMs: 50 }), open({ historyMs: 0 })];
  const lengths = () => tables.map((each) => each.history().length);
  for (const each of tables) each.session().end();
  assert.deepEqual(lengths(), [1, 1, 0]);
  clock.now += 100;
  assert.deepEqual(lengths(), [1, 0, 0]);
});

onBoth("a parent says how its killed child ended", async (table) => {
  for (const end of [
    (job, how) => job.end(how),
    (job, how) => table.endSession({ session: job.ref, ...how }),
  ]) {
    const child = idleChild();
    const job = table.session({ pid: child.pid });
    const outcome = () => table.history().find((entry) => entry.key === job.key).outcome;
    child.kill("SIGKILL");
    await once(child, "exit");
    assert.equal(outcome(), "lost");
    assert.equal(end(job, { outcome: "cancelled", message: "too slow" }).message, "too slow");
    job[Symbol.dispose]();
    assert.equal(outcome(), "cancelled");
  }
});

onBoth("disposing of a child that was lost long ago leaves it lost", async (table, clock) => {
  const child = idleChild();
  const job = table.session({ pid: child.pid });
  child.kill("SIGKILL");
  await once(child, "exit");
  assert.equal(table.history()[0].outcome, "lost");
  clock.now += 2_000;
  job[Symbol.dispose]();
  assert.equal(table.history()[0].outcome, "lost");
});

test("a bound end still serves as a listener", () => {
  const table = new Presence();
  for (const given of [0, null, "SIGINT", new Event("abort")]) {
    assert.equal(table.session().end(given).status, "done");
  }
});

onBoth("each kind alerts once, when it has settled", (table, clock) => {
  const alerts = table.alerts(KINDS, { settleMs: 600_000 });
  raiseEveryKind(table);
  assert.equal(alerts.poll(), null);
  clock.now += 600_000;
  const seen = drain(alerts).map(({ kind, entry, action }) => [kind, entry.key, action]);
  const wanted = KINDS.map((kind) => [kind, kind, kind === "needs_you" ? "Approve" : null]);
  assert.deepEqual(seen.sort(), wanted.sort());
  table.report(ASKING, { key: "needs_you" });
  assert.equal(alerts.poll(), null);
  clock.now += 600_000;
  assert.equal(alerts.poll(), null);
});

onBoth("alerts are for needs by default, and can be redacted", (table, clock) => {
  raiseEveryKind(table);
  const alerts = table.alerts({ redact: true });
  const early = drain(alerts);
  clock.now += 2000;
  const [alert, ...others] = [...early, ...drain(alerts)];
  assert.deepEqual([alert.kind, alert.reason, others], ["needs_you", "risky", []]);
  assert.doesNotMatch(JSON.stringify(alert), /srv/);
});

test("an alert that is awaited comes by itself, no sooner than two seconds by default", async () => {
  const table = Presence.open({ store: scratch() });
  const alerts = table.alerts();
  const next = alerts.next();
  const start = performance.now();
  table.report(ASKING);
  assert.equal((await next).value.action, "Approve");
  assert.ok(performance.now() - start > 1900);
  const last = alerts.next();
  table.close();
  assert.equal((await last).done, true);
});

test("an abort rejects the iteration of alerts, and leaving a loop closes them", async () => {
  const table = new Presence();
  const stop = new AbortController();
  const next = table.alerts("failed", { signal: stop.signal }).next();
  setImmediate(() => stop.abort(new RangeError("enough")));
  await assert.rejects(next, RangeError);

  table.report(ASKING);
  const alerts = table.alerts({ settleMs: 0 });
  for await (const _ of alerts) break;
  assert.throws(() => alerts.poll(), failure("closed"));
});

onBoth("a bad ref, outcome, kind or time is named, and changes nothing", (table) => {
  const me = table.session({ name: "me" });
  const before = table.board();
  const bad = (field, message) => failure("invalid_argument", field, message);
  const unknown = (field) => failure("not_found", field, /nobody/);
  for (const [call, expected] of [
    [() => table.markSeen("nobody"), unknown("session")],
    [() => table.rename("nobody", "a"), unknown("session")],
    [() => table.session({ parent: "nobody" }), unknown("parent")],
    [() => table.endSession({ session: "nobody", outcome: "failed" }), unknown("session")],
    [() => table.endSession({ session: me.ref, outcome: "crashed" }), bad("outcome", /crashed/)],
    [() => me.end({ outcome: "crashed" }), bad("outcome", /crashed/)],
    [() => me.end({ message: new Error("oops") }), bad("message")],
    [() => me.end({ result: "failed" }), bad("result")],
    [() => me.end("failed"), bad("options")],
    [() => table.alerts(["failed", "idle"]), bad("kind", /idle/)],
    [() => table.alerts([]), bad("on")],
    [() => table.alerts(1), bad("on")],
    [() => table.alerts({ settle: 2 }), bad("settle", /settleMs/)],
    [() => table.alerts({ settleMs: -1 }), bad("settleMs")],
    [() => table.markSeen(me), bad("ref")],
    [() => table.rename(me.ref), bad("name")],
    [() => table.session({ name: 1 }), bad("name")],
    [() => new Presence({ historyMs: -1 }), bad("historyMs")],
    ...["yesterday", new Date(Number.NaN), -1, 1e300, {}].map((since) => [
      () => table.history({ since }),
      bad("since"),
    ]),
  ]) {
    assert.throws(call, expected, String(call));
  }
  assert.deepEqual(table.board(), before);
});

test("an agent that the roster lacks is a process warning", () => {
  const output = inChild(({ discover, Presence }, _, cwd) => {
    process.on("warning", ({ name, message }) => console.log(name, message));
    new Presence().session(cwd);
    new Presence().session(cwd, { agent: "Wren" });
    discover(cwd, { agent: "Lark" });
  }, repository());
  assert.match(output, /^PresenceWarning .*Wren.*\bname\b.*\nPresenceWarning .*Lark.*$/);
});
