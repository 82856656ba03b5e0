// The private addon, as src/ defines it. Results are JSON text unless they are a name or a handle.

export type Text = string | Uint8Array;
type Maybe<T> = T | undefined;

export const MAX_BODY_BYTES: number;

export function validateReport(body: Text, dialect: Maybe<string>): string;
export function validateEnd(body: Text): string;
export function diagnose(text: Text, kind: string, dialect: Maybe<string>): string;
export function discover(cwd: string, harness: Maybe<string>, agent: Maybe<string>): string;
export function unmatchedAgent(cwd: string, agent: string): string | null;

export class NativeTable {
  constructor(shared: boolean, options: object);
  report(body: Text, key: Maybe<string>, pid: Maybe<number>, join?: boolean): string;
  hook(harness: string, payload: Text, event: Maybe<string>, pid: Maybe<number>): string;
  end(body: Text, join?: boolean): string;
  relayReport(body: Text): string;
  relayEnd(body: Text): string;
  prune(staleForMs: number, apply: boolean): string;
  endSession(
    session: Maybe<string>,
    key: Maybe<string>,
    ifRevision: Maybe<number>,
    outcome: Maybe<string>,
    message: Maybe<string>,
  ): string;
  get(ref: string): string;
  snapshot(redact: boolean): string;
  entries(redact: boolean): string;
  board(redact: boolean): string;
  history(since: Maybe<number | string>, redact: boolean): string;
  markSeen(ref: string): void;
  rename(ref: string, name: Maybe<string>): void;
  health(): string;
  sweep(): string;
  cursor(): string;
  status(): string;
  drift(ref: string): string;
  watch(cursor: Maybe<string>, redact: boolean): Poller;
  alerts(on: string[], settleMs: number, redact: boolean): Poller;
  wait(until: string[], options: object): Poller;
  session(identity: object, update: string): Session;
  close(): void;
}

export class Poller {
  poll(patient: boolean): string;
  arm(wake: () => void): void;
  close(): void;
}

export class Session {
  reference(): string;
  key(): string;
  update(update: string): string;
  beat(): string;
  letGo(): string;
  end(outcome: Maybe<string>, message: Maybe<string>): string;
}

export function constants(): string;
export function sessionEvents(dialect: string | undefined): string[];
export function capabilities(): string;
export function nullAgent(): string;
export function oneLine(text: string): string;
export function formatRef(kind: string, uuid: string): string;
export function parseRef(text: string, expected: Maybe<string>): string;
export function uuidMillis(uuid: string): number;

export class Uuids {
  next(now: number, random: Uint8Array): string;
}
