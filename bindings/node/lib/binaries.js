"use strict";
// Finds the addon and the command: in this package if it was built from source, or else in this
// platform's own package.

// A bundler gives a module no file. Its `require` may be a stub, so this comes before any call.
const isBundled = !("filename" in module);
const BUNDLED =
  "arcane-presence is in a bundle, from which it cannot reach its native addon. Mark it external " +
  "(in esbuild, --external:arcane-presence), and install it where the bundle runs.";
if (isBundled && !require.resolve) throw new Error(BUNDLED);

const { existsSync, readdirSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { version } = require("../package.json");
const { platform } = require("./addon-name.js");

const isLinux = process.platform === "linux";
const PREBUILT = /^(darwin|linux|win32)-(arm64|x64)$/;
const FROM_SOURCE = "the package from its git URL, which builds from source and needs Rust.";

/** @param {string} [libc] */
const packageFor = (libc) => `arcane-presence-${platform}${libc ? `-${libc}` : ""}`;

/** The package that this process needs. Asking for the C library takes milliseconds. */
function wanted() {
  if (!isLinux) return packageFor();
  // Without this, a report looks up the name of every open socket's peer.
  const report = /** @type {NodeJS.ProcessReport & {excludeNetwork?: boolean}} */ (process.report);
  const { excludeNetwork = false } = report;
  report.excludeNetwork = true;
  const { header } = /** @type {{header: {glibcVersionRuntime?: string}}} */ (report.getReport());
  report.excludeNetwork = excludeNetwork;
  return packageFor(header.glibcVersionRuntime ? "gnu" : "musl");
}

/**
 * The path of an installed package's manifest.
 * @param {string} name
 */
function manifestOf(name) {
  try {
    return require.resolve(`${name}/package.json`);
  } catch {
    return undefined;
  }
}

/** npm installs only the package that fits, but some other installers ignore `libc`. */
function installed() {
  const names = isLinux ? [packageFor("gnu"), packageFor("musl")] : [packageFor()];
  const found = names.flatMap((name) => manifestOf(name) ?? []);
  return found.length > 1 ? manifestOf(wanted()) : found[0];
}

/** What to install. */
function advice() {
  if (!PREBUILT.test(platform)) return `Install ${FROM_SOURCE}`;
  const name = wanted();
  return (
    `Install ${name} ${version} beside it (npm install ./${name}-${version}.tgz), ` +
    `or install ${FROM_SOURCE}`
  );
}

/**
 * The path of a native file.
 * @param {"addon" | "command"} kind
 * @param {string} name
 */
function find(kind, name) {
  const own = isBundled ? undefined : join(__dirname, "..", "native");
  if (own && existsSync(join(own, name))) return join(own, name);

  const manifest = installed();
  if (manifest) {
    const theirs = require(manifest);
    if (theirs.version === version) return join(dirname(manifest), "native", name);
    const found = `${theirs.name} ${theirs.version}`;
    throw new Error(`arcane-presence ${version} cannot use ${found}. ${advice()}`);
  }
  if (!own) throw new Error(BUNDLED);
  const files = existsSync(own) ? readdirSync(own) : [];
  const others = files.flatMap((file) => file.match(/^presence\.(.+)\.node$/)?.[1] ?? []);
  const has = others.length > 0 ? ` (it has: ${others.join(", ")})` : "";
  throw new Error(`arcane-presence has no ${kind} for ${platform}${has}. ${advice()}`);
}

module.exports = { advice, find };
