import assert from "node:assert/strict";
import { test } from "node:test";
import { diagnose, Presence, PresenceError, validateEnd, validateReport } from "arcane-presence";
import * as v118 from "arcane-presence/compat/v1.18";
import * as v123 from "arcane-presence/compat/v1.23";
import { conformance, drain, scratch } from "./support.mjs";

const COMPAT = { "v1.18": v118, "v1.23": v123 };
const cases = conformance("validation");
const scenarios = conformance("transcripts");

/** Compares as text, so that key order counts. */
function same(actual, expected, where) {
  assert.deepEqual(actual, expected, where);
  assert.equal(JSON.stringify(actual), JSON.stringify(expected), where);
}

function refusal({ code, field }) {
  return field === null || field === undefined ? { ok: false, code } : { ok: false, code, field };
}

function verdict(op, input, dialect) {
  try {
    return {
      ok: true,
      value: op === "end" ? validateEnd(input) : validateReport(input, { dialect }),
    };
  } catch (error) {
    assert.ok(error instanceof PresenceError);
    return refusal(error);
  }
}

const FORMS = {
  objects: (input) => (typeof input === "string" ? JSON.stringify(input) : input),
  "objects without a prototype": (input) =>
    input?.constructor === Object
      ? Object.setPrototypeOf({ ...input }, null)
      : JSON.stringify(input),
  text: (input) => JSON.stringify(input),
  buffers: (input) => Buffer.from(JSON.stringify(input)),
};

test("the data is all there", () => {
  assert.ok(cases.length >= 422 && scenarios.length >= 60);
});

for (const [name, form] of Object.entries(FORMS)) {
  test(`validation of ${name}`, () => {
    for (const { id, dialect, op, input, expect } of cases) {
      same(verdict(op, form(input), dialect), expect, id);
    }
  });
}

test("the first fault that diagnose lists is the verdict", () => {
  for (const { id, dialect, op, input, expect } of cases) {
    const [first] = diagnose(JSON.stringify(input), { kind: op, dialect });
    assert.deepEqual(first && refusal(first), expect.ok ? undefined : expect, id);
  }
});

test("validation through the drop-in modules", () => {
  for (const { id, dialect, op, input, expect } of cases) {
    const result = COMPAT[dialect][op === "end" ? "validateEnd" : "validateReport"](input);
    const { message, ...rest } = result;
    same(rest, expect, id);
    assert.equal(typeof message, expect.ok ? "undefined" : "string", id);
  }
});

/** Plays every transcript against the table that `open(dialect, clock, mint)` adapts. */
function play(open) {
  for (const { id, dialect, steps } of scenarios) {
    let now = Date.parse(steps[0].at);
    let minted = 0;
    const mint = () =>
      `arcane:session:00000000-0000-7000-8000-${(++minted).toString(16).padStart(12, "0")}`;
    const table = open(dialect, () => now, mint);
    for (const [index, { at, op, input, session, expect }] of steps.entries()) {
      now = Date.parse(at);
      const result = table[op](op === "get" ? session : input);
      const actual = { result, events: table.heard(), count: table.count() };
      same(actual, expect, `${id}, step ${index}`);
    }
    table.close?.();
  }
}

function adapt(table) {
  const watcher = table.watch(table.cursor());
  return {
    report: (input) => table.report(input),
    end(input) {
      try {
        return table.end(input);
      } catch (error) {
        assert.equal(error.code, "not_found");
        return null;
      }
    },
    sweep: () => table.sweep(),
    snapshot: () => table.snapshot().sessions,
    get: (ref) => table.get(ref),
    heard: () => drain(watcher).map(({ event, data }) => ({ event, data })),
    count: () => table.health().sessions,
    close: () => table.close(),
  };
}

test("transcripts on a private table", () => {
  play((dialect, clock, mint) => adapt(new Presence({ dialect, clock, mint, autoSweep: false })));
});

test("transcripts on a shared table", () => {
  play((dialect, clock, mint) =>
    adapt(Presence.open({ store: scratch(), dialect, clock, mint, autoSweep: false })),
  );
});

test("transcripts through the drop-in modules", () => {
  play((dialect, now, mint) => {
    const compat = COMPAT[dialect];
    const table = compat.createSessionTable({ now, mint });
    const events = [];
    table.listen((event) => events.push(event));
    return {
      ...table,
      report: (input) => table.report(compat.validateReport(input).value),
      end: (input) => table.end(input.checkout.path),
      heard: () => events.splice(0),
    };
  });
});
