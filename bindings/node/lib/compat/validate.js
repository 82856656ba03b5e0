"use strict";
// arcane-cli's validators, which give a verdict instead of throwing.

const { sendValue } = require("../body.js");
const { PresenceError } = require("../error.js");

/** @import { Validation } from "./common.js" */

/**
 * @template T
 * @param {unknown} input
 * @param {(text: string) => string} validate
 * @returns {Validation<T>}
 */
function verdict(input, validate) {
  try {
    return { ok: true, value: JSON.parse(sendValue(input, validate)) };
  } catch (error) {
    if (!(error instanceof PresenceError)) throw error;
    return { ok: false, ...error.toJSON().error };
  }
}

module.exports = { verdict };
