import { rmSync } from "node:fs";
import { relative } from "node:path";
import { type App, check, open, type Run } from "convoke";
import { customer } from "./customer.js";
import { type Conversation, SAMPLES, samplesFor } from "./samples.js";
import { configFile, dataFile, shopFile, storeFile } from "./settings.js";
import { print, printRun } from "./show.js";
import { readRecords } from "./sqlite-shop.js";

async function main(): Promise<void> {
  const samples = process.env.SHOP_DATA ? samplesFor(readRecords(dataFile)) : SAMPLES;

  // Each start has a fresh shop and store. The config opens the shop, so it is loaded afterwards.
  for (const file of [shopFile, storeFile, `${storeFile}-wal`, `${storeFile}-shm`])
    rmSync(file, { force: true });
  const { default: config } = await import("./convoke.config.js");

  await check(config);
  const app = await open(config);
  try {
    for (const [index, { title, from, request }] of samples.returns.entries()) {
      const id = `return-${index + 1}`;
      print(`${id}: ${title}`, `  ${from}, on ${request.order_id}: ${request.reason}`);
      await settle(await app.start("returns", request, { id, requester: customer(from) }));
    }
    if (samples.conversation) await converse(app, samples.conversation, config.models !== undefined);
    if (!config.models) {
      print(
        "To have agents settle free-text tickets too, set CONVOKE_MODEL (and CONVOKE_BASE_URL for a local server).",
      );
      return;
    }
    for (const [index, { from, ticket }] of samples.tickets.entries()) {
      const id = `ticket-${index + 1}`;
      print(`${id}: A free-text ticket`, `  ${from}: ${ticket}`);
      await settle(await app.start("tickets", ticket, { id, requester: customer(from) }));
    }
  } finally {
    await app.close();
  }
}

/** One thread, with a question that the policy answers, a refund that has to wait, and a word from staff. */
async function converse(app: App, { from, request }: Conversation, hasModel: boolean): Promise<void> {
  print("chat-1: A conversation, in which a large refund waits for a person");
  const chat = app.thread("chat-1", { requester: customer(from) });
  await (await chat.send("front", "What is your return policy?")).outcome();
  const refund = await chat.send("front", request, { id: "return-6" });
  await refund.outcome();
  await chat.post("Sorry about that. A manager will look at your refund today.", { by: "on-duty" });
  if (hasModel) await (await chat.send("tickets", "Any news on my refund?")).outcome();
  for (const { by, text } of await chat.messages()) print(`  ${by}: ${text}`);
  await settle(refund);
}

async function settle(run: Run): Promise<void> {
  const { status, asks } = await run.outcome();
  printRun(await run.trace());
  const places = `--config ${shellPath(configFile)} --store ${shellPath(storeFile)}`;
  for (const { id, kind } of asks) {
    if (kind === "approval")
      print("  To approve it, now or days later:", `    node dist/cli/main.js approve ${id} ${places}`);
    else print("  To see what it needs:", `    node dist/cli/main.js inbox ${places}`);
  }
  print("");
  if (status !== "done" && status !== "waiting") process.exitCode = 1;
}

function shellPath(file: string): string {
  const path = relative(".", file).replaceAll("\\", "/");
  return /^[\w./-]+$/.test(path) ? path : `"${path}"`;
}

await main().catch((error) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
});
