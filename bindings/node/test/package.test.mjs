// The package as users get it: installed in an empty project outside the checkout.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { machine } from "node:os";
import { delimiter, join } from "node:path";
import { before, test } from "node:test";
import { checkInstall, project, runModule } from "./project.mjs";
import { PACKAGE, ROOT, run, scratch, TOOL_ENV } from "./support.mjs";

const HERE = `${process.platform}-${process.arch}`;
const NATIVE = `arcane-presence-${HERE}-gnu`;

function pack(out, ...words) {
  const packer = ["-B", join(ROOT, "scripts/pack"), ...words, "--out", out];
  return run("python3", packer, { env: TOOL_ENV }).split("\n");
}

let installed;
before(() => {
  const addon = join(PACKAGE, `native/presence.${HERE}.node`);
  const built = ["--addon", addon, "--command", join(PACKAGE, "native/presence")];
  const tarballs = pack(scratch(), "npm-platform", "npm", ...built);
  // Only Node and npm, wherever Rust may be installed.
  const bin = scratch();
  const folders = process.env.PATH.split(delimiter);
  fs.symlinkSync(process.execPath, join(bin, "node"));
  fs.symlinkSync(folders.map((it) => join(it, "npm")).find(fs.existsSync), join(bin, "npm"));
  installed = project(["--offline", ...tarballs], { HOME: scratch(), PATH: bin });
});

test("the tarballs work with no Rust on PATH, and their types compile strictly", () => {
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

test("given every platform's package as optional, npm picks one and can repeat that", () => {
  const out = scratch();
  const anyFile = ["--addon", join(ROOT, "LICENSE"), "--command", join(ROOT, "LICENSE")];
  for (const target of ["aarch64-pc-windows-msvc", `${machine()}-unknown-linux-musl`]) {
    pack(out, "npm-platform", "--target", target, ...anyFile);
  }
  pack(out, "npm-platform", "npm", ...anyFile);
  const tarballs = fs.readdirSync(out).map((name) => join(out, name));
  const cwd = project(["--offline", "--save-optional", ...tarballs]);
  run("npm", ["ci", "--offline", "--no-audit"], { cwd });
  const names = fs.readdirSync(join(cwd, "node_modules")).filter((name) => name[0] !== ".");
  assert.deepEqual([tarballs.length, ...names], [4, "arcane-presence", NATIVE]);
});

/** A project with these of the installed packages. */
function projectWith(...names) {
  const cwd = scratch();
  for (const name of names) {
    const path = join("node_modules", name);
    fs.cpSync(join(installed, path), join(cwd, path), { recursive: true });
  }
  return cwd;
}

function failureOf(cwd, ...args) {
  const { status, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
  assert.equal(status, 1, stderr);
  return stderr;
}

const LOAD = ["-e", "require('arcane-presence')"];
const COMMAND = "node_modules/arcane-presence/lib/command.js";
const ADVICE = String.raw`Install ${NATIVE} (\S+) beside it \(npm install \./${NATIVE}-\1\.tgz\)`;

test("without the platform's package, the error names it", () => {
  const cwd = projectWith("arcane-presence");
  assert.match(failureOf(cwd, ...LOAD), new RegExp(`no addon for ${HERE}. ${ADVICE}.*git URL`));
  assert.match(failureOf(cwd, COMMAND), new RegExp(`^presence: .* no command .*${ADVICE}.*\n$`));
  const elsewhere = `Object.defineProperty(process, "platform", { value: "aix" }); ${LOAD[1]}`;
  assert.match(failureOf(cwd, "-e", elsewhere), /no addon for aix-\w+. Install the package from/);
});

test("a broken addon, or one of another version, is a clear error", () => {
  const cwd = projectWith("arcane-presence", NATIVE);
  const folder = join(cwd, "node_modules", NATIVE);
  fs.writeFileSync(join(folder, `native/presence.${HERE}.node`), "not an addon");
  assert.match(failureOf(cwd, ...LOAD), new RegExp(`cannot load its addon for ${HERE}.*${ADVICE}`));
  fs.chmodSync(join(folder, "native/presence"), 0o644);
  assert.match(failureOf(cwd, COMMAND), /^presence: EACCES.*native.presence'\n$/);
  fs.writeFileSync(join(folder, "package.json"), `{"name": "${NATIVE}", "version": "0.0.1"}`);
  assert.match(failureOf(cwd, ...LOAD), new RegExp(`cannot use ${NATIVE} 0.0.1. ${ADVICE}`));
});

test("of the packages for two C libraries, it loads the one that fits", () => {
  const cwd = projectWith("arcane-presence", NATIVE);
  const other = join(cwd, "node_modules", `arcane-presence-${HERE}-musl`);
  fs.mkdirSync(other);
  fs.copyFileSync(join(cwd, "node_modules", NATIVE, "package.json"), join(other, "package.json"));
  run(process.execPath, LOAD, { cwd });
  const onMusl = `process.report.getReport = () => ({ header: {} }); ${LOAD[1]}`;
  assert.match(failureOf(cwd, "-e", onMusl), /cannot load its addon.*-musl.native/);
});

const BANNER =
  "--banner:js=import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";

for (const entry of ["", "/compat/v1.18", "/compat/v1.23"]) {
  test(`in esbuild's bundle, arcane-presence${entry} works or says to mark it external`, () => {
    const source = `import * as api from "arcane-presence${entry}";
      console.log(typeof api.validateReport);`;
    const esbuild = join(ROOT, "scripts/node_modules/.bin/esbuild");
    const bundle = (folder, name, ...flags) => {
      const file = join(folder, name);
      const words = ["--bundle", "--platform=node", "--log-level=warning", `--outfile=${file}`];
      const done = spawnSync(esbuild, [...words, ...flags], { cwd: installed, input: source });
      assert.deepEqual([done.status, String(done.stderr)], [0, ""]);
      return file;
    };
    const near = join(installed, "out");
    for (const file of [
      bundle(near, "a.cjs"),
      bundle(near, "b.mjs", "--format=esm", BANNER),
      bundle(near, "c.mjs", "--format=esm", "--external:arcane-presence"),
    ]) {
      assert.equal(run(process.execPath, [file]), "function");
    }
    for (const file of [bundle(near, "d.mjs", "--format=esm"), bundle(scratch(), "e.cjs")]) {
      assert.match(failureOf(installed, file), /^Error: .* --external:arcane-presence/m);
    }
  });
}

test("the command gets its arguments and input, and its exit status is passed on", () => {
  const job = ["run", "sh", "-c", 'cat; echo "$0"; exit 7', "it's $one"];
  const options = { cwd: installed, input: "in ", encoding: "utf8" };
  const { status, stdout } = spawnSync(process.execPath, [COMMAND, ...job], options);
  assert.deepEqual([status, stdout], [7, "in it's $one\n"]);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`${signal} reaches the command`, async () => {
    const job = `process.on("${signal}", () => process.exit(9)); console.log(); process.stdin.resume()`;
    const words = [COMMAND, "run", process.execPath, "-e", job];
    const child = spawn(process.execPath, words, { cwd: installed, detached: true });
    await once(child.stdout, "data");
    child.kill(signal);
    assert.deepEqual(await once(child, "exit"), [9, null]);
  });
}
