// Turns a link's code into an enrolled key.

import { enrol } from "./client.js";
import { saveIdentity } from "./keystore.js";

// User agents name their ancestors too, so the most particular come first.
const BROWSERS = {
  Edge: /Edg/,
  Firefox: /Firefox|FxiOS/,
  Chrome: /Chrome|CriOS/,
  Safari: /Safari/,
};
const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  Windows: /Windows/,
  macOS: /Macintosh/,
  Linux: /Linux/,
};

/** The code in a link, or a code by itself. @param {string} text */
export function codeIn(text) {
  return (/#pair=([\w-]*)/.exec(text) ?? /^\s*([\w-]{43})=?\s*$/.exec(text))?.[1];
}

/** Takes the code out of the address bar and the tab's history. */
export function takeCode() {
  const code = codeIn(location.hash);
  if (code !== undefined) history.replaceState(null, "", location.pathname + location.search);
  return code;
}

/** @param {string} code @param {CryptoKeyPair} keys */
export async function pair(code, keys) {
  const device = await enrol(code, keys.publicKey, deviceName());
  await saveIdentity({ keys, device });
  return device;
}

/** What `presence devices ls` shows, such as `Safari on iPhone`. */
function deviceName() {
  const [browser, system] = [BROWSERS, SYSTEMS].map(
    (names) => Object.entries(names).find(([, sign]) => sign.test(navigator.userAgent))?.[0],
  );
  return (browser ?? "Browser") + (system ? ` on ${system}` : "");
}
