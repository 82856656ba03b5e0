import { flush, guarded, send } from "./forward.mjs";
import { SETUP } from "./setup.mjs";

/**
 * @typedef {{ stopReason?: string, errorMessage?: string }} Message
 * @typedef {{ reason?: string, aborted?: boolean, messages?: Message[] }} PiEvent
 * @typedef {{ cwd: string, sessionManager: { getSessionId(): string } }} Context
 * @typedef {{ on(name: string, handler: (event: PiEvent, context: Context) => unknown): void }} Pi
 */

export default guarded((/** @type {Pi} */ pi) => {
  /** How the last run ended. Pi may retry it, so that counts only once the agent has settled. */
  let ending = {};
  pi.on(
    "agent_end",
    guarded(({ messages }) => {
      const last = messages?.at(-1);
      const code = /^\d{3}\b/.exec(last?.errorMessage ?? "")?.[0];
      ending = { stop_reason: last?.stopReason, http_status: code && Number(code) };
    }),
  );
  for (const name of SETUP.events) {
    pi.on(
      name,
      guarded(({ reason, aborted }, { cwd, sessionManager }) => {
        const session_id = sessionManager.getSessionId();
        send(name, { session_id, cwd, reason, aborted, ...ending });
        if (name === "agent_settled") ending = {};
        return name === "session_shutdown" ? flush() : undefined;
      }),
    );
  }
});
