"use strict";
// The names of this platform's native files, for the loader and the build script.

/** The platform that this process needs an addon for. */
const platform = `${process.platform}-${process.arch}`;

module.exports = {
  platform,
  addonName: `presence.${platform}.node`,
  commandName: process.platform === "win32" ? "presence.exe" : "presence",
};
