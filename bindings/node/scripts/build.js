"use strict";
// Builds the addon for this machine.
//
//   node build.js [FOLDER]
//
// FOLDER is where the loader looks by default. PRESENCE_PROFILE=dev makes a debug build.

const { spawnSync } = require("node:child_process");
const { copyFileSync, mkdirSync, renameSync } = require("node:fs");
const { join } = require("node:path");
const { addonName } = require("../lib/addon-name.js");

const home = join(__dirname, "..");
const folder = process.argv[2] ?? join(home, "native");
const profile = process.env.PRESENCE_PROFILE || "release";

const format = "--message-format=json-render-diagnostics";
const cargo = spawnSync(
  "cargo",
  ["build", "--locked", "-p", "presence-node", "--profile", profile, format],
  {
    cwd: home,
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
    stdio: ["ignore", "pipe", "inherit"],
  },
);
if (cargo.error) {
  console.error(`Building arcane-presence needs Rust's cargo on PATH (${cargo.error.message}).`);
  console.error("A release tarball needs no Rust.");
}
if (cargo.status !== 0) process.exit(1);

/** @type {{target?: {name: string}, filenames?: string[]}[]} */
const messages = JSON.parse(`[${cargo.stdout.trim().split("\n").join(",")}]`);
const built = messages.findLast(({ target }) => target?.name === "presence_node");
const library = built?.filenames?.find((name) => /\.(so|dylib|dll)$/.test(name));
if (!library) throw new Error("cargo built no shared library for presence-node");

// Writing over a loaded addon would crash the processes that use it.
const draft = join(folder, `.${process.pid}`);
mkdirSync(folder, { recursive: true });
copyFileSync(library, draft);
renameSync(draft, join(folder, addonName));
