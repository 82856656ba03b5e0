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

/** @type {Map<string, string>} A session's key may hold a phone number, so its id is sent. */
const ids = new Map();
/** @type {Map<string, string>} For each subagent's key, that of the session it works for. */
const roots = new Map();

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
    remember(ids, sessionKey, sessionId);
    const root = roots.get(sessionKey);
    const [, agent, kind] = (root ?? sessionKey).split(":");
    send(event, {
      session_id: root ? ids.get(root) : (sessionId ?? ids.get(sessionKey)),
      agent_id: root && sessionKey.split(":").at(-1),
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
        remember(roots, childSessionKey, roots.get(requesterSessionKey) ?? requesterSessionKey);
        pass(name, { sessionKey: childSessionKey });
      }),
    );
  }
  api.on("gateway_stop", flush);
}

export default { id: "presence", name: "presence", register: guarded(register) };
