// The system's notifications, and the button that turns them on.

import { find, write } from "./dom.js";
import { HOME } from "./keystore.js";
import { showNotice } from "./notices.js";

/** @import { Alert } from "./alerts.js" */

const CHOICE = `presence notify ${HOME}`;
const button = find("#notify");
const rules = { createScriptURL: (/** @type {string} */ _) => "worker.js" };
const policy = window.trustedTypes?.createPolicy("presence-worker", rules) ?? rules;

/** Null while notifications are off. @type {ServiceWorkerRegistration | null} */
let registration = null;

/** Turns them on again if that was the user's last choice. */
export async function restoreNotifications() {
  if (isOffered() && Notification.permission === "granted" && localStorage.getItem(CHOICE)) {
    await turnOn();
  }
}

/** @param {Alert} alert */
export function notify({ tag, title, text }) {
  // The tag also keeps two tabs from showing the same alert.
  registration?.showNotification(title, { tag, body: text, icon: "icon-192.png" }).catch(fail);
}

/** Takes back one notification, or without a tag all. @param {string} [tag] */
export async function withdraw(tag) {
  for (const shown of (await registration?.getNotifications({ tag })) ?? []) shown.close();
}

function isOffered() {
  return "Notification" in window && "serviceWorker" in navigator;
}

async function turnOn() {
  try {
    await navigator.serviceWorker.register(policy.createScriptURL(""));
    use(await navigator.serviceWorker.ready);
  } catch {
    fail();
  }
}

function fail() {
  use(null);
  showNotice("This browser would not show notifications. Look at its settings for this site.");
}

/** @param {ServiceWorkerRegistration | null} chosen */
function use(chosen) {
  registration = chosen;
  if (chosen) localStorage.setItem(CHOICE, "on");
  else localStorage.removeItem(CHOICE);
  button.setAttribute("aria-pressed", String(chosen !== null));
  write(find(".setting", button), chosen ? "on" : "off");
}

button.addEventListener("click", async () => {
  if (registration) {
    use(null);
  } else if (!isOffered()) {
    showNotice("This browser has no notifications. On an iPhone, add the page to the home screen.");
  } else if ((await Notification.requestPermission()) === "granted") {
    await turnOn();
  } else {
    showNotice("Notifications are blocked. Allow them in this browser's settings for this site.");
  }
});
