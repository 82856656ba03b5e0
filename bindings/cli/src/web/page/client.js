// Requests to the device routes.

/** @import { Device, Entry, ErrorBody } from "./protocol" */

const PATIENCE_MS = 12_000;
const utf8 = new TextEncoder();

/** An error that the server, or a forwarder before it, has answered with. */
export class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Why a request failed, for a person. @param {unknown} error */
export function causeOf(error) {
  return error instanceof Refusal ? error.message : "the server does not answer";
}

/**
 * @param {string} code
 * @param {CryptoKey} publicKey
 * @param {string} name
 * @returns {Promise<Device>}
 */
export async function enrol(code, publicKey, name) {
  const key = base64url(await crypto.subtle.exportKey("raw", publicKey));
  const body = JSON.stringify({ code, public_key: key, name });
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch("device/v1/pair", { method: "POST", body, signal });
  if (!response.ok) throw await refusal(response);
  return response.json();
}

export class Client {
  #key;
  #device;
  /** How far the server's clock is ahead of ours. */
  #skew = 0;

  /** @param {CryptoKey} privateKey @param {Device} device */
  constructor(privateKey, device) {
    this.#key = privateKey;
    this.#device = device;
  }

  get mayMarkSeen() {
    return this.#device.scopes.includes("seen");
  }

  /** @param {AbortSignal} signal */
  events(signal) {
    return this.#request("events", null, signal);
  }

  /** @returns {Promise<Entry[]>} */
  async history() {
    return (await this.#request("history", null)).json();
  }

  /** @param {string} session */
  async markSeen(session) {
    await this.#request("seen", JSON.stringify({ session }));
  }

  /** @param {string} route @param {string | null} body */
  async #request(route, body, signal = AbortSignal.timeout(PATIENCE_MS)) {
    for (let isCorrected = false; ; isCorrected = true) {
      const response = await this.#send(route, body, signal);
      if (response.ok) return response;
      const error = await refusal(response);
      const skew = Date.parse(response.headers.get("Date") ?? "") - Date.now();
      if (error.code !== "bad_timestamp" || isCorrected || Number.isNaN(skew)) throw error;
      this.#skew = skew;
    }
  }

  /** @param {string} route @param {string | null} body @param {AbortSignal} signal */
  async #send(route, body, signal) {
    // The URL is relative and the signed path is not, so a forwarder may strip a prefix.
    const url = `device/v1/${route}`;
    const method = body === null ? "GET" : "POST";
    const digest = hex(await crypto.subtle.digest("SHA-256", utf8.encode(body ?? "")));
    const time = String(Math.floor((Date.now() + this.#skew) / 1000));
    const nonce = base64url(crypto.getRandomValues(new Uint8Array(16)).buffer);
    const lines = ["PRESENCE-SIG-1", method, `/${url}`, digest, this.#device.id, time, nonce];
    const signature = await crypto.subtle.sign("Ed25519", this.#key, utf8.encode(lines.join("\n")));
    const headers = {
      "X-Presence-Device": this.#device.id,
      "X-Presence-Timestamp": time,
      "X-Presence-Nonce": nonce,
      "X-Presence-Signature": base64url(signature),
    };
    return fetch(url, { method, headers, body, signal, cache: "no-store" });
  }
}

/** @param {Response} response */
async function refusal(response) {
  /** @type {ErrorBody | null} */
  const body = await response.json().catch(() => null);
  const { code, message } = body?.error ?? {};
  return new Refusal(code ?? "", message ?? `${guess(response.status)} (HTTP ${response.status})`);
}

/** Why an answer is none of the device routes'. @param {number} status */
function guess(status) {
  if (status === 401) return "the server may be running without --web";
  return status >= 502 ? "the forwarder cannot reach the server" : "the answer is not understood";
}

/** @param {ArrayBuffer} bytes */
function base64url(bytes) {
  const base64 = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {ArrayBuffer} bytes */
function hex(bytes) {
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
