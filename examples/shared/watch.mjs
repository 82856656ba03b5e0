// Works on a task of its own, and prints every change until a session ends.
import { Presence } from "arcane-presence";

const table = Presence.open();
const changes = table.watch();
const me = table.session({ key: "node", task: "Watch the others" });

for await (const change of changes) {
  if (change.event === "server.hello") continue;
  const cause = change.cause ? ` (${change.cause})` : "";
  console.log(`[node] ${change.event.padEnd(17)} ${change.data.task}${cause}`);
  for (const need of change.new_needs) console.log(`[node]   needs you: ${need.action}`);
  if (change.event === "session.ended") break;
}
me.end();
table.close();
