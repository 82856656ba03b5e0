// The board, in a section for each group.

import { GROUPS, groupOf } from "./board.js";
import { BoardRow } from "./board-row.js";
import { arrange, copyOf, find, keepingFocus, write } from "./dom.js";
import { matches } from "./row.js";

/** @import { Board, Group, Place } from "./board.js" */
/** @import { Entry } from "./protocol" */

export class BoardView {
  element = find("#board");
  #board;
  #markSeen;
  /** @type {Map<string, BoardRow>} */
  #rows = new Map();
  #sections = GROUPS.map(makeSection);

  /** @param {Board} board @param {((entry: Entry) => void) | null} markSeen */
  constructor(board, markSeen) {
    this.#board = board;
    this.#markSeen = markSeen;
    this.element.replaceChildren(...this.#sections.map(({ section }) => section));
  }

  /** Shows the rows that hold every word, and gives their number. @param {string[]} words */
  render(words) {
    let shown = 0;
    keepingFocus(this.element, () => {
      for (const session of this.#rows.keys()) {
        if (!this.#board.entries.has(session)) this.#rows.delete(session);
      }
      const lists = GROUPS.map(() => /** @type {HTMLElement[]} */ ([]));
      for (const family of this.#families(words)) {
        const ranks = new Set(family.map(({ entry }) => GROUPS.indexOf(groupOf(entry))));
        const list = lists[Math.min(...ranks)];
        for (const { entry, depth } of family) {
          const row = this.#row(entry);
          row.nest(depth);
          list?.push(row.element);
          shown += 1;
        }
      }
      for (const [rank, { section, list }] of this.#sections.entries()) {
        arrange(list, lists[rank] ?? []);
        section.hidden = list.children.length === 0;
        find(".doubt", section).hidden = this.#board.link === "live" || rank > 1;
      }
    });
    return shown;
  }

  tick() {
    for (const row of this.#rows.values()) row.tick();
  }

  /** A match stands alone, since its parent may be left out. @param {string[]} words @returns {Place[][]} */
  #families(words) {
    const families = this.#board.families();
    if (words.length === 0) return families;
    const found = families.flat().filter(({ entry }) => matches(this.#row(entry).text, words));
    return found.map(({ entry }) => [{ entry, depth: 0 }]);
  }

  /** @param {Entry} entry */
  #row(entry) {
    const row = this.#rows.get(entry.record.session) ?? new BoardRow(this.#board, this.#markSeen);
    this.#rows.set(entry.record.session, row);
    row.show(entry);
    return row;
  }
}

/** @param {Group} group */
function makeSection(group) {
  const section = copyOf("#section");
  section.dataset.group = group;
  find("h2", section).id = `heading-${group}`;
  section.setAttribute("aria-labelledby", `heading-${group}`);
  write(find(".label", section), group.charAt(0).toUpperCase() + group.slice(1).replace("_", " "));
  return { section, list: find("ul", section) };
}
