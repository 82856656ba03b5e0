import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PresenceError } from "arcane-presence";

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
export const ROOT = join(PACKAGE, "..", "..");
export const START = Date.parse("2027-12-04T03:00:00.000Z");
/** The environment as it was, for tools that need the real home. */
export const TOOL_ENV = { ...process.env };

const WINDOWS = process.platform === "win32";
// Wine has none.
const LACKS_GIT = WINDOWS && spawnSync("git", ["--version"]).status !== 0;

// Options for a test that needs something of its system. On Linux none of them skips anything.
export const needsGit = { skip: LACKS_GIT && "needs git" };
export const onUnix = (what) => ({ skip: WINDOWS && `needs Unix's ${what}` });
export const onLinux = (what) => ({
  skip: process.platform !== "linux" && `needs Linux's ${what}`,
});

// Only the native call spells out Windows' short names, as the library does.
const base = realpathSync.native(mkdtempSync(join(tmpdir(), "presence-node-")));
process.on("exit", () => {
  try {
    rmSync(base, { recursive: true, force: true });
  } catch (error) {
    // Windows keeps the files of a table that is still open.
    if (!WINDOWS) throw error;
  }
});

export const scratch = () => mkdtempSync(join(base, "t"));

process.env.HOME = scratch();
process.env.USERPROFILE = process.env.HOME;
for (const name of Object.keys(process.env)) {
  if (/^(ARCANE_|GIT_|NODE_TEST_|CLAUDECODE|CODEX_|COPILOT_)/.test(name)) delete process.env[name];
}

export function conformance(name) {
  const text = readFileSync(join(ROOT, "tests/conformance", `${name}.jsonl`), "utf8");
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** A valid report. It refers to nothing outside itself, so a child can be given its source. */
export function body(fields = {}, path = "/srv/oak") {
  const agent = { ref: null, slug: null, name: null, origin: null, definition_revision: null };
  return {
    status: "working",
    harness: "codex",
    agent: { ...agent, aliases: [] },
    repository: { root: "/srv/oak", name: "oak", remote: null },
    checkout: { path, branch: "main", linked_worktree: false },
    ...fields,
  };
}

/** For `assert.throws` and `assert.rejects`. */
export function failure(code, field, message = /./) {
  return (error) => {
    assert.ok(error instanceof PresenceError, error);
    assert.equal(error.code, code, error.message);
    if (field !== undefined) assert.equal(error.field, field, error.message);
    assert.match(error.message, message);
    return true;
  };
}

/** Runs a command that must succeed, and gives its output. */
export function run(command, args, options = {}) {
  const done = spawnSync(command, args, { encoding: "utf8", timeout: 1_800_000, ...options });
  const why = done.error ?? done.signal ?? done.status;
  assert.equal(done.status, 0, `${command}: ${why}\n${done.stdout}\n${done.stderr}`);
  return done.stdout.trimEnd();
}

/** The arguments for a Node process that runs `main(api, body, ...values)`. */
export function script(main, ...values) {
  const call = `await (${main})(api, ${body}, ...${JSON.stringify(values)});`;
  return [
    "--expose-gc",
    "--input-type=module",
    "-e",
    `import * as api from "arcane-presence"; ${call}`,
  ];
}

/** Runs `main` in a process that must end by itself, and gives its output. */
export function inChild(main, ...values) {
  return run(process.execPath, script(main, ...values), { cwd: PACKAGE, timeout: 600_000 });
}

/** A process that lives until it is killed. */
export const idleChild = () => spawn(process.execPath, ["-e", "process.stdin.resume()"]);

export function git(cwd, ...args) {
  return run("git", ["-c", "user.name=test", "-c", "user.email=test@example.test", ...args], {
    cwd,
  });
}

export function repository(name = "oak") {
  const folder = join(scratch(), name);
  mkdirSync(folder);
  if (LACKS_GIT) {
    for (const it of ["objects", "refs/heads"])
      mkdirSync(join(folder, ".git", it), { recursive: true });
    writeFileSync(join(folder, ".git/HEAD"), "ref: refs/heads/trunk\n");
    writeFileSync(join(folder, ".git/refs/heads/trunk"), `${"1".repeat(40)}\n`);
  } else {
    git(folder, "init", "-q", "-b", "trunk");
    git(folder, "commit", "-q", "--allow-empty", "-m", "Start");
  }
  return folder;
}

/** The changes that a watcher has ready. */
export function drain(watcher) {
  const changes = [];
  for (let change = watcher.poll(); change; change = watcher.poll()) changes.push(change);
  return changes;
}

export async function eventually(condition) {
  const deadline = Date.now() + 60_000;
  while (!condition()) {
    assert.ok(Date.now() < deadline, `never true: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}
