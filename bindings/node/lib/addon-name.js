"use strict";
// The name of this platform's addon, for the loader and the build script.

/** The platform that this process needs an addon for. */
const platform = `${process.platform}-${process.arch}`;

module.exports = { platform, addonName: `presence.${platform}.node` };
