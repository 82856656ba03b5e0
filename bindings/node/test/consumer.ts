// Compiled as ESM and as CommonJS against the installed tarball, without @types/node.
import {
  type Change,
  diagnose,
  discover,
  type Need,
  Presence,
  PresenceError,
  type SessionRecord,
  validateReport,
} from "arcane-presence";
import * as older from "arcane-presence/compat/v1.18";
import * as newer from "arcane-presence/compat/v1.23";

export async function use(signal: AbortSignal): Promise<unknown[]> {
  using table = Presence.open({ staleAfterMs: 1000 });
  using me = table.session({ task: "Migrate", needs: ["Look", { action: "Approve" }] });
  const record: SessionRecord = me.update({ status: "waiting", task: null });
  const needs: Need[] = table.report({ ...discover(), status: "idle" }).record.needs_you;
  const renamed = new Presence({ dialect: "v1.23" });
  const actions: Need[] = (await renamed.wait(["idle", "done"], { signal })).required_actions;
  const seen: unknown[] = [record, needs, actions, diagnose("{}")[0]?.line];

  for await (const change of table.watch({ signal })) {
    if (change.event === "server.hello") seen.push(change.data.sessions);
    else if (change.event === "session.ended") seen.push(change.cause.length);
    else seen.push(change.data.status);
  }
  table.on("change", (change: Change) => seen.push(change.new_needs));
  table.on("session.stale", ({ data }) => seen.push(data.stale));
  renamed.once("session.action_required", ({ data }) => seen.push(data.required_actions));
  table.on("error", (error) => seen.push(error instanceof PresenceError && error.field?.length));

  for await (const alert of renamed.alerts(["needs_you", "failed"], { settleMs: 0, signal })) {
    if (alert.kind === "needs_you") seen.push(alert.action.length);
    else seen.push(alert.entry.outcome, alert.entry.record.required_actions);
  }
  using child = table.session({ name: "child", parent: me.ref });
  table.rename(child.ref, null);
  table.markSeen(child.ref);
  table.endSession({ key: child.key, outcome: "cancelled", message: "too slow" });
  seen.push(table.board()[0]?.terminal?.pane, table.history({ since: 0 })[0]?.time_ms.waiting);
  seen.push(await table.wait("succeeded"), me.end({ outcome: "failed" }));

  // @ts-expect-error: no such outcome
  me.end({ outcome: "crashed" });
  // @ts-expect-error: no such kind
  table.alerts("idle");
  // @ts-expect-error: only a need has an action
  seen.push(table.alerts().poll()?.action.length);
  // @ts-expect-error: done is set by ending
  me.update({ status: "done" });
  // @ts-expect-error: the other dialect's key
  renamed.report({ ...discover(), status: "idle", needs_you: [] });
  // @ts-expect-error: the other dialect's event
  table.on("session.action_required", () => {});
  // @ts-expect-error: one target only
  table.endSession({ session: me.ref, key: "me" });
  // @ts-expect-error: a private table has no store
  seen.push(new Presence({ store: "/tmp" }));
  // @ts-expect-error: it may be null
  seen.push(table.get(me.ref).status);
  // @ts-expect-error: the other dialect's key
  seen.push(validateReport("{}", { dialect: "v1.23" }).needs_you);
  return seen;
}

export function dropIn(input: unknown): newer.RequiredAction[] | older.NeedsYou[] | string {
  const table: newer.SessionTable = newer.createSessionTable({ mint: newer.mintSessionRef });
  const shared: older.SessionTable = older.openSessionTable({ create: false });
  if (shared.count()) newer.openSessionTable().close();
  const checked = newer.validateReport(input);
  if (checked.ok) return table.report(checked.value).record.required_actions;
  const fallback = older.validateReport(input);
  return fallback.ok ? (fallback.value.needs_you ?? []) : fallback.message;
}
