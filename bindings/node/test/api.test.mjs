// The declarations are a promise: they match the committed listing and what the modules export.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { Presence } from "arcane-presence";
import { PACKAGE, ROOT, run } from "./support.mjs";

const require = createRequire(import.meta.url);
const read = (...path) => readFileSync(join(...path), "utf8");
const declarations = (...names) =>
  names.map((name) => read(PACKAGE, "lib", `${name}.d.ts`)).join("");

test("the signatures are those in tests/api; `make api-node` accepts an addition", () => {
  const listed = read(ROOT, "tests/api/typescript.txt").trimEnd();
  assert.equal(run(process.execPath, [join(PACKAGE, "scripts/signatures.js")]), listed);
});

for (const [path, source] of [
  ["", declarations("index")],
  ["/compat/v1.18", declarations("compat/common", "compat/v1.18")],
  ["/compat/v1.23", declarations("compat/common", "compat/v1.23")],
]) {
  test(`arcane-presence${path} exports what it declares, the same to import and require`, async () => {
    const [imported, required] = [
      await import(`arcane-presence${path}`),
      require(`arcane-presence${path}`),
    ];
    const declared = [...source.matchAll(/^export (?:const|function|class) (\w+)/gm)];
    const names = [...new Set(declared.map(([, name]) => name))];
    assert.deepEqual(Object.keys(required).sort(), names.sort());
    for (const name of names) assert.equal(imported[name] ?? "missing", required[name], name);

    for (const [, name, type] of source.matchAll(
      /^export const (\w+): (?:readonly )?([["\d].*);$/gm,
    )) {
      assert.deepEqual(required[name], JSON.parse(type), name);
    }
  });
}

test("each handle has the methods that it declares, and no others", () => {
  const table = new Presence();
  for (const [name, handle] of Object.entries({
    Presence: table,
    Watcher: table.watch(),
    Alerts: table.alerts(),
    Session: table.session(),
  })) {
    const [block] = declarations("index").match(new RegExp(`^export \\w+ ${name}<.*?^}`, "ms"));
    const declared = [...block.matchAll(/^ {2}(\w+)[(<]/gm)].map(([, method]) => method);
    for (const method of declared) assert.equal(typeof handle[method], "function", method);
    for (const method of Object.getOwnPropertyNames(Object.getPrototypeOf(handle))) {
      assert.ok(method === "constructor" || declared.includes(method), method);
    }
  }
  table.close();
});

test("the root manifest, which git installs use, describes the same package", () => {
  const {
    scripts,
    private: unpublished,
    ...root
  } = JSON.parse(read(ROOT, "package.json").replaceAll("bindings/node/", ""));
  assert.deepEqual([Object.keys(scripts), unpublished], [["prepare"], true]);
  const own = require("arcane-presence/package.json");
  // The loader reads its version from the one, and the README links to the others.
  assert.deepEqual(root, { ...own, files: [...own.files, "package.json", "docs", "schemas"] });
  assert.equal(root.version, new Presence().status().version);
});
