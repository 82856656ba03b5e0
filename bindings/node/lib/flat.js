"use strict";
// The fast form in which a report's result crosses from the addon.

/** @import { Reported } from "./documents.js" */

/**
 * Rebuilds a report's result from its values, in the order in which `src/flat.rs` writes them.
 * @param {unknown[]} values
 * @returns {Reported}
 */
function unflatten(values) {
  let at = 0;
  const next = () => values[at++];
  /** @param {() => object} item */
  const list = (item) => {
    const items = [];
    for (let left = Number(next()); left > 0; left--) items.push(item());
    return items;
  };
  const record = {
    session: next(),
    agent: {
      ref: next(),
      slug: next(),
      name: next(),
      origin: next(),
      definition_revision: next(),
      aliases: list(() => ({ value: next(), context: next() })),
    },
    harness: next(),
    repository: {
      root: next(),
      name: next(),
      remote: next() ? { provider: next(), url: next() } : null,
    },
    checkout: { path: next(), branch: next(), linked_worktree: next() },
    spell: next(),
    task: next(),
    message: next(),
    status: next(),
    [String(next())]: list(() => ({ action: next(), reason: next() })),
    started_at: next(),
    reported_at: next(),
    ended_at: next(),
    stale: next(),
  };
  return /** @type {Reported} */ (
    /** @type {unknown} */ ({ record, created: next(), event: next() })
  );
}

module.exports = { unflatten };
