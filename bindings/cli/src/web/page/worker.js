// Phones show notifications only through a service worker. It caches nothing, so no page is stale.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showBoard());
});

async function showBoard() {
  const { scope } = worker.registration;
  const tabs = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const tab = tabs.find(({ url }) => url.startsWith(scope));
  await (tab ? tab.focus() : worker.clients.openWindow(scope));
}
