"use strict";

/** The platform that this process needs an addon for. */
const platform = `${process.platform}-${process.arch}`;

module.exports = { platform, addonName: `presence.${platform}.node` };
