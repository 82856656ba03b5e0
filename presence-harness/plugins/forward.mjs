// Hands events to `presence hook`, one at a time and in order.
import { spawn } from "node:child_process";
import { SETUP } from "./setup.mjs";

const HOOK_LIMIT_MS = 3000;
const FLUSH_LIMIT_MS = 500;
const MOST_QUEUED = 256;
const MOST_REMEMBERED = 4096;

/** @typedef {Record<string, string | number | boolean | undefined>} Details */

/** @type {string[]} */
const queue = [];
/** @type {Promise<void> | undefined} */
let draining;

/** @param {string} payload */
function run(payload) {
  const store = SETUP.store ? ["--store", SETUP.store] : [];
  const hook = spawn(SETUP.program, ["hook", SETUP.harness, ...store], {
    env: { ...process.env, ARCANE_PRESENCE_PLUGIN_PID: String(process.pid) },
    stdio: ["pipe", "ignore", "ignore"],
    windowsHide: true,
  });
  return new Promise((done) => {
    const limit = setTimeout(() => done(hook.kill("SIGKILL")), HOOK_LIMIT_MS);
    const over = () => done(clearTimeout(limit));
    hook.on("error", over).on("exit", over);
    // Neither keeps the host from exiting.
    limit.unref();
    hook.unref();
    hook.stdin.on("error", () => {}).end(payload);
  });
}

async function drain() {
  // The host's handler returns before any process is started.
  await new Promise((go) => setTimeout(go));
  for (let payload = queue.shift(); payload; payload = queue.shift()) {
    try {
      await run(payload);
    } catch {}
  }
  draining = undefined;
}

/**
 * @param {string} event
 * @param {Details} details Ids, names and codes, and never a word of the conversation.
 */
export function send(event, details) {
  if (!details.session_id || !SETUP.events.includes(event)) return;
  if (queue.push(JSON.stringify({ hook_event_name: event, ...details })) > MOST_QUEUED) {
    queue.shift();
  }
  draining ??= drain();
}

/**
 * For a host that is about to exit.
 * @returns {Promise<void>}
 */
export function flush() {
  return new Promise((done) => {
    const limit = setTimeout(done, FLUSH_LIMIT_MS);
    Promise.resolve(draining).then(() => done(clearTimeout(limit)));
  });
}

/**
 * The same handler, but silent about an event whose shape has changed.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} handler
 * @returns {(...given: Arguments) => Result | undefined}
 */
export function guarded(handler) {
  return (...given) => {
    try {
      return handler(...given);
    } catch {
      return undefined;
    }
  };
}

/**
 * Sets a value, if there is one, and forgets the oldest of too many.
 * @template Value
 * @param {Map<string, Value>} map
 * @param {string} key
 * @param {Value | undefined} value
 */
export function remember(map, key, value) {
  if (!key || !value) return;
  map.delete(key);
  map.set(key, value);
  const [oldest] = map.keys();
  if (oldest !== undefined && map.size > MOST_REMEMBERED) map.delete(oldest);
}
