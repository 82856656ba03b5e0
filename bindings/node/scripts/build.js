"use strict";
// Builds the addon and the command for this machine, when npm installs from git.
// PRESENCE_PROFILE=dev makes debug builds.

const { spawnSync } = require("node:child_process");
const { copyFileSync, mkdirSync, renameSync } = require("node:fs");
const { join } = require("node:path");
const { addonName, commandName } = require("../lib/addon-name.js");

const home = join(__dirname, "..");
const folder = join(home, "native");
const profile = process.env.PRESENCE_PROFILE || "release";

const crates = ["-p", "presence-node", "-p", "presence-cli"];
const format = "--message-format=json-render-diagnostics";
const cargo = spawnSync("cargo", ["build", "--locked", ...crates, "--profile", profile, format], {
  cwd: home,
  encoding: "utf8",
  maxBuffer: Number.POSITIVE_INFINITY,
  stdio: ["ignore", "pipe", "inherit"],
});
if (cargo.error) {
  console.error(`Building arcane-presence needs Rust's cargo on PATH (${cargo.error.message}).`);
  console.error("The release tarballs need no Rust.");
}
if (cargo.status !== 0) process.exit(1);

/** @type {{target?: {name: string}, filenames?: string[], executable?: string | null}[]} */
const messages = JSON.parse(`[${cargo.stdout.trim().split("\n").join(",")}]`);
/** @param {string} name */
const built = (name) => messages.findLast(({ target }) => target?.name === name);

/**
 * @param {string | null | undefined} file
 * @param {string} name
 */
function place(file, name) {
  if (!file) throw new Error(`cargo built nothing for ${name}`);
  // Writing over a loaded file would crash the processes that use it.
  const draft = join(folder, `.${process.pid}`);
  mkdirSync(folder, { recursive: true });
  copyFileSync(file, draft);
  renameSync(draft, join(folder, name));
}

const libraries = built("presence_node")?.filenames;
const library = libraries?.find((name) => /\.(so|dylib|dll)$/.test(name));
place(library, addonName);
place(built("presence")?.executable, commandName);
