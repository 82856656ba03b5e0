// One session's life in this checkout, on a private table with a clock that the script moves.
import { Presence } from "arcane-presence";

let now = Date.now();
const table = new Presence({ clock: () => now });

/** Prints each change as it comes, until the session ends. */
async function follow() {
  for await (const change of table.watch(table.cursor())) {
    if (change.event === "server.hello") continue;
    const { status, stale, repository, checkout, task } = change.data;
    const where = `${repository.name}@${checkout.branch ?? "no branch"}`;
    const shown = stale ? "unknown" : status;
    console.log(`${change.event.padEnd(18)} ${shown.padEnd(8)} ${where}  ${task}`);
    for (const need of change.new_needs)
      console.log(`  Needs you: ${need.action} (${need.reason})`);
    if (change.event === "session.ended") break;
  }
}

try {
  const followed = follow();
  const me = table.session({ name: "migrator", task: "Migrate the orders table" });
  me.update({ status: "waiting", needs: ["Approve the plan — it drops a column"] });

  now += 91_000;
  await table.wait("stale", { session: me.ref });

  me.update({ status: "working" });
  me.end({ outcome: "ok", message: "12,000 rows moved" });
  await followed;

  for (const { name, outcome, time_ms } of table.history())
    console.log(`${name} ended ${outcome}, after ${time_ms.waiting / 1000} s of waiting for you`);
} finally {
  table.close();
}
