import { open } from "convoke";
import { createKey, createServer, listen } from "convoke/server";
import { findOrder } from "../refunds.js";

const app = await open({ runs: [findOrder], store: ":memory:", server: { log: "warn" } });
const { key } = await createKey(app, { user: "ann", roles: ["requester"] });
const server = await listen(createServer(app), { port: 0 });

const response = await fetch(`${server.url}/v1/runs?wait=30`, {
  method: "POST",
  headers: { authorization: `Bearer ${key}` },
  body: JSON.stringify({ name: "find_order", input: { orderId: "A-17" } }),
});
const { status, output } = (await response.json()) as { status: string; output: unknown };
console.log(status, output);

await server.close();
await app.close();
