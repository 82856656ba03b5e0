// tests/c/driver.c in Node.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Presence, PresenceError } from "arcane-presence";

let table;
let watcher;
let pending;
let now = 0;
let minted = 0;

const mint = () =>
  `arcane:session:00000000-0000-7000-8000-${(++minted).toString(16).padStart(12, "0")}`;
const number = (word) => (word ? Number(word) : undefined);

const calls = {
  open(store, dialect, mode, busy, stale) {
    table = Presence.open({
      store: store || undefined,
      dialect: dialect || undefined,
      clock: mode ? () => now : undefined,
      mint: mode === "script" ? mint : undefined,
      autoSweep: mode !== "script",
      busyTimeoutMs: number(busy),
      staleAfterMs: number(stale),
    });
  },
  at(time, count) {
    now = Number(time);
    minted = number(count) ?? minted;
  },
  watch(cursor) {
    watcher = table.watch(cursor || null);
    pending = undefined;
  },
  async next(timeout) {
    if (timeout === "0" && !pending) return watcher.poll();
    // A read that outlasts its timeout is kept for the next call.
    pending ??= watcher.next();
    let timer;
    const late = new Promise((resolve) => {
      timer = setTimeout(resolve, Number(timeout));
    });
    const read = await Promise.race([pending, late]).finally(() => clearTimeout(timer));
    if (read) pending = undefined;
    return read?.value;
  },
  report: (body, key, pid) => table.report(body, { key: key || undefined, pid: number(pid) }),
  wait_done: (session, timeout) => table.wait("done", { session, timeoutMs: Number(timeout) }),
  setuid: (uid) => process.setuid(Number(uid)),
  end: (body) => table.end(body),
  end_key: (key) => table.endSession({ key }),
  get: (ref) => table.get(ref),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...words] = line.split("\t");
  let answer;
  try {
    answer = await (calls[name] ? calls[name](...words) : table[name]());
  } catch (error) {
    if (!(error instanceof PresenceError)) throw error;
    answer = error;
  }
  if (!process.stdout.write(`${JSON.stringify(answer ?? null)}\n`)) {
    await once(process.stdout, "drain");
  }
}
table?.close();
