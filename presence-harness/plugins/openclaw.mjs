import { flush, guarded, remember, send } from "./forward.mjs";

/**
 * @typedef {object} Data
 * @property {string} [phase]
 * @property {string} [name]
 * @property {string} [toolCallId]
 * @property {boolean} [aborted]
 *
 * @typedef {{ sessionKey?: string, sessionId?: string, agentId?: string }} Whose
 * @typedef {Whose & { stream: string, data: Data }} Event
 * @typedef {Whose & { childSessionKey?: string, requesterSessionKey?: string }} Context
 * @typedef {{ id: string, streams: string[], handle(event: Event): void }} Subscription
 *
 * @typedef {object} Api
 * @property {unknown} config
 * @property {(name: string, handler: (event: unknown, context: Context) => unknown) => void} on
 * @property {{ events: { registerAgentEventSubscription(it: Subscription): void } }} agent
 * @property {{ agent: { resolveAgentWorkspaceDir(config: unknown, id?: string): string } }} runtime
 */

/**
 * @typedef {object} Known
 * @property {Map<string, string>} ids By key. A key may hold a phone number, so the id is sent.
 * @property {Map<string, string>} roots For each subagent's key, that of the session it works for.
 */

// The gateway loads this file several times, and gives each copy some of the events.
const shared = /** @type {Record<symbol, Known>} */ (/** @type {unknown} */ (globalThis));
const KNOWN = Symbol.for("presence.openclaw");
shared[KNOWN] ??= { ids: new Map(), roots: new Map() };
const { ids, roots } = shared[KNOWN];

const keyOf = (/** @type {string} */ key) => key.replace(/:run:.*/, "");

function register(/** @type {Api} */ api) {
  const workspace = guarded((/** @type {string | undefined} */ agent) =>
    api.runtime.agent.resolveAgentWorkspaceDir(api.config, agent),
  );
  /**
   * @param {string} event
   * @param {Whose} whose
   * @param {Data} data
   */
  const pass = (event, { sessionKey = "", sessionId }, { toolCallId, aborted } = {}) => {
    const key = keyOf(sessionKey);
    const [before, root] = [ids.get(key), roots.get(key)];
    if (sessionId && (!before || event.endsWith("start"))) {
      // Each run of a scheduled job is a new session, and nothing tells of the last one's end.
      if (before !== sessionId) send("session_end", { session_id: before });
      remember(ids, key, sessionId);
    }
    const [, agent, kind] = (root ?? key).split(":");
    send(event, {
      session_id: root ? ids.get(root) : (sessionId ?? before),
      agent_id: root && key.split(":").at(-1),
      cwd: workspace(agent),
      kind,
      request: toolCallId,
      aborted,
    });
  };

  api.agent.events.registerAgentEventSubscription({
    id: "presence",
    streams: ["lifecycle", "tool"],
    handle: guarded((event) => {
      const { stream, data } = event;
      pass(`${stream === "tool" ? data.name : stream}.${data.phase}`, event, data);
    }),
  });
  for (const name of ["session_start", "session_end"]) {
    api.on(
      name,
      guarded((_, context) => pass(name, context)),
    );
  }
  for (const name of ["subagent_spawned", "subagent_ended"]) {
    api.on(
      name,
      guarded((_, { childSessionKey = "", requesterSessionKey = "" }) => {
        const parent = keyOf(requesterSessionKey);
        remember(roots, childSessionKey, roots.get(parent) ?? parent);
        pass(name, { sessionKey: childSessionKey });
      }),
    );
  }
  api.on("gateway_stop", flush);
}

export default { id: "presence", name: "presence", register: guarded(register) };
