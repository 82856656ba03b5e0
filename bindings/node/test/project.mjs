// An empty project outside the checkout, with the package installed in it.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { git, PACKAGE, ROOT, run, scratch } from "./support.mjs";

const DEMO_EVENTS = ["started", "needs_you", "stale", "resumed", "ended"];

export function project(words, env) {
  const cwd = scratch();
  fs.writeFileSync(join(cwd, "package.json"), "{}");
  const cache = `--cache=${scratch()}`;
  run("npm", ["install", "--no-audit", "--no-fund", cache, ...words], { cwd, env });
  git(cwd, "init", "-q", "-b", "trunk");
  return cwd;
}

/** Runs a module in the project, with a home of its own and nothing on PATH. */
export function runModule(cwd, source) {
  fs.writeFileSync(join(cwd, "main.mjs"), source);
  return run(process.execPath, ["main.mjs"], { cwd, env: { HOME: scratch(), PATH: "" } });
}

export function checkInstall(cwd) {
  const output = runModule(cwd, fs.readFileSync(join(ROOT, "examples/node/demo.mjs")));
  assert.deepEqual(output.match(/(?<=^session\.)\w+/gm), DEMO_EVENTS);
  assert.match(output, /@trunk.*\n.*Needs you: Approve the plan/);
  const required = "require('arcane-presence/compat/v1.23').MAX_REQUIRED_ACTIONS";
  assert.equal(run(process.execPath, ["-p", required], { cwd }), "20");
  assert.match(fs.readFileSync(join(cwd, "node_modules/arcane-presence/LICENSE"), "utf8"), /MIT/);
  const command = join(cwd, "node_modules/.bin/presence");
  const env = { ...process.env, HOME: scratch() };
  assert.match(run(command, ["hooks", "install", "cursor"], { cwd, env }), /Copied this program/);

  for (const name of ["consumer.mts", "consumer.cts"]) {
    fs.copyFileSync(join(PACKAGE, "test/consumer.ts"), join(cwd, name));
  }
  const strict = ["--strict", "--exactOptionalPropertyTypes", "--noUncheckedIndexedAccess"];
  const flags = [...strict, "--noEmit", "--module", "node16", "--target", "es2022"];
  run(join(ROOT, "scripts/node_modules/.bin/tsc"), [...flags, "consumer.mts", "consumer.cts"], {
    cwd,
  });
}
