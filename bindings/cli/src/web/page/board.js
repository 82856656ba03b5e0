// The page's copy of the board, and how much of it may still be believed.

import { Stopwatch } from "./clock.js";

/** @import { Entry, Frame, Missing } from "./protocol" */
/** @typedef {(typeof GROUPS)[number]} Group */
/** @typedef {{ entry: Entry, depth: number }} Place */

/** Most urgent first. */
export const GROUPS = /** @type {const} */ ([
  "needs_you",
  "failed",
  "blocked",
  "finished",
  "working",
  "idle",
  "unknown",
  "offline",
]);

/** @param {Entry} entry @returns {Group} */
export function groupOf({ attention, offline_since, display_status }) {
  const shown = attention ?? (offline_since ? "offline" : display_status);
  return GROUPS.find((group) => group === shown) ?? "unknown";
}

export class Board {
  /** @type {Map<string, Entry>} */
  entries = new Map();
  /** @type {Missing[]} */
  missing = [];
  /** @type {"connecting" | "live" | "cut"} */
  link = "connecting";
  /** The server's time in the last frame. @type {number | null} */
  heardAt = null;
  /** @type {NonNullable<Frame["order"]>} */
  #order = [];
  #sinceFrame = new Stopwatch();

  /** The server's time. */
  get now() {
    return (this.heardAt ?? 0) + this.#sinceFrame.elapsed;
  }

  /** @param {Frame} frame */
  apply(frame) {
    if (frame.event === "board") this.entries.clear();
    for (const session of frame.removed ?? []) this.entries.delete(session);
    for (const entry of frame.entries) this.entries.set(entry.record.session, entry);
    this.#order = frame.order ?? this.#order;
    this.missing = frame.missing ?? [];
    this.link = "live";
    this.heardAt = Date.parse(frame.now);
    this.#sinceFrame = new Stopwatch();
  }

  /** Keeps the needs and failures, and forgets every other claim until the next whole board. */
  cut() {
    if (this.link === "cut") return;
    this.link = "cut";
    this.missing = [];
    for (const [session, { offline_since, ...entry }] of this.entries) {
      const lasts = entry.attention === "needs_you" || entry.attention === "failed";
      const attention = lasts ? entry.attention : null;
      this.entries.set(session, { ...entry, attention, display_status: "unknown" });
    }
  }

  /** Whether a row is only the last that was heard of its session. @param {Entry} entry */
  isLastKnown({ machine, outcome, display_status }) {
    return this.link !== "live" || (machine !== null && !outcome && display_status === "unknown");
  }

  /** Each parent with its descendants, in the server's order. */
  families() {
    /** @type {Place[][]} */
    const families = [];
    for (const { session, depth } of this.#order) {
      const entry = this.entries.get(session);
      if (!entry) continue;
      if (depth === 0) families.push([]);
      families.at(-1)?.push({ entry, depth });
    }
    return families;
  }

  /** The groups that have rows, most urgent first. */
  counts() {
    const counts = new Map(GROUPS.map((group) => [group, 0]));
    for (const group of [...this.entries.values()].map(groupOf)) {
      counts.set(group, (counts.get(group) ?? 0) + 1);
    }
    return new Map([...counts].filter(([, number]) => number > 0));
  }
}
