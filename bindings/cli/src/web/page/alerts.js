// Decides which needs and failures are news. Each is, once.

import { needsOf, placed, remark, safe } from "./words.js";

/** @import { Board } from "./board.js" */
/** @import { Entry } from "./protocol" */
/** @typedef {{ tag: string, title: string, text: string }} Alert */
/** @typedef {{ noticedAt: number, stage: "settling" | "due" | "raised" | "old" }} Memory */

/** A request that is approved automatically closes within this time. */
const SETTLE_MS = 2_000;

export class Alerts {
  #board;
  #listener;
  /** What is open, by session and then by tag. @type {Map<string, Map<string, Memory>>} */
  #open = new Map();
  /** Sessions of other machines, whose rows may leave for a while. @type {Set<string>} */
  #remote = new Set();
  /** @type {number | null} */
  #loadedAt = null;

  /**
   * @param {Board} board
   * @param {{ raise(alert: Alert): void, close(tag: string): void }} listener
   */
  constructor(board, listener) {
    this.#board = board;
    this.#listener = listener;
  }

  /** Call it after each frame. */
  review() {
    const { entries, link, now } = this.#board;
    if (link !== "live") return;
    for (const entry of entries.values()) this.#compare(entry);
    for (const [session, memories] of this.#open) {
      if (entries.has(session)) continue;
      for (const [tag, memory] of memories) this.#close(tag, memory);
      if (!this.#remote.has(session)) this.#open.delete(session);
    }
    this.#loadedAt ??= now;
  }

  /** @param {Entry} entry */
  #compare(entry) {
    const { session } = entry.record;
    const before = this.#open.get(session);
    const since = Date.parse(entry.needs_since ?? entry.status_since);
    // Another machine's rows may come later than the first frame.
    const isOld = this.#loadedAt === null || (!before && since < this.#loadedAt);
    /** @type {Map<string, Memory>} */
    const after = new Map();
    for (const alert of alertsOf(entry)) {
      let memory = after.get(alert.tag) ?? before?.get(alert.tag);
      // If even the oldest need is younger than this memory, the same words were asked again.
      if (!memory || since > memory.noticedAt + SETTLE_MS) memory = this.#notice(isOld, since);
      after.set(alert.tag, memory);
      if (memory.stage === "due" && !this.#board.isLastKnown(entry)) {
        memory.stage = "raised";
        this.#listener.raise(alert);
      }
    }
    for (const [tag, memory] of before ?? []) if (!after.has(tag)) this.#close(tag, memory);
    if (after.size === 0) {
      this.#open.delete(session);
      this.#remote.delete(session);
    } else {
      this.#open.set(session, after);
      if (entry.machine !== null) this.#remote.add(session);
    }
  }

  /** @param {boolean} isOld @param {number} since */
  #notice(isOld, since) {
    /** @type {Memory} */
    const memory = { noticedAt: Math.max(since, this.#board.now), stage: "old" };
    if (isOld) return memory;
    memory.stage = "settling";
    setTimeout(() => {
      memory.stage = "due";
      this.review();
    }, SETTLE_MS);
    return memory;
  }

  /** @param {string} tag @param {Memory} memory */
  #close(tag, memory) {
    if (memory.stage !== "raised") return;
    memory.stage = "old";
    this.#listener.close(tag);
  }
}

/** @param {Entry} entry @returns {Alert[]} */
function alertsOf(entry) {
  const { session, task } = entry.record;
  const needs = needsOf(entry);
  /** @param {string} verb @param {string} text @param {string} which */
  const alert = (verb, text, which = "") => ({
    tag: `${session} ${verb} ${which}`,
    title: `${placed(entry)} ${verb}`,
    text: safe(text),
  });
  if (entry.attention === "failed") {
    if (entry.outcome === "lost") return [alert("was lost", remark(entry).replace("lost: ", ""))];
    return [alert("failed", remark(entry) || task || "It gave no reason")];
  }
  if (entry.attention !== "needs_you") return [];
  if (needs.length === 0) return [alert("needs you", remark(entry) || task || "It is waiting")];
  const texts = needs.map(({ action, reason }) => (reason ? `${action} — ${reason}` : action));
  return texts.map((text) => alert("needs you", text, text));
}
