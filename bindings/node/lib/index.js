"use strict";

// First, so that in a bundle its error is the one that is seen.
require("./native.js");
const { PresenceError } = require("./error.js");
const { diagnose, discover, validateEnd, validateReport } = require("./functions.js");
const { Presence } = require("./presence.js");

// Node finds the names in this literal, so `import` and `require` share one copy of each class.
module.exports = { Presence, PresenceError, diagnose, discover, validateEnd, validateReport };
