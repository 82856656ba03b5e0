// What the page reads of the device routes. The schemas describe the whole.

export interface Need {
  action: string;
  reason: string | null;
}

export interface Entry {
  record: {
    session: string;
    agent: { name: string | null; slug: string | null };
    repository: { name: string };
    checkout: { branch: string | null };
    task: string | null;
    message: string | null;
    /** It has one of these two, by the server's dialect. */
    needs_you?: Need[];
    required_actions?: Need[];
  };
  name: string | null;
  harness: string;
  parent: string | null;
  machine: string | null;
  process: "alive" | "dead" | "unknown";
  display_status: "working" | "waiting" | "blocked" | "idle" | "unknown";
  attention: "needs_you" | "failed" | "blocked" | "finished" | null;
  outcome: "ok" | "failed" | "cancelled" | "lost" | null;
  status_since: string;
  needs_since: string | null;
  offline_since?: string;
  time_ms: { working: number; waiting: number };
}

export interface Missing {
  source: string;
  cause: string;
}

export interface Frame {
  event: "board" | "difference";
  now: string;
  entries: Entry[];
  removed?: string[];
  order?: { session: string; depth: number }[];
  missing?: Missing[];
}

export interface Device {
  id: string;
  scopes: string[];
}

export interface ErrorBody {
  error?: { code: string; message: string };
}
