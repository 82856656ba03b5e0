// The package as users get it: installed in an empty project outside the checkout.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { delimiter, join } from "node:path";
import { before, test } from "node:test";
import { checkInstall, project, runModule } from "./project.mjs";
import { PACKAGE, ROOT, run, scratch } from "./support.mjs";

let installed;
before(() => {
  const out = scratch();
  run(join(PACKAGE, "scripts/pack.sh"), [join(PACKAGE, "native"), out]);
  // Only Node and npm, wherever Rust may be installed.
  const bin = scratch();
  const folders = process.env.PATH.split(delimiter);
  fs.symlinkSync(process.execPath, join(bin, "node"));
  fs.symlinkSync(folders.map((it) => join(it, "npm")).find(fs.existsSync), join(bin, "npm"));
  installed = project(join(out, fs.readdirSync(out)[0]), { HOME: scratch(), PATH: bin });
});

test("the tarball works with no Rust on PATH, and its types compile strictly", () => {
  checkInstall(installed);
});

for (const page of ["docs/node.md", "docs/arcane-cli.md"]) {
  test(`the examples in ${page} print what their comments say`, () => {
    const blocks = [...fs.readFileSync(join(ROOT, page), "utf8").matchAll(/^```js\n(.*?)^```/gms)];
    assert.ok(blocks.length > 0);
    for (const [, source] of blocks) {
      const promised = [...source.matchAll(/console\.log.*\/\/ (.*)/g)].map(([, line]) => line);
      assert.equal(runModule(installed, source), promised.join("\n"));
    }
  });
}

test("a missing or broken addon is a clear error", () => {
  const copy = join(scratch(), "package");
  const source = join(installed, "node_modules/arcane-presence");
  fs.cpSync(source, copy, { recursive: true, filter: (path) => !path.endsWith(".node") });
  const load = (name) => {
    fs.writeFileSync(join(copy, "native", `presence.${name}.node`), "not an addon");
    return spawnSync(process.execPath, [copy], { encoding: "utf8" }).stderr;
  };
  const here = `${process.platform}-${process.arch}`;
  assert.match(
    load("aix-ppc64"),
    new RegExp(`no addon for ${here} \\(it has: aix-ppc64\\).*git URL`),
  );
  assert.match(load(here), new RegExp(`cannot load its addon for ${here}.*git URL`));
});
