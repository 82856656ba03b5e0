"use strict";
// What both dialects export alike. Each name is spelled out, so that `import` can find it.

const check = require("../arguments.js");
const { clip } = require("../body.js");
const { ask, attempt } = require("../error.js");
const native = require("../native.js");
const { verdict } = require("./validate.js");

/** @type {Record<string, unknown>} */
const core = ask(native.constants);

exports.PRESENCE_CONTRACT = core.contract;
exports.MAX_BODY_BYTES = native.MAX_BODY_BYTES;
exports.MAX_LINE_CHARS = core.maxLineChars;
exports.MAX_ALIASES = core.maxAliases;
exports.STALE_AFTER_MS = core.staleAfterMs;
exports.EXPIRE_AFTER_MS = core.expireAfterMs;
exports.HARNESSES = core.harnesses;
exports.STATUSES = core.statuses;
exports.REPORT_STATUSES = core.reportStatuses;
exports.ALIAS_CONTEXTS = core.aliasContexts;
exports.HELLO_EVENT = core.helloEvent;
exports.REF_TYPES = core.refTypes;

// arcane-cli's own settings, which no rule here uses.
exports.PRESENCE_SCHEMA_ID = "https://arcaneai.net/schemas/presence/v0";
exports.PRESENCE_SCHEMA_ASSET_PATH = "schemas/presence.schema.json";
exports.PRESENCE_ENV = { port: "ARCANE_PRESENCE_PORT", token: "ARCANE_PRESENCE_TOKEN" };
exports.DEFAULT_PORT = 27_226;
exports.LOOPBACK_HOST = "127.0.0.1";
exports.MAX_SESSIONS = 256;
exports.MAX_SUBSCRIBERS = 32;
exports.MAX_SUBSCRIBER_BUFFER_BYTES = 1_048_576;
exports.MAX_CONNECTIONS = 128;
exports.CONNECTIONS_CHECK_MS = 1_000;
exports.HEADERS_TIMEOUT_MS = 5_000;
exports.REQUEST_TIMEOUT_MS = 10_000;
exports.KEEPALIVE_MS = 15_000;
exports.SWEEP_MS = 5_000;
exports.ACTIONS = ["open", "resume", "instruct"];

/** @param {unknown} input */
exports.validateEnd = (input) => verdict(input, native.validateEnd);
/** @param {string} text */
exports.oneLine = (text) => attempt(() => native.oneLine(clip(check.anyString(text, "text"))));
exports.nullAgentBlock = () => ask(native.nullAgent);
exports.presenceCapabilities = () => ask(native.capabilities);
