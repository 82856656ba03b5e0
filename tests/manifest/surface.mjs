// Prints the names that the Node package offers, leaving out what any EventEmitter has.
import { EventEmitter } from "node:events";
import { createRequire } from "node:module";

const exported = createRequire(import.meta.url)("arcane-presence");
const inherited = new Set([
  Object.prototype,
  Function.prototype,
  EventEmitter,
  EventEmitter.prototype,
]);
const builtIn = new Set(["constructor", "length", "name", "prototype"]);

function members(object) {
  if (inherited.has(object)) return [];
  return [...Object.getOwnPropertyNames(object), ...members(Object.getPrototypeOf(object))];
}

const table = new exported.Presence();
const handles = [
  ["Presence", exported.Presence],
  ["Presence", table],
  ["Session", table.session()],
  ["Alerts", table.alerts()],
  ["Watcher", table.watch()],
];
for (const name of Object.keys(exported)) console.log(name);
for (const [type, handle] of handles)
  for (const name of members(handle))
    if (!name.startsWith("_") && !builtIn.has(name)) console.log(`${type}.${name}`);
table.close();
