// Hooks, joining and pruning, as Node spells them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Presence } from "arcane-presence";
import { body, failure, ROOT, START, scratch } from "./support.mjs";

const STOP = { session_id: "a", hook_event_name: "Stop" };
const END = { checkout: { path: "/srv/oak" } };

test("a recorded session gives each record in turn, as an object, text or bytes", () => {
  const recorded = readFileSync(join(ROOT, "tests/hooks/recorded/claude-code.jsonl"), "utf8");
  const turn = ["idle", "working", "idle", "working", "working", "waiting", "working"];
  for (const form of [JSON.parse, String, Buffer.from]) {
    const table = Presence.open({ store: scratch() });
    const lines = recorded.trimEnd().split("\n");
    const seen = lines.map((line) => table.hook("claude-code", form(line))?.status ?? null);
    assert.deepEqual(seen, [...turn, "working", "idle", "done"]);
    assert.equal(table.hook("claude-code", { session_id: "a" }, { event: "CwdChanged" }), null);
    table.close();
  }
});

test("a hook takes an event, a pid and a payload far larger than a body", () => {
  const table = new Presence({ dialect: "v1.23" });
  const payload = { result: "x".repeat(1 << 20), sessionId: "a" };
  const record = table.hook("copilot", payload, { event: "postToolUse", pid: process.pid });
  assert.deepEqual([record.status, record.required_actions], ["working", []]);
  assert.equal(table.entries()[0].pid, process.pid);
});

test("a bad hook names its field and changes nothing", () => {
  const table = new Presence();
  for (const [code, field, ...given] of [
    ["invalid_argument", "harness", "claude", STOP],
    ["invalid_argument", "harness", undefined, STOP],
    ["invalid_argument", "event", "codex", { session_id: "a" }],
    ["invalid_argument", "pid", "codex", STOP, { pid: "1" }],
    ["invalid_argument", "key", "codex", STOP, { key: "k" }],
    ["missing_field", "session_id", "codex", { hook_event_name: "Stop" }],
    ["invalid_json", "payload", "codex", undefined],
    ["invalid_json", "payload", "codex", Promise.resolve(STOP)],
    ["invalid_json", "payload", "codex", { ...STOP, count: 1n }],
  ]) {
    assert.throws(() => table.hook(...given), failure(code, field));
  }
  assert.deepEqual(table.entries(), []);
});

test("only a joined report and end reach the agent above", () => {
  const table = new Presence();
  const agent = table.hook("claude-code", STOP, { pid: process.ppid }).session;
  assert.equal(table.report(body(), { join: true }).record.session, agent);
  const apart = table.report(body()).record.session;
  assert.deepEqual([END].map(table.end, table)[0].session, apart);
  assert.equal(table.end(END, { join: true }).session, agent);
  assert.throws(() => table.end(END, { join: 1 }), failure("invalid_argument", "join"));
  assert.throws(() => table.session({ join: true }), failure("invalid_argument", "join"));
});

test("prune only lists until it is told to apply", () => {
  let now = START;
  const table = new Presence({ clock: () => now });
  table.report(body({}, scratch()));
  now += 100_000;
  assert.deepEqual(table.prune({ staleForMs: 100_000 }), { stale_for_ms: 100_000, sessions: [] });
  assert.equal(table.prune({ staleForMs: 0 }).sessions[0].outcome, "previewed");
  assert.equal(table.prune({ staleForMs: 0, apply: true }).sessions[0].outcome, "ended");
  assert.deepEqual(table.entries(), []);
  for (const options of [undefined, { apply: true }, { staleForMs: -1 }]) {
    assert.throws(() => table.prune(options), failure("invalid_argument", "staleForMs"));
  }
});
