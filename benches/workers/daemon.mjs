// The least that a presence daemon could do: parse a report, keep it and answer with the record.
import { createServer } from "node:http";

/** @type {Map<string, object>} */
const sessions = new Map();

const server = createServer((request, response) => {
  /** @type {Buffer[]} */
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const report = JSON.parse(Buffer.concat(chunks).toString());
    const record = { ...report, reported_at: new Date().toISOString() };
    sessions.set(report.checkout.path, record);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(record));
  });
});

server.listen(0, "127.0.0.1", () => {
  console.log(String(/** @type {import("node:net").AddressInfo} */ (server.address()).port));
});
