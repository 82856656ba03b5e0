// Sessions and spans of time, in the same words as the terminal's.

/** @import { Entry } from "./protocol" */

/** Replaces controls and direction marks, with which a text could reorder its neighbours. @param {string} text */
export function safe(text) {
  return text.replace(/[\t\n\r]/g, " ").replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd");
}

/** Those of some texts that say anything. @param {(string | null | undefined | false)[]} parts */
export function joined(...parts) {
  return safe(parts.filter(Boolean).join(" · "));
}

/** Such as `45s`, `4m`, `2h05m` or `3d`. @param {number} millis */
export function span(millis) {
  const seconds = Math.max(0, Math.floor(millis / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds < 60) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m`;
  if (hours < 24) return `${hours}h${String(minutes % 60).padStart(2, "0")}m`;
  return `${Math.floor(hours / 24)}d`;
}

/** Such as `1 session` or `2 sessions`. @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {Entry} entry */
export function agent({ record }) {
  return record.agent.name ?? record.agent.slug;
}

/** @param {Entry} entry */
export function needsOf({ record }) {
  return record.needs_you ?? record.required_actions ?? [];
}

/** What to call a session. It is never empty. @param {Entry} entry */
export function name(entry) {
  const given = [entry.name, agent(entry), entry.record.task];
  const harness = entry.harness === "other" ? "agent" : entry.harness;
  const visible = given.find((text) => /[^\s\p{Cf}]/u.test(text ?? ""));
  return safe(visible ?? `${harness} in ${entry.record.repository.name}`);
}

/** Such as `Fix the login in shop (main) on build`. @param {Entry} entry */
export function placed(entry) {
  const { repository, checkout } = entry.record;
  const [called, place] = [name(entry), ` in ${repository.name}`];
  const branch = checkout.branch ? ` (${checkout.branch})` : "";
  const machine = entry.machine ? ` on ${entry.machine}` : "";
  return safe(called + (called.endsWith(place) ? "" : place) + branch + machine);
}

/** The ID that commands take. @param {Entry} entry */
export function shortId(entry) {
  return entry.record.session.slice(-6);
}

/** The word for a session's state on the board. @param {Entry} entry */
export function status(entry) {
  if (entry.attention === "failed") return "failed";
  if (entry.offline_since) return "offline";
  return entry.attention === "finished" ? "finished" : entry.display_status;
}

/** Its message, after the cause if it was lost. @param {Entry} entry */
export function remark(entry) {
  const cause =
    entry.process === "dead" ? "lost: its process died" : "lost: it broke off or went silent";
  return joined(entry.outcome === "lost" && cause, entry.record.message);
}
