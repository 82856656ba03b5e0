"use strict";
// Wraps the caller's clock or minter, so that it never throws into the addon.

const { badArgument, describe, messageOf, noteCallbackFailure } = require("./error.js");

/**
 * The wrapper gives null instead of throwing.
 *
 * The addon's reference is a root for the garbage collector, so the wrapper holds `callback` only
 * weakly; otherwise one that closes over its table would keep it for ever. The table holds it.
 * @param {"clock" | "mint"} name
 * @param {"number" | "string"} type
 * @param {(() => unknown) | undefined} callback
 */
function guard(name, type, callback) {
  if (!callback) return undefined;
  const weak = new WeakRef(callback);
  return () => {
    try {
      const value = weak.deref()?.();
      if (typeof value !== type) {
        noteCallbackFailure(badArgument(name, `must return a ${type}, not ${describe(value)}`));
      } else if (typeof value === "string" && !value.isWellFormed()) {
        noteCallbackFailure(badArgument(name, "must not return a lone surrogate"));
      } else {
        return value;
      }
    } catch (cause) {
      noteCallbackFailure(badArgument(name, `threw: ${messageOf(cause)}`, { cause }));
    }
    return null;
  };
}

module.exports = { guard };
