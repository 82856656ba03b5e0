"use strict";
// Loads the addon, or says why it cannot.

const { advice, find } = require("./binaries.js");
const { addonName, platform } = require("./addon-name.js");

/** @returns {typeof import("./addon.js")} */
function load() {
  const file = find("addon", addonName);
  try {
    return require(file);
  } catch (cause) {
    const message = `arcane-presence cannot load its addon for ${platform}: ${cause}. ${advice()}`;
    throw new Error(message, { cause });
  }
}

module.exports = load();
