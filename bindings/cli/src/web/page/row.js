// What the rows of both views have in common.

import { copyOf, find, write } from "./dom.js";
import { agent, joined, name, needsOf, remark, safe, shortId } from "./words.js";

/** @import { Entry } from "./protocol" */

/** A row with its own cells after the common ones. @param {string} template */
export function makeRow(template) {
  const row = copyOf("#row");
  row.append(...copyOf(template).children);
  return row;
}

/**
 * Fills the common cells.
 * @param {HTMLElement} row
 * @param {Entry} entry
 * @param {string} state The word for its state
 * @param {string} mark The name of its icon and colour
 */
export function describe(row, entry, state, mark) {
  const { record } = entry;
  const called = name(entry);
  const unlessName = (/** @type {string | null} */ text) => joined(text) !== called && text;
  const cells = {
    ".word": state,
    ".name": called,
    ".task": joined(unlessName(record.task)),
    ".remark": remark(entry),
    ".repository": record.repository.name,
    ".branch": record.checkout.branch,
    ".machine bdi": entry.machine,
    ".agent": joined(unlessName(agent(entry))),
    ".harness": entry.harness === "other" ? "" : entry.harness,
    ".id": shortId(entry),
  };
  for (const [cell, text] of Object.entries(cells)) write(find(cell, row), safe(text ?? ""));
  find(".machine", row).hidden = entry.machine === null;
  row.dataset.mark = mark;
  row.querySelector(".state use")?.setAttribute("href", `#icon-${mark}`);
  const needs = needsOf(entry).flatMap(({ action, reason }) => [action, reason]);
  const asks = entry.attention === "needs_you" && "needs you";
  return joined(...Object.values(cells), asks, ...needs).toLowerCase();
}

/** Whether a row's text, as `describe` gave it, holds every word. @param {string} text @param {string[]} words */
export function matches(text, words) {
  return words.every((word) => text.includes(word));
}
