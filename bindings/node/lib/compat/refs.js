"use strict";
// arcane-cli's agent-ref module.

const { randomBytes } = require("node:crypto");
const { isUint8Array } = require("node:util").types;
const check = require("../arguments.js");
const { clip } = require("../body.js");
const { ask, attempt, badArgument, describe } = require("../error.js");
const native = require("../native.js");

/** @import * as api from "./common.js" */

/** @type {typeof api.createUuidV7Generator} */
function createUuidV7Generator(options) {
  const now = check.callable(options?.now ?? Date.now, "now");
  const random = check.callable(options?.random ?? randomBytes, "random");
  const uuids = new native.Uuids();
  return () => {
    const time = now();
    const bytes = random(10);
    if (!isUint8Array(bytes)) {
      throw badArgument("random", `must return a Uint8Array, not ${describe(bytes)}`);
    }
    return attempt(() => uuids.next(typeof time === "number" ? time : Number.NaN, bytes));
  };
}

const uuidv7 = createUuidV7Generator();

/** @type {typeof api.mintRef} */
function mintRef(type, generate = uuidv7) {
  // A bad type is refused before `generate` is called.
  const prefix = attempt(() => native.formatRef(check.string(type, "type"), ""));
  return prefix + check.callable(generate, "generate")();
}

const mintAgentRef = () => mintRef("agent");
const mintTemplateRef = () => mintRef("template");
const mintSessionRef = () => mintRef("session");

/** @type {typeof api.parseRef} */
function parseRef(text, expectedType) {
  if (typeof text !== "string") return { ok: false, reason: "a ref must be a string" };
  const expected = check.optional(check.string, expectedType, "expectedType");
  return ask(() => native.parseRef(clip(text), expected));
}

/** @type {typeof api.uuidV7Millis} */
function uuidV7Millis(uuid) {
  return attempt(() => native.uuidMillis(check.string(uuid, "uuid").toLowerCase()));
}

module.exports = {
  createUuidV7Generator,
  mintAgentRef,
  mintRef,
  mintSessionRef,
  mintTemplateRef,
  parseRef,
  uuidV7Millis,
  uuidv7,
};
