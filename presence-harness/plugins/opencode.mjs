import { flush, guarded, remember, send } from "./forward.mjs";

/**
 * @typedef {object} Data An event's members, in either version.
 * @property {string} [sessionID]
 * @property {string} [parentID]
 * @property {{ parentID?: string }} [info]
 * @property {{ id: string, sessionID: string }} [form]
 * @property {string} [id]
 * @property {string} [requestID]
 * @property {string} [permission]
 * @property {string} [action]
 * @property {{ type: string }} [status]
 * @property {{ name?: string, status?: number, data?: { statusCode?: number } }} [error]
 *
 * @typedef {{ directory: string }} Place
 * @typedef {{ type: string, data: Data, location?: Place }} Event
 * @typedef {{ subscribe(options: { signal: AbortSignal }): AsyncIterable<Event> }} Events
 */

/** @type {Map<string, string>} For each subagent's session, the one that a person started. */
const roots = new Map();
/** @type {Map<string, true>} The sessions that have a prompt and have not begun on it. */
const prompted = new Map();

/**
 * @param {string} type
 * @param {Data} data
 * @param {string} cwd
 */
function pass(type, data, cwd) {
  const { sessionID, id } = data.form ?? data;
  if (!sessionID) return;
  // A message has a parent too.
  const parent = type.startsWith("session.") && (data.info ?? data).parentID;
  if (parent) remember(roots, sessionID, roots.get(parent) ?? parent);
  const root = roots.get(sessionID);
  send(type, {
    session_id: root ?? sessionID,
    agent_id: root && sessionID,
    cwd,
    request: data.requestID ?? id,
    tool_name: type === "permission.asked" ? (data.permission ?? data.action) : undefined,
    status: data.status?.type,
    prompted: data.status?.type === "busy" && prompted.delete(sessionID),
    error: data.error?.name,
    http_status: data.error?.status ?? data.error?.data?.statusCode,
  });
}

/** Version 1. */
async function server(/** @type {Place} */ place) {
  const event = guarded((/** @type {{ event: { type: string, properties: Data } }} */ given) =>
    pass(given.event.type, given.event.properties, place.directory),
  );
  const message = guarded((/** @type {{ sessionID: string }} */ given) =>
    remember(prompted, given.sessionID, true),
  );
  return {
    event: async (/** @type {Parameters<typeof event>[0]} */ given) => event(given),
    "chat.message": async (/** @type {Parameters<typeof message>[0]} */ given) => message(given),
    dispose: flush,
  };
}

/** Version 2, whose server sets a plugin up once for each folder. */
function setup(/** @type {{ location: Place, event: Events }} */ context) {
  /** @type {Map<string, string>} Only some of a session's events name its folder. */
  const folders = new Map();
  const hear = guarded((/** @type {Event} */ { type, data, location }) => {
    const { sessionID = "" } = data.form ?? data;
    remember(folders, sessionID, location?.directory);
    const here = context.location.directory;
    if (folders.get(sessionID) === here) pass(type, data, here);
  });
  const stop = new AbortController();
  const listen = async () => {
    for await (const event of context.event.subscribe({ signal: stop.signal })) hear(event);
  };
  listen().catch(() => {});
  return () => {
    stop.abort();
    return flush();
  };
}

export default { id: "presence", server, setup };
