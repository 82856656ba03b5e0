// Decides between the board and a screen that says why there is none.

import { App } from "./app.js";
import { Client, causeOf } from "./client.js";
import { onPastedLink, screenFor, showScreen } from "./gate.js";
import { HOME, loadIdentity, makeKeys, saveIdentity } from "./keystore.js";
import { showNotice } from "./notices.js";
import { restoreNotifications } from "./notifier.js";
import { pair, takeCode } from "./pairing.js";

/** @import { Device } from "./protocol" */

/** Tabs share the key, so each must hear when another has paired. */
const tabs = new BroadcastChannel(`presence paired ${HOME}`);
/** @type {App | null} */
let app = null;
let starting = Promise.resolve();

/** One at a time, since each may write the key. @param {string} [code] */
function restart(code) {
  starting = starting.then(() => start(code)).catch((error) => stop("broken", String(error)));
}

/** @param {string | undefined} code */
async function start(code) {
  if (!isSecureContext) return stop("insecure");
  const known = await loadIdentity();
  const keys = known?.keys ?? (await makeKeys());
  if (!keys) return stop("unsupported");
  if (code === undefined) return known?.device ? watch(keys, known.device) : stop("unpaired");
  // A browser that cannot keep a key should fail before it has used up the code.
  if (!known) await saveIdentity({ keys });
  stop("pairing");
  try {
    watch(keys, await pair(code, keys));
    tabs.postMessage(null);
  } catch (error) {
    const { name, heading } = screenFor(error);
    const explain = () => stop(name, name === "failed" ? `The cause: ${causeOf(error)}.` : "");
    if (!known?.device) return explain();
    watch(keys, known.device, explain);
    showNotice(`${heading}. This browser was paired before, and nothing has changed.`);
  }
}

/**
 * @param {CryptoKeyPair} keys
 * @param {Device} device
 * @param {() => void} [explain] Says why the last link failed
 */
function watch(keys, device, explain) {
  stop(null);
  const opened = new App(new Client(keys.privateKey, device), (code) => {
    if (explain && !opened.wasLive) explain();
    else stop(code);
  });
  app = opened;
  restoreNotifications();
}

/** @param {string | null} screen @param {string} [detail] */
function stop(screen, detail) {
  app?.close();
  app = null;
  showScreen(screen, detail);
}

addEventListener("hashchange", () => {
  const code = takeCode();
  if (code !== undefined) restart(code);
});
tabs.addEventListener("message", () => restart());
onPastedLink(restart);
restart(takeCode());
