// Worker threads report at once, while others are terminated in the middle of their reports.
import { once } from "node:events";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { Presence } from "arcane-presence";

const table = Presence.open({ busyTimeoutMs: 60_000 });

if (isMainThread) {
  const [body, workers, reports] = process.argv.slice(2);
  const start = (data) => new Worker(new URL(import.meta.url), { workerData: { body, ...data } });
  const keys = Array.from({ length: Number(workers) }, (_, n) => `worker-${n}`);
  const done = keys.map((key) => once(start({ key, reports: Number(reports) }), "exit"));
  for (let n = 0; n < 3; n++) {
    const doomed = start({ key: "doomed", reports: Number.POSITIVE_INFINITY });
    await once(doomed, "message");
    await doomed.terminate();
  }
  await Promise.all(done);
  table.endSession({ key: "doomed" });
  console.log(JSON.stringify(Object.fromEntries(keys.map((key) => [key, Number(reports)]))));
} else {
  const { body, key, reports } = workerData;
  table.on("change", () => {});
  for (let n = 0; n < reports; n++) {
    table.report(body, { key });
    if (n === 0) parentPort.postMessage("reporting");
  }
  table.close();
}
