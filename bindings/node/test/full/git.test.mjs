// The documented line for an install from git.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { checkInstall, project } from "../project.mjs";
import { ROOT, run, scratch, TOOL_ENV } from "../support.mjs";

function installFromGit(PATH) {
  const page = readFileSync(join(ROOT, "docs/install.md"), "utf8");
  const [, flag] = page.match(/`npm install (\S+) "git\+\$URL"`/);
  const url = run(join(ROOT, "scripts/snapshot.sh"), [scratch()]);
  checkInstall(project([flag, `git+${url}`], { ...TOOL_ENV, PATH, PRESENCE_PROFILE: "dev" }));
}

test("npm installs it from a git URL", () => installFromGit(TOOL_ENV.PATH));

test("so does npm 12, which by default refuses git and install scripts", () => {
  const PATH = [join(project(["npm@12.2.3"], TOOL_ENV), "node_modules/.bin"), TOOL_ENV.PATH];
  const env = { ...TOOL_ENV, PATH: PATH.join(delimiter) };
  assert.equal(run("npm", ["--version"], { env }), "12.2.3");
  installFromGit(env.PATH);
});
