// follow.py in Node: follow.mjs counting|real
import { createInterface } from "node:readline";
import { Presence } from "arcane-presence";

let reads = 0;
const say = (value) => process.stdout.write(`${JSON.stringify(value)}\n`);
const clock = process.argv[2] === "counting" ? () => ++reads : undefined;
const table = Presence.open({ store: process.env.ARCANE_PRESENCE_STORE, clock });
const watcher = table.watch(table.cursor());
createInterface({ input: process.stdin }).on("line", () => say(reads));
say("ready");
for await (const { data } of watcher) say(data.task);
