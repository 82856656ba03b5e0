import type * as documents from "../documents.js";
import type { Validation } from "./common.js";
import type * as table from "./table-types.js";

export * from "./common.js";

export type RequiredAction = documents.Need;
export type SessionRecord = documents.SessionRecord<"v1.23">;
export type ReportBody = documents.Report<"v1.23">;
export type ReportResult = documents.Reported<"v1.23">;
export type SessionEvent = documents.SessionEvent<"v1.23">;
export type SessionEventName = documents.SessionEventName<"v1.23">;
export type SnapshotDocument = documents.Snapshot<"v1.23">;
export type HelloDocument = documents.Hello<"v1.23">;
export type SessionListener = table.SessionListener<"v1.23">;
export type SessionTable = table.SessionTable<"v1.23">;
export type SharedSessionTable = table.SharedSessionTable<"v1.23">;

export const LEGACY_REQUIRED_ACTIONS_KEY: "needs_you";
export const MAX_REQUIRED_ACTIONS: 20;
export const SESSION_EVENTS: readonly SessionEventName[];

export function createSessionTable(options: table.SessionTableOptions): SessionTable;
/** The same methods on the table that all of this user's processes share. */
export function openSessionTable(options?: table.OpenTableOptions): SharedSessionTable;
export function validateReport(input: unknown): Validation<ReportBody>;
