// The Node cases: `worker.mjs BODIES CASE ARGUMENTS…`, as `Lab.worker` in lab.py describes.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/** @import { Report } from "../../bindings/node/lib/index.js" */
/** @typedef {(count: number) => Promise<number>} Measure */

const require = createRequire(import.meta.url);
/** @type {typeof import("../../bindings/node/lib/index.js")} */
const { Presence } = require("../../build/bench/node/lib/index.js");

const [file, name, ...rest] = process.argv.slice(2);
const lines = readFileSync(file, "utf8").trimEnd().split("\n");
/** @type {Report[]} */
const bodies = lines.map((line) => JSON.parse(line));

/** @type {(work: (body: Report) => unknown) => Measure} */
function timed(work) {
  let next = 0;
  return async (count) => {
    const start = performance.now();
    for (let i = 0; i < count; i++) {
      const result = work(bodies[next++ % bodies.length]);
      if (result instanceof Promise) await result;
    }
    return ((performance.now() - start) * 1000) / count;
  };
}

/** @type {Record<string, (...rest: string[]) => Promise<Measure>>} */
const cases = {
  async report(kind, store) {
    const table = kind === "private" ? new Presence() : Presence.open({ store });
    return timed((body) => table.report(body));
  },

  async ajv(result) {
    const { Ajv2020 } = await import("ajv/dist/2020.js");
    const schema = require("../../schemas/presence.schema.json");
    const ajv = new Ajv2020({ strict: false, validateFormats: false });
    const validate = ajv.addSchema(schema).compile({ $ref: `${schema.$id}#/$defs/report` });
    const sessions = new Map();
    return timed((body) => {
      const { path } = body.checkout;
      if (!validate(body)) throw new Error(ajv.errorsText(validate.errors));
      if (result === "body")
        return structuredClone(sessions.set(path, structuredClone(body)).get(path));
      const reported_at = new Date().toISOString();
      const { session, started_at } = sessions.get(path) ?? {
        session: `arcane:session:${randomUUID()}`,
        started_at: reported_at,
      };
      const times = { started_at, reported_at, ended_at: null, stale: false };
      sessions.set(path, Object.assign(structuredClone(body), { session }, times));
      return structuredClone(sessions.get(path));
    });
  },

  async post(port) {
    const to = { host: "127.0.0.1", port, method: "POST", agent: new Agent({ keepAlive: true }) };
    return timed(
      (body) =>
        new Promise((resolve, reject) => {
          const call = request(to, (response) => {
            let text = "";
            response.setEncoding("utf8").on("data", (chunk) => {
              text += chunk;
            });
            response.on("end", () => resolve(JSON.parse(text)));
          });
          call.on("error", reject).end(JSON.stringify(body));
        }),
    );
  },

  async redis(path) {
    const { createClient } = await import("@redis/client");
    const client = await createClient({ socket: { path, tls: false } }).connect();
    const TRIM = /** @type {const} */ ({
      strategy: "MAXLEN",
      strategyModifier: "~",
      threshold: 4096,
    });
    return timed((body) => {
      const record = JSON.stringify(body);
      // Sent together, in one round trip.
      return Promise.all([
        client.set(body.checkout.path, record),
        client.xAdd("journal", "*", { record }, { TRIM }),
      ]);
    });
  },

  async idle() {
    Presence.open().on("change", () => {});
    // V8 collects the garbage of starting up after about eight seconds.
    await sleep(9000);
    return async (milliseconds) => {
      const start = process.cpuUsage();
      await sleep(milliseconds);
      const { user, system } = process.cpuUsage(start);
      return (user + system) / 10 / milliseconds;
    };
  },
};

const measure = await cases[name](...rest);
for await (const line of createInterface({ input: process.stdin })) {
  console.log(String(await measure(Number(line))));
}
