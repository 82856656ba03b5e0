"use strict";
// Loads the addon, or says why it cannot.

const { existsSync, readdirSync } = require("node:fs");
const { join } = require("node:path");
const { addonName, platform } = require("./addon-name.js");

const folder = join(__dirname, "..", "native");
const remedy = "Install the package from its git URL, which builds one and needs Rust.";

/** @returns {typeof import("./addon.js")} */
function load() {
  const file = join(folder, addonName);
  if (!existsSync(file)) {
    const files = existsSync(folder) ? readdirSync(folder) : [];
    const others = files.map((name) => name.split(".")[1]).join(", ") || "none";
    throw new Error(`arcane-presence has no addon for ${platform} (it has: ${others}). ${remedy}`);
  }
  try {
    return require(file);
  } catch (cause) {
    throw new Error(`arcane-presence cannot load its addon for ${platform}: ${cause}. ${remedy}`, {
      cause,
    });
  }
}

module.exports = load();
