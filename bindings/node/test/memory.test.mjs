import assert from "node:assert/strict";
import { test } from "node:test";
import { inChild, onLinux, PACKAGE, run, scratch, script } from "./support.mjs";

/** Set PRESENCE_TEST_CALLS=1000000 for the long run. */
const CALLS = Number(process.env.PRESENCE_TEST_CALLS ?? 100_000);

test(
  "100 MB and 100,000 levels are refused at every entry point, under a memory cap",
  onLinux("cap on memory"),
  () => {
    const main = async ({ Presence, diagnose, discover, validateEnd, validateReport }, body) => {
      const { default: assert } = await import("node:assert/strict");
      const compat = await import("arcane-presence/compat/v1.18");
      const bytes = Buffer.alloc(100e6, "a");
      const text = bytes.toString("latin1");
      const nest = (levels, wrap) => Array.from({ length: levels }).reduce(wrap, null);
      const deep = [nest(100_000, (inner) => [inner]), nest(100_000, (task) => ({ task }))];
      const wide = nest(60, (inner) => [inner, inner]);
      const values = [text, ...deep, wide, new Array(1000).fill(text.slice(0, 60_000))];
      const texts = [text, bytes, "[".repeat(100_000) + "]".repeat(100_000)];
      const table = new Presence();
      const session = table.session();
      const peak = process.resourceUsage().maxRSS;

      const tooLarge = { code: "too_large" };
      for (const input of [...texts, ...values.map((task) => body({ task }))]) {
        for (const call of [validateReport, validateEnd])
          assert.throws(() => call(input), tooLarge);
        for (const call of ["report", "end"]) assert.throws(() => table[call](input), tooLarge);
      }
      for (const task of values) {
        assert.throws(() => session.update({ task }), tooLarge);
        assert.throws(() => table.session({ task }), tooLarge);
        assert.equal(compat.validateReport(body({ task })).code, "too_large");
      }
      for (const input of texts) assert.equal(diagnose(input)[0].code, "too_large");
      for (const call of [
        discover,
        (it) => table.get(it),
        (key) => table.report(body(), { key }),
      ]) {
        assert.throws(() => call(text), { code: "invalid_argument" });
      }
      for (const call of [
        () => table.rename(session.ref, text),
        () => table.session({ name: text }),
        () => table.history({ since: text }),
        () => table.alerts(text),
        () => session.end({ message: text }),
      ]) {
        assert.throws(call, { code: "invalid_argument" });
      }
      assert.equal(compat.oneLine(text).length, 256);
      assert.equal(compat.parseRef(text).ok, false);
      const within = body({ task: nest(20_000, (inner) => [inner]) });
      assert.throws(() => table.report(within), { code: "invalid_field", field: "task" });
      console.log(process.resourceUsage().maxRSS - peak);
    };
    // The inputs themselves take 200 MB of the 450 MB that the process may write to.
    const capped = ["-c", 'ulimit -d 450000 && exec "$@"', "sh", process.execPath];
    const grownKb = run("sh", [...capped, "--max-old-space-size=64", ...script(main)], {
      cwd: PACKAGE,
    });
    assert.ok(Number(grownKb) < 95_000, `the input was copied: memory grew by ${grownKb} kB`);
  },
);

test(`${CALLS} calls leak no memory, thread or descriptor`, onLinux("/proc"), (t) => {
  const main = script(
    async ({ Presence, validateReport }, body, calls, store) => {
      const { readdirSync } = await import("node:fs");
      const { setTimeout: sleep } = await import("node:timers/promises");
      const table = new Presence({ clock: Date.now, mint: () => `${Math.random()}` });
      const watcher = table.watch();
      async function work(count) {
        for (let n = 0; n < count; n += 10) {
          const { session } = table.report(body()).record;
          table.report(JSON.stringify(body({ task: `${n}` })));
          table.get(session);
          table.entries();
          table.rename(session, `${n}`);
          table.board();
          table.endSession({ session, outcome: "failed", message: `${n}` });
          table.markSeen(session);
          while (watcher.poll());
          try {
            validateReport(body({ task: 1n }));
          } catch {}
          if (n % 500) continue;
          const other = n % 5000 ? new Presence({ clock: Date.now }) : Presence.open({ store });
          const waited = other.wait("done", { key: "me" });
          const me = other.session({ key: "me", needs: ["Look"] });
          await other.alerts({ settleMs: 1 }).next();
          me.end();
          await waited;
          other.history();
          other.close();
          await sleep(0);
        }
        for (let n = 0; n < 5; n++) await sleep(20, globalThis.gc());
        const [threads, files] = ["task", "fd"].map((it) => readdirSync(`/proc/self/${it}`).length);
        const { rss, heapUsed, heapTotal } = process.memoryUsage();
        return { native: rss - heapTotal, heapUsed, threads, files };
      }
      // The first part fills the journal and history.
      console.log(JSON.stringify([await work(30_000), await work(calls)]));
    },
    CALLS,
    scratch(),
  );
  // Left alone, V8 resizes its young generation, which moves `native` by more than is allowed.
  const steady = ["--min-semi-space-size=1", "--max-semi-space-size=1"];
  const output = run(process.execPath, [...steady, ...main], { cwd: PACKAGE });
  t.diagnostic(output);
  const [before, after] = JSON.parse(output);
  assert.ok(after.native - before.native < 4e6, output);
  assert.ok(after.heapUsed - before.heapUsed < 1e6, output);
  assert.ok(after.threads <= before.threads + 2 && after.files <= before.files + 4, output);
});

test("a table is collected though its clock closes over it, but not while it is in use", () => {
  const output = inChild(async ({ Presence }) => {
    const { setTimeout: sleep } = await import("node:timers/promises");
    let collected = 0;
    const registry = new FinalizationRegistry(() => collected++);
    function make() {
      let table = {};
      table = new Presence({ clock: () => table && Date.now(), mint: () => table && "ref" });
      registry.register(table, null);
      return table;
    }
    async function abandon() {
      const table = make();
      const next = table.watch(table.cursor()).next();
      await sleep(1);
      table.session();
      await next;
    }
    const [watcher, session] = [make().watch(), make().session()];
    const beating = new Presence({ staleAfterMs: 30 });
    beating.session();
    for (let n = 0; n < 20; n++) await abandon();
    for (let n = 0; n < 500 && collected < 20; n++) await sleep(10, globalThis.gc());
    const [{ revision }] = beating.entries();
    while (beating.entries()[0].revision === revision) await sleep(10);
    console.log(collected, watcher.poll().event, session.update({ status: "idle" }).status);
  });
  assert.equal(output, "20 server.hello idle");
});

test(
  "a shared session beats on unreferenced, and lets go of everything when it ends",
  onLinux("/proc"),
  () => {
    inChild(async ({ Presence }, _, store) => {
      const { readdirSync } = await import("node:fs");
      const { setTimeout: sleep } = await import("node:timers/promises");
      const held = () => ["task", "fd"].map((kind) => readdirSync(`/proc/self/${kind}`).length);
      async function collectUntil(condition) {
        for (let n = 0; !condition(); n++) {
          if (n === 1000) throw new Error(`never true: ${condition}`);
          await sleep(10, globalThis.gc());
        }
      }
      const table = Presence.open({ store, busyTimeoutMs: 60_000 });
      const before = held();
      Presence.open({ store, staleAfterMs: 30, mint: () => "ref" }).session();
      new Presence().session();
      for (let n = 0; n < 5; n++) await sleep(0, globalThis.gc());
      const [{ revision }] = table.entries();
      await collectUntil(() => table.entries()[0].revision > revision + 2);
      table.endSession({ session: "ref" });
      await collectUntil(() => held().every((count, kind) => count <= before[kind]));
    }, scratch());
  },
);
