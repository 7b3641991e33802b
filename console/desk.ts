/** `npm run console`: the example desk with its sample runs, in a shop and a store that last until it stops. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { open } from "convoke";
import { customer } from "../examples/after-sales/customer.js";
import { createDesk, modelsFromEnv } from "../examples/after-sales/desk.js";
import { frontDoor } from "../examples/after-sales/front.js";
import { SAMPLES } from "../examples/after-sales/samples.js";
import { openShop, readRecords } from "../examples/after-sales/sqlite-shop.js";
import { createKey, createServer, listen } from "../src/server/index.js";

const RECORDS = join(import.meta.dirname, "../examples/after-sales/shop.json");
const CUSTOMER = customer("alice_example");

async function serveDesk(folder: string): Promise<void> {
  const { port, files } = parseArgs({
    options: { port: { type: "string" }, files: { type: "string" } },
  }).values;
  const { returns, tickets } = createDesk(openShop(":memory:", readRecords(RECORDS)));
  const models = modelsFromEnv();
  const front = frontDoor(returns, models && tickets);
  const runs = models ? [front, tickets, returns] : [returns, front];
  const app = await open({ models, runs, store: join(folder, "runs.db"), server: { log: "error" } });
  try {
    for (const [index, { from, request }] of SAMPLES.returns.entries()) {
      const run = await app.start(returns, request, { id: `return-${index + 1}`, requester: customer(from) });
      await run.outcome();
    }
    if (SAMPLES.conversation) {
      const { from, request } = SAMPLES.conversation;
      const chat = app.thread("chat-1", { requester: customer(from) });
      await (await chat.send(returns, request, { id: "return-6" })).outcome();
      await chat.post("Sorry about that. A manager will look at your refund today.", { by: "on-duty" });
    }
    await (
      await app.start(front, "What is your return policy?", { id: "question-1", requester: CUSTOMER })
    ).outcome();
    const staff = await createKey(app, {
      user: "support-lead",
      roles: ["admin"],
      scopes: ["*"],
      groups: ["*"],
    });
    const buyer = await createKey(app, { user: CUSTOMER.id, roles: ["requester"], scopes: CUSTOMER.scopes });
    const server = createServer(app, { console: files });
    const { url, close } = await listen(server, { port: port === undefined ? undefined : Number(port) });
    console.log(`The after-sales desk is open, with its sample runs. Ctrl-C closes it.

As the support lead, who sees every run and has a refund to approve:
  ${url}/#key=${staff.key}

As a customer, who can ask to return item 202 of order #W1002:
  ${url}/#key=${buyer.key}
`);
    if (!models) console.log("To chat with a model-led team too, set CONVOKE_MODEL.");
    // Further signals change nothing: npm delivers each Ctrl-C twice.
    await new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
    await close();
  } finally {
    await app.close();
  }
}

const folder = mkdtempSync(join(tmpdir(), "convoke-desk-"));
try {
  await serveDesk(folder);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
