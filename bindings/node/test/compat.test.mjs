import assert from "node:assert/strict";
import { test } from "node:test";
import * as compat from "arcane-presence/compat/v1.18";
import * as v123 from "arcane-presence/compat/v1.23";
import { body, failure, START } from "./support.mjs";

const { createSessionTable, createUuidV7Generator, mintSessionRef: mint, parseRef } = compat;

test("the dialects differ only in their names for needs", () => {
  assert.deepEqual([compat.MAX_NEEDS_YOU, compat.MAX_REQUIRED_ACTIONS], [20, undefined]);
  assert.deepEqual([v123.MAX_NEEDS_YOU, v123.MAX_REQUIRED_ACTIONS], [undefined, 20]);
  const events = (needs) =>
    ["started", "updated", needs, "stale", "resumed", "ended", "expired"].map(
      (it) => `session.${it}`,
    );
  assert.deepEqual(compat.SESSION_EVENTS, events("needs_you"));
  assert.deepEqual(v123.SESSION_EVENTS, events("action_required"));
});

test("the small functions", () => {
  assert.deepEqual(compat.nullAgentBlock(), body().agent);
  assert.notEqual(compat.nullAgentBlock().aliases, compat.nullAgentBlock().aliases);
  assert.deepEqual(compat.presenceCapabilities(), { observe: true, actions: [] });
  assert.equal(compat.oneLine(" a\n\u2028b\u009f"), " a  b ");
  assert.equal(compat.oneLine("😀".repeat(300)), "😀".repeat(256));
});

test("the validators give a verdict on anything", () => {
  const cyclic = {};
  cyclic.self = cyclic;
  for (const input of [undefined, JSON.stringify(body()), Buffer.from("{}"), 1n, () => {}]) {
    const { message, ...verdict } = compat.validateReport(input);
    assert.deepEqual(verdict, { ok: false, code: "invalid_field" });
    assert.match(message, /^the body/);
  }
  assert.equal(compat.validateEnd(cyclic).code, "invalid_json");
  assert.equal(compat.validateReport(body({ task: Infinity })).field, "task");
  assert.match(compat.validateReport(body({ status: "done" })).message, /\/v0\/sessions\/end/);
});

test("listeners run at once, in order, once each and on their own copies", () => {
  const table = createSessionTable({ mint });
  const heard = [];
  const first = ({ data }) => heard.push(data.agent.aliases.push("spoiled"));
  const stop = table.listen(first);
  table.listen(({ data }) => heard.push([data.agent.aliases.length, table.count()]));
  table.listen(first);
  const { record } = table.report(body());
  assert.deepEqual(record.agent.aliases, []);
  record.checkout.path = "/spoiled";
  stop();
  table.end("/srv/oak");
  assert.deepEqual(heard, [1, [0, 1], [0, 0]]);
});

test("a listener's throw reaches the caller, skips the rest and keeps the change", () => {
  let now = START;
  const table = createSessionTable({ mint, now: () => now, staleAfterMs: 10, expireAfterMs: 20 });
  const thrown = new Error("listener");
  table.listen(() => assert.fail(thrown));
  table.listen(() => assert.fail("skipped"));
  for (const path of ["/a", "/b"]) assert.throws(() => table.report(body({}, path)), thrown);
  now += 10;
  assert.ok(table.snapshot().every(({ stale }) => !stale));
  assert.throws(() => table.sweep(), thrown);
  assert.deepEqual(
    table.snapshot().map(({ stale }) => stale),
    [true, true],
  );
});

test("a listener may report", () => {
  const table = createSessionTable({ mint });
  const heard = [];
  table.listen(({ event }) => event === "session.started" && table.report(body({ task: "Next" })));
  table.listen(({ event }) => heard.push(event));
  assert.equal(table.report(body()).event, "session.started");
  assert.deepEqual(heard, ["session.updated", "session.started"]);
});

test("only a change reads the clock, and any string is a ref", () => {
  let now = START;
  const table = createSessionTable({ mint: () => "not a ref", now: () => now++ });
  assert.deepEqual([table.count(), table.snapshot(), table.get("not a ref")], [0, [], null]);
  assert.equal(table.report(body()).record.started_at, new Date(START).toISOString());
  assert.equal(table.get("not a ref").status, "working");
  assert.equal(now, START + 1);
});

test("misses are null, an invalid report throws, and a minter's error is its own", () => {
  const thrown = new RangeError("no refs left");
  const table = createSessionTable({ mint: () => assert.fail(thrown) });
  for (const miss of ["", "/nowhere", "a".repeat(70_000), undefined, 5]) {
    assert.deepEqual([table.end(miss), table.get(miss)], [null, null]);
  }
  assert.throws(() => table.report(body({ status: "done" })), failure("invalid_field", "status"));
  assert.throws(() => table.report(body()), thrown);
  assert.throws(() => createSessionTable({}), failure("invalid_argument", "mint"));
  assert.equal(table.count(), 0);
});

test("the table has no size cap", () => {
  const table = createSessionTable({ mint });
  for (let n = 0; n <= 10_000; n++) table.report(body({}, `/${n}`));
  assert.equal(table.count(), 10_001);
});

test("a generator lays out its time, counter and random bytes", () => {
  let now = 0x0123_4567_89ab;
  const random = (count) => Uint8Array.from({ length: count }, (_, at) => 0xff - at);
  const next = createUuidV7Generator({ now: () => now, random });
  assert.equal(next(), "01234567-89ab-77fe-bdfc-fbfaf9f8f7f6");
  now -= 5;
  const rest = Array.from({ length: 2050 }, next);
  assert.equal(rest[0], "01234567-89ab-77ff-bdfc-fbfaf9f8f7f6");
  assert.deepEqual(
    rest.slice(-2).map((it) => it.slice(0, 18)),
    ["01234567-89ab-7fff", "01234567-89ac-77fe"],
  );
  assert.equal(compat.uuidV7Millis(rest[0]), 0x0123_4567_89ab);
  assert.throws(createUuidV7Generator({ now: () => "noon" }), failure("invalid_argument", "now"));
  assert.throws(
    createUuidV7Generator({ random: () => random(2) }),
    failure("invalid_argument", "random"),
  );
});

test("one generator serves both modules, and its refs increase", () => {
  const refs = Array.from({ length: 20_000 }, (_, n) => (n % 2 ? compat : v123).mintSessionRef());
  assert.ok(refs.every((ref, n) => n === 0 || ref > refs[n - 1]));
});

test("refs are minted and parsed strictly", () => {
  const uuid = "01a2b3c4-d5e6-7f01-9234-56789abcdef0";
  const ref = compat.mintRef("agent", () => uuid);
  assert.deepEqual(parseRef(ref, "agent"), { ok: true, type: "agent", uuid });
  assert.equal(parseRef(compat.mintAgentRef()).type, "agent");
  assert.equal(parseRef(compat.mintTemplateRef()).type, "template");
  assert.throws(() => compat.mintRef("user"), failure("invalid_argument", "type"));
  const bad = [
    ` ${ref}`,
    ref.toUpperCase(),
    `arcane:agent:{${uuid}}`,
    ref.replace("-7", "-4"),
    "",
    5,
  ];
  for (const { ok, reason } of [...bad.map((it) => parseRef(it)), parseRef(ref, "session")]) {
    assert.deepEqual([ok, typeof reason], [false, "string"]);
  }
});
