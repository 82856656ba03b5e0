// The package as users get it: installed in an empty project outside the checkout.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { delimiter, join } from "node:path";
import { before, test } from "node:test";
import { git, PACKAGE, ROOT, run, scratch, TOOL_ENV } from "./support.mjs";

const DEMO_EVENTS = ["started", "needs_you", "stale", "resumed", "ended"];

function project(source, env) {
  const cwd = scratch();
  fs.writeFileSync(join(cwd, "package.json"), "{}");
  const cache = `--cache=${scratch()}`;
  run("npm", ["install", "--no-audit", "--no-fund", cache, source], { cwd, env });
  git(cwd, "init", "-q", "-b", "trunk");
  return cwd;
}

/** Runs a module in the project, with a home of its own and nothing on PATH. */
function runModule(cwd, source) {
  fs.writeFileSync(join(cwd, "main.mjs"), source);
  return run(process.execPath, ["main.mjs"], { cwd, env: { HOME: scratch(), PATH: "" } });
}

function checkInstall(cwd) {
  const output = runModule(cwd, fs.readFileSync(join(ROOT, "examples/node/demo.mjs")));
  assert.deepEqual(output.match(/(?<=^session\.)\w+/gm), DEMO_EVENTS);
  assert.match(output, /@trunk.*\n.*Needs you: Approve the plan/);
  const required = "require('arcane-presence/compat/v1.23').MAX_REQUIRED_ACTIONS";
  assert.equal(run(process.execPath, ["-p", required], { cwd }), "20");
  assert.match(fs.readFileSync(join(cwd, "node_modules/arcane-presence/LICENSE"), "utf8"), /MIT/);

  for (const name of ["consumer.mts", "consumer.cts"]) {
    fs.copyFileSync(join(PACKAGE, "test/consumer.ts"), join(cwd, name));
  }
  const strict = ["--strict", "--exactOptionalPropertyTypes", "--noUncheckedIndexedAccess"];
  const flags = [...strict, "--noEmit", "--module", "node16", "--target", "es2022"];
  run(join(ROOT, "scripts/node_modules/.bin/tsc"), [...flags, "consumer.mts", "consumer.cts"], {
    cwd,
  });
}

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

test("npm installs it from a git URL", () => {
  const url = run(join(ROOT, "scripts/snapshot.sh"), [scratch()]);
  const CARGO_TARGET_DIR = TOOL_ENV.CARGO_TARGET_DIR ?? join(ROOT, "target");
  checkInstall(project(`git+${url}`, { ...TOOL_ENV, CARGO_TARGET_DIR, PRESENCE_PROFILE: "dev" }));
});
