// This browser's key, which scripts can use but never read.

/** @import { Device } from "./protocol" */
/** @typedef {{ keys: CryptoKeyPair, device?: Device }} Identity */

/** One origin may forward several servers, each under its own path. */
export const HOME = new URL(".", location.href).pathname;

const STORE = "identities";

/** @returns {Promise<Identity | undefined>} */
export function loadIdentity() {
  return transact("readonly", (store) => store.get(HOME));
}

/** @param {Identity} identity */
export async function saveIdentity(identity) {
  await transact("readwrite", (store) => store.put(identity, HOME));
}

/** Null in a browser without Ed25519. */
export function makeKeys() {
  const made = crypto.subtle.generateKey({ name: "Ed25519" }, false, ["sign", "verify"]);
  return made.catch(() => null);
}

/**
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest<T>} ask
 * @returns {Promise<T>}
 */
async function transact(mode, ask) {
  const database = await open();
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(STORE, mode);
    const request = ask(transaction.objectStore(STORE));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
    database.close();
  });
}

/** @returns {Promise<IDBDatabase>} */
function open() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("presence", 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
