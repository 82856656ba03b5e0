// Lists the shared table's sessions, each with what it needs.
import { Presence } from "arcane-presence";

const table = Presence.open();
for (const { record, display_status } of table.entries()) {
  console.log(`[node] ${record.harness} in ${record.repository.name}: ${display_status}`);
  for (const need of record.needs_you) console.log(`[node]   needs you: ${need.action}`);
}
table.close();
