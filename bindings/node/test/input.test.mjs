import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { diagnose, discover, Presence, validateEnd, validateReport } from "arcane-presence";
import { createSessionTable } from "arcane-presence/compat/v1.18";
import { body, failure, repository, START, scratch } from "./support.mjs";

/** Each `[call, code, field, message]` must fail so, and leave the table and its journal alone. */
function refuses(table, rows) {
  const state = () => [table.cursor(), table.entries()];
  const before = state();
  for (const [call, ...expected] of rows) {
    assert.throws(call, failure(...expected), `${call}`);
    assert.deepEqual(state(), before);
  }
}

function filled() {
  const table = new Presence();
  table.report(body({ task: "Keep me" }));
  return table;
}

test("a value that JSON lacks is refused by name, wherever it stands", () => {
  const table = filled();
  const session = table.session(repository());
  const values = [
    [() => "text", /a function/],
    [Symbol("text"), /a symbol/],
    [1n, /a BigInt/],
    [Number.NaN, /NaN/],
    [-Infinity, /-Infinity/],
    [new Date(), /a Date/],
    [new Map(), /a Map/],
    [Object("text"), /a String/],
    [new URL("https://example.test"), /a URL/],
    [Buffer.from("text"), /a Uint8Array/],
    [{ toJSON: () => "text" }, /an object/],
  ];
  for (const [value, named] of values) {
    const needs_you = [{ action: "Look", reason: value }];
    refuses(table, [
      [() => table.report(body({ task: value })), "invalid_field", "task", named],
      [() => table.report(body({ needs_you })), "invalid_field", "needs_you.0.reason", named],
      [() => table.report(body({ extra: value })), "unknown_field", "extra"],
      [() => table.report(body({ task: value, status: "x" })), "invalid_field", "status"],
      [() => table.end({ checkout: { path: value } }), "invalid_field", "checkout.path", named],
      [() => session.update({ task: value }), "invalid_field", "task", named],
      [() => table.session({ message: value }), "invalid_field", "message", named],
    ]);
  }
});

test("bodies that are no report", () => {
  const table = filled();
  const cyclic = body();
  cyclic.agent.aliases.push(cyclic);
  const throwing = {
    get status() {
      throw new Error("no status");
    },
  };
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  const disguised = Object.assign([1n], { toJSON: () => [] });
  refuses(table, [
    ...[undefined, null, 7, true, [], () => {}, new Map()].map((value) => [
      () => table.report(value),
      "invalid_field",
      null,
      /^the body/,
    ]),
    [() => table.report(cyclic), "invalid_json", null, /circular/],
    [() => table.report(throwing), "invalid_json", null, /no status/],
    [() => table.report(proxy), "invalid_json", null, /revoked/],
    [() => table.report("{"), "invalid_json"],
    [() => table.report(Buffer.alloc(0)), "invalid_json", null, /empty/],
    [() => table.report(body({ needs_you: [undefined] })), "invalid_field", "needs_you.0"],
    [() => table.report(body({ needs_you: disguised })), "invalid_field", "needs_you.0"],
    [() => table.report(body({ needs_you: new Array(2 ** 32 - 1) })), "too_large"],
    [() => table.report(body({ status: undefined })), "missing_field", "status"],
    [() => table.report(body({ status: "Working" })), "invalid_field", "status", /"working"/],
    [() => table.report(body({ needsYou: [] })), "unknown_field", "needsYou", /"needs_you"/],
    [() => table.report(JSON.parse('{"__proto__":{}}')), "unknown_field", "__proto__"],
  ]);
});

test("undefined is absent, and any object with the right fields will do", () => {
  const table = filled();
  assert.equal(table.report(body({ task: undefined, extra: undefined })).record.task, "Keep me");
  class Body {
    toJSON() {
      return "not this";
    }
  }
  const need = { action: "Look", reason: null };
  const plain = body({ task: 'a "b"', needs_you: [need, need] });
  const foreign = runInNewContext(`(${JSON.stringify(plain)})`);
  const marked = Buffer.from(`\ufeff${JSON.stringify(plain)}`);
  for (const form of [Object.assign(new Body(), plain), foreign, marked, new Uint8Array(marked)]) {
    assert.deepEqual(validateReport(form), plain);
  }
});

test("the limit is 64 KiB of JSON in every form", () => {
  const room = 65_536 - JSON.stringify({ checkout: { path: "" } }).length;
  const forms = [
    (value) => value,
    (value) => Object.assign(Object.create(null), value),
    JSON.stringify,
    (value) => Buffer.from(JSON.stringify(value)),
  ];
  for (const form of forms) {
    for (const path of ["a".repeat(room), "é".repeat(room >> 1) + "a".repeat(room & 1)]) {
      assert.equal(validateEnd(form({ checkout: { path } })).checkout.path, path);
      assert.throws(
        () => validateEnd(form({ checkout: { path: `${path}a` } })),
        failure("too_large"),
      );
    }
  }
});

test("half an emoji becomes U+FFFD, and a cut falls between characters", () => {
  const table = new Presence();
  const half = body({ message: "Done \ud83d" });
  const raw = JSON.stringify(body({ message: "Done ?" })).replace("?", "\ud83d");
  const cut = Buffer.from(JSON.stringify(body({ message: "Done ?" })));
  cut[cut.indexOf("?")] = 0xf0;
  for (const form of [half, JSON.stringify(half), raw, cut]) {
    assert.equal(table.report(form).record.message, "Done \ufffd");
  }
  const session = table.session(repository());
  assert.equal(session.update({ message: half.message }).message, "Done \ufffd");
  const kept = `${"a".repeat(255)}😀`;
  assert.equal(table.report(body({ task: `${kept}😀` })).record.task, kept);
});

test("half a surrogate pair is refused in a key or a ref, where two would become one", async () => {
  const table = filled();
  for (const half of ["a\ud83d", "a\ude00"]) {
    const rows = [
      [() => table.report(body(), { key: half }), "key"],
      [() => table.report(body(), { key: half, join: true }), "key"],
      [() => table.session({ key: half }), "key"],
      [() => table.endSession({ key: half }), "key"],
      [() => table.endSession({ session: half }), "session"],
      [() => table.get(half), "ref"],
      [() => table.drift(half), "ref"],
      [() => new Presence({ mint: () => half }).report(body()), "mint"],
    ];
    refuses(
      table,
      rows.map(([call, field]) => [call, "invalid_argument", field, /lone surrogate/]),
    );
    for (const field of ["key", "session"]) {
      const wait = table.wait("idle", { [field]: half, timeoutMs: 0 });
      await assert.rejects(wait, failure("invalid_argument", field));
    }
  }
  for (const key of ["a😀", "a\ufffd"]) assert.ok(table.report(body(), { key }).created);
});

test("arcane-cli's table finds no session under half a surrogate pair", () => {
  const table = createSessionTable({ mint: () => "a\ufffd" });
  table.report(body());
  assert.equal(table.get("a\ud83d"), null);
});

test("arguments of the wrong type or value", async () => {
  const table = filled();
  const session = table.session(repository());
  const rows = [
    [() => new Presence("v1.18"), "options", /an object, not a string/],
    [() => new Presence({ store: scratch() }), "store", /not an option/],
    [() => new Presence({ stale_after_ms: 1 }), "stale_after_ms", /did you mean staleAfterMs/],
    [() => new Presence({ dialect: "v2" }), "dialect", /v1\.18/],
    [() => new Presence({ clock: 5 }), "clock", /a function/],
    [() => new Presence({ autoSweep: 0 }), "autoSweep"],
    [() => new Presence({ maxSessions: 0 }), "maxSessions", /^maxSessions /],
    ...[-1, 1.5, Number.NaN, Infinity, "1", 1n].map((staleAfterMs) => [
      () => new Presence({ staleAfterMs }),
      "staleAfterMs",
    ]),
    [() => Presence.open({ store: 5 }), "store"],
    [() => Presence.open({ store: new URL("https://example.test") }), "store"],
    [() => Presence.open({ clock: Date.now }), undefined, /store/],
    [() => table.report(body(), "key"), "options"],
    [() => table.report(body(), { key: 5 }), "key"],
    [() => table.report(body(), { key: "" }), "key"],
    ...[0, -1, 1.5, 2 ** 32 + 1, "1"].map((pid) => [() => table.report(body(), { pid }), "pid"]),
    [() => table.endSession()],
    [() => table.endSession({ session: "a", key: "b" })],
    [() => table.endSession({ key: "b", ifRevision: "1" }), "ifRevision"],
    [() => table.get(), "ref"],
    [() => table.drift(null), "ref"],
    [() => table.snapshot({ redact: "yes" }), "redact"],
    [() => table.entries({ redacted: true }), "redacted"],
    [() => table.watch(5), "cursor"],
    [() => table.watch({ signal: new AbortController() }), "signal"],
    [() => table.on("session.action_required", () => {}), "event", /session\.needs_you/],
    [() => table.on("change"), "listener"],
    [() => table.once("change", 5), "listener"],
    [() => table.session(5), "cwd"],
    [() => table.session({ tsak: "Typo" }), "tsak"],
    [() => table.session({ harness: "vim" }), "harness"],
    [() => session.update("waiting"), "update"],
    [() => discover(["."]), "cwd"],
    [() => discover(".", { agent: 5 }), "agent"],
    [() => diagnose(body()), "text"],
    [() => diagnose("{}", { kind: "hello" }), "kind"],
    [() => validateReport(body(), { dialect: "1.23" }), "dialect"],
  ];
  refuses(
    table,
    rows.map(([call, ...rest]) => [call, "invalid_argument", ...rest]),
  );
  refuses(table, [[() => session.update({ tsak: "Typo" }), "unknown_field", "tsak"]]);
  for (const [until, options, field] of [
    [undefined, {}, "until"],
    [[], {}, "until"],
    [["idle", "finished"], {}, "until"],
    ["idle", { timeout: 1 }, "timeout"],
    ["idle", { timeoutMs: -1 }, "timeoutMs"],
    ["idle", { timeoutMs: Number.NaN }, "timeoutMs"],
    ["idle", { key: "a", checkout: "." }],
  ]) {
    await assert.rejects(table.wait(until, options), failure("invalid_argument", field));
  }
});

for (const [kind, open] of [
  ["private", (options) => new Presence(options)],
  ["shared", (options) => Presence.open({ ...options, store: scratch() })],
]) {
  test(`a clock or minter that fails changes nothing in a ${kind} table`, () => {
    const good = { clock: () => START, mint: () => "first" };
    const now = { ...good };
    const table = open({ clock: () => now.clock(), mint: () => now.mint() });
    table.report(body());
    const report = (name, callback) => () => {
      now[name] = callback;
      try {
        table.report(body({}, "/srv/elm"));
      } finally {
        now[name] = good[name];
      }
    };
    const cause = new Error("out of order");
    const wrong = {
      clock: ["1", undefined, null, 1n, new Date(), Promise.resolve(1), Number.NaN, -1, 1e300],
      mint: [1, undefined, {}, "", "first"],
    };
    for (const [name, values] of Object.entries(wrong)) {
      const throwing = report(name, () => assert.fail(cause));
      refuses(table, [
        ...values.map((value) => [report(name, () => value), "invalid_argument", name]),
        [throwing, "invalid_argument", name, /out of order/],
      ]);
      assert.throws(throwing, (error) => error.cause === cause);
    }
  });

  test(`a minter may call its ${kind} table, and take the body's buffer away`, () => {
    const bytes = new TextEncoder().encode(JSON.stringify(body()));
    const table = open({
      mint() {
        structuredClone(bytes.buffer, { transfer: [bytes.buffer] });
        return `ref-${table.health().sessions}`;
      },
    });
    assert.equal(table.report(bytes).record.session, "ref-0");
  });
}

test("an error is the contract's document as JSON", () => {
  const documents = [{}, "[]"].map((input) => {
    try {
      return validateEnd(input);
    } catch (error) {
      assert.ok(error instanceof Error);
      assert.equal(error.name, "PresenceError");
      return JSON.parse(JSON.stringify(error));
    }
  });
  assert.deepEqual(documents, [
    { error: { code: "missing_field", field: "checkout", message: "checkout is required" } },
    { error: { code: "invalid_field", message: "the body must be an object, not an array" } },
  ]);
});
