import type { Agent, Capabilities, End, ErrorCode, Health } from "../documents.js";

export type {
  Agent as AgentBlock,
  Alias as AgentAlias,
  Capabilities,
  Checkout as CheckoutInfo,
  End as EndBody,
  ErrorDocument,
  Harness,
  Health as HealthDocument,
  ReportStatus,
  Repository as RepositoryInfo,
  Status,
} from "../documents.js";
export type { SessionTableOptions } from "./table-types.js";

export type Action = (typeof ACTIONS)[number];
export type AliasContext = (typeof ALIAS_CONTEXTS)[number];
export type RefType = (typeof REF_TYPES)[number];
export type PresenceGenerator = Health["generator"];
export type ParsedRef = { ok: true; type: RefType; uuid: string } | { ok: false; reason: string };
export type Validation<T> =
  | { ok: true; value: T }
  | { ok: false; code: ErrorCode; field?: string; message: string };

/** The contents of `server.json`. */
export interface ServerInfo {
  url: string;
  pid: number;
  port: number;
  started_at: string;
  generator: PresenceGenerator;
}

export interface UuidV7Options {
  /** Gives epoch milliseconds; `Date.now` by default. */
  now?: () => number;
  /** Gives that many random bytes. */
  random?: (count: number) => Uint8Array;
}

export const PRESENCE_CONTRACT: "v0";
export const PRESENCE_SCHEMA_ID: "https://arcaneai.net/schemas/presence/v0";
export const PRESENCE_SCHEMA_ASSET_PATH: "schemas/presence.schema.json";
export const PRESENCE_ENV: {
  readonly port: "ARCANE_PRESENCE_PORT";
  readonly token: "ARCANE_PRESENCE_TOKEN";
};
export const DEFAULT_PORT: 27226;
export const LOOPBACK_HOST: "127.0.0.1";
export const MAX_BODY_BYTES: 65536;
export const MAX_LINE_CHARS: 256;
export const MAX_ALIASES: 32;
export const MAX_SESSIONS: 256;
export const MAX_SUBSCRIBERS: 32;
export const MAX_SUBSCRIBER_BUFFER_BYTES: 1048576;
export const MAX_CONNECTIONS: 128;
export const CONNECTIONS_CHECK_MS: 1000;
export const HEADERS_TIMEOUT_MS: 5000;
export const REQUEST_TIMEOUT_MS: 10000;
export const STALE_AFTER_MS: 90000;
export const EXPIRE_AFTER_MS: 86400000;
export const KEEPALIVE_MS: 15000;
export const SWEEP_MS: 5000;
export const HARNESSES: readonly ["claude-code", "copilot", "codex", "openclaw", "cron", "other"];
export const STATUSES: readonly ["working", "waiting", "blocked", "idle", "done"];
export const REPORT_STATUSES: readonly ["working", "waiting", "blocked", "idle"];
export const ACTIONS: readonly ["open", "resume", "instruct"];
export const ALIAS_CONTEXTS: readonly ["openclaw", "slug"];
export const HELLO_EVENT: "server.hello";
export const REF_TYPES: readonly ["agent", "template", "session"];

export function validateEnd(input: unknown): Validation<End>;
/** Each control character becomes a space, and the text is cut at 256 code points. */
export function oneLine(text: string): string;
export function nullAgentBlock(): Agent;
export function presenceCapabilities(): Capabilities;

/** Its UUIDs strictly increase, whatever the clock does. */
export function createUuidV7Generator(options?: UuidV7Options): () => string;
export function uuidv7(): string;
/** NaN for what is not a UUIDv7. */
export function uuidV7Millis(uuid: string): number;
export function mintRef(type: RefType, generate?: () => string): string;
export function mintAgentRef(): string;
export function mintTemplateRef(): string;
export function mintSessionRef(): string;
export function parseRef(text: unknown, expectedType?: RefType): ParsedRef;
