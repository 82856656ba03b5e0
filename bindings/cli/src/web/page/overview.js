// The words above the rows and in the tab's title.

import { find, write } from "./dom.js";
import { count, safe, span } from "./words.js";

/** @import { Board, Group } from "./board.js" */
/** @import { Entry } from "./protocol" */

const LINKS = { connecting: "Connecting", live: "Live", cut: "Cut off" };

/** The state of the link, and what the server cannot reach. @param {Board} board @param {string} cause */
export function showLink(board, cause) {
  const { link, heardAt, now, missing } = board;
  find("#link").dataset.link = link;
  write(find("#link"), LINKS[link]);
  find("#cut").hidden = link !== "cut";
  write(find("#cut .cause"), safe(cause));
  write(find("#cut .heard"), heardAt === null ? "" : `Last heard ${span(now - heardAt)} ago.`);
  const gaps = missing.map(({ source, cause }) => safe(`${source} is ${cause}`));
  const lines = gaps.map((gap) => `${gap}. Its sessions are missing, or as last known.`);
  write(find("#missing"), lines.join("\n"));
}

/** @param {Board} board */
export function showTitle(board) {
  const urgent = [...board.counts()].filter(([group]) => ["needs_you", "failed"].includes(group));
  const news = board.link === "cut" ? LINKS.cut : urgent.map(tally).join(", ");
  const title = news ? `${news} · Presence` : "Presence";
  if (document.title !== title) document.title = title;
}

/** @param {Board} board */
export function summariseBoard(board) {
  const counts = board.counts();
  const needs = counts.get("needs_you") ?? 0;
  counts.delete("needs_you");
  const rest = [...counts].map(tally);
  if (board.link === "connecting") {
    summarise("Connecting…", []);
  } else if (board.link === "cut") {
    summarise("Cut off", needs > 0 ? [`${needs} needed you when last heard`, ...rest] : rest);
  } else if (needs > 0) {
    summarise(`${count(needs, "agent")} ${needs === 1 ? "needs" : "need"} you`, rest);
  } else {
    summarise(board.missing.length > 0 ? "Nobody in reach needs you" : "Nobody needs you", rest);
  }
}

/** @param {Entry[] | null} entries @param {string} trouble */
export function summariseHistory(entries, trouble) {
  const total = (/** @type {"working" | "waiting"} */ status) =>
    span((entries ?? []).reduce((sum, entry) => sum + entry.time_ms[status], 0));
  const totals = [`worked ${total("working")}`, `waited ${total("waiting")}`];
  const facts = entries?.length ? [`${entries.length} ended`, ...totals] : [];
  summarise("History", facts);
  if (trouble) write(find("#summary"), `It cannot be read at present: ${safe(trouble)}.`);
}

/** Such as `2 need you` or `1 failed`. @param {[Group, number]} pair */
function tally([group, number]) {
  if (group !== "needs_you") return `${number} ${group}`;
  return number === 1 ? "1 needs you" : `${number} need you`;
}

/** @param {string} headline @param {string[]} facts */
function summarise(headline, facts) {
  write(find("#headline"), headline);
  // A line breaks between facts, not within one.
  write(find("#summary"), facts.map((fact) => fact.replaceAll(" ", "\u00a0")).join(" · "));
}
