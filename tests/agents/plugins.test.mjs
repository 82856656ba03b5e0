// The installed plugins, in hosts that misbehave and with a program that does.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const SECRET = "words of the conversation";
const PHONE = "+15550100";
const RECORD = 'IFS= read -r line; printf "%s\\n" "$line" >>"$0.log"';

/** Installs a plugin whose program is this script, or is missing, and loads it. */
async function load(t, harness, script) {
  const home = mkdtempSync(join(tmpdir(), "presence-plugin-"));
  t.after(() => rmSync(home, { recursive: true }));
  const install = ["hooks", "install", harness, "--json"];
  const said = execFileSync(process.env.PRESENCE_BIN, install, { env: { HOME: home } });
  const text = readFileSync(JSON.parse(said).harnesses[0].file, "utf8");
  const program = join(home, "program");
  if (script) writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const file = join(home, "plugin.mjs");
  writeFileSync(file, text.replace(/"program":"[^"]*"/, `"program":"${program}"`));
  const lines = () =>
    existsSync(`${program}.log`) ? readFileSync(`${program}.log`, "utf8").split("\n") : [""];
  /** What the program has been sent, once the last event is this one. */
  const until = async (last) => {
    while (!lines().at(-2)?.includes(last)) await pause(10, null, { signal: t.signal });
    return lines().slice(0, -1).map(JSON.parse);
  };
  return { plugin: (await import(pathToFileURL(file))).default, until };
}

// Each gives a function that asks a question in a session, and one that hands every handler junk.
const HOSTS = {
  async pi(plugin) {
    const handlers = {};
    plugin({ on: (name, handler) => Object.assign(handlers, { [name]: handler }) });
    const ask = (id) => {
      const context = { cwd: "/shop", sessionManager: { getSessionId: () => id } };
      handlers.agent_end({ messages: [{ content: SECRET, errorMessage: `401 ${SECRET}` }] });
      return handlers.ui_prompt_start({ title: SECRET }, context);
    };
    return { ask, junk: (it) => Object.values(handlers).map((handler) => handler(it, it)) };
  },
  async opencode(plugin) {
    const hooks = await plugin.server({ directory: "/shop" });
    const ask = (sessionID) => {
      const error = { data: { message: SECRET } };
      const properties = { sessionID, questions: [SECRET], action: SECRET, error };
      return hooks.event({ event: { type: "question.asked", properties } });
    };
    const junk = (it) => [hooks.event(it), hooks.event({ event: it }), hooks["chat.message"](it)];
    return { ask, junk };
  },
  async opencode2(plugin) {
    const [events, location] = [new PassThrough({ objectMode: true }), { directory: "/shop" }];
    plugin.setup({ location, event: { subscribe: () => events } });
    const ask = (sessionID) => {
      events.write({
        type: "form.created",
        location,
        data: { form: { sessionID, title: SECRET } },
      });
    };
    return { ask, junk: (it) => [events.write(it ?? {})] };
  },
  async openclaw(plugin) {
    const handlers = [];
    const registerAgentEventSubscription = ({ handle }) => handlers.unshift(handle);
    const on = (_, handler) => handlers.push(handler);
    plugin.register({ on, agent: { events: { registerAgentEventSubscription } } });
    const ask = (sessionId) => {
      const data = { name: "ask_user", phase: "start", args: SECRET };
      handlers[0]({
        sessionId,
        sessionKey: `agent:main:sms:direct:${PHONE}${sessionId}`,
        stream: "tool",
        data,
      });
    };
    return { ask, junk: (it) => handlers.map((handler) => handler(it, it)) };
  },
};

const patient = { timeout: 60_000 };
const ids = (payloads) => payloads.map((payload) => payload.session_id);
const numbered = (count) => Array.from({ length: count }, (_, n) => `s${n}`);

for (const [name, host] of Object.entries(HOSTS)) {
  const harness = name.replace("2", "");

  test(`${name} sends events in order, and none of their words`, patient, async (t) => {
    // The first would be overtaken if the others did not wait for it.
    const slow = RECORD.replace(";", '; case "$line" in *\\"s0\\"*) sleep 0.2;; esac;');
    const { plugin, until } = await load(t, harness, slow);
    numbered(20).forEach((await host(plugin)).ask);
    const sent = await until("s19");
    assert.deepEqual(ids(sent), numbered(20));
    assert.ok([SECRET, PHONE].every((it) => !JSON.stringify(sent).includes(it)));
  });

  test(`${name} throws for no event, and goes on afterwards`, patient, async (t) => {
    const { plugin, until } = await load(t, harness, RECORD);
    const { ask, junk } = await host(plugin);
    const trap = new Proxy({}, { get: (_, key) => assert.fail(String(key)) });
    for (const it of [undefined, null, 7, "text", {}, { data: trap, messages: trap }]) {
      await Promise.all(junk(it));
    }
    await ask("after");
    assert.deepEqual(ids(await until("after")), ["after"]);
  });
}

test("a program that is gone, or reads nothing, troubles no host", patient, async (t) => {
  for (const script of [undefined, "exit 3"]) {
    const { plugin } = await load(t, "opencode", script);
    const hooks = await plugin.server({ directory: "/".repeat(1 << 20) });
    await hooks.event({ event: { type: "session.created", properties: { sessionID: "a" } } });
    await assert.doesNotReject(hooks.dispose());
  }
});

test("a stuck program is ended, and only the newest events wait for it", patient, async (t) => {
  const stuck = `${RECORD}; case "$line" in *stuck*) exec sleep 600;; esac`;
  const { plugin, until } = await load(t, "opencode", stuck);
  const { ask } = await HOSTS.opencode(plugin);
  await ask("stuck");
  await until("stuck");
  numbered(300).forEach(ask);
  assert.deepEqual(ids(await until("s299")), ["stuck", ...numbered(300).slice(-256)]);
});
