import { isDeepStrictEqual } from "node:util";
import { open } from "../../../dist/index.js";
import { sampleBooks } from "../../../examples/overdue-invoices/books.ts";
import { collections, invoiceTools, RULE } from "../../../examples/overdue-invoices/team.ts";
import * as peer from "../tickets/peer.mjs";
import { startServer } from "../tickets/server.mjs";
import { replyTo } from "./stand-in.mjs";

const REQUEST = "Read each overdue invoice's emails, remind those where it is due, and give me their total.";
const ALONE = { peer: "openai-agents", design: "alone" };
/** Long beside a system's own work, so that calls which run together are seen to overlap. */
const DELAY_MS = 1000;

async function withConvoke({ url }, books) {
  const team = collections(books);
  const app = await open({
    store: ":memory:",
    models: { clerk: { model: "stand-in", baseURL: `${url}/v1` } },
  });
  try {
    const { output, error, asks } = await (await app.start(team, REQUEST)).outcome();
    if (!output) throw new Error(error?.message ?? asks[0]?.message);
    return output;
  } finally {
    await app.close();
  }
}

async function withOneAgent(visit, books) {
  const tools = invoiceTools(books).map(({ spec: { name, description, input } }) => ({
    name,
    description,
    input,
  }));
  const instructions = `You run a company's collections. ${RULE} Make independent calls in the same turn.`;
  const { settle, close } = await peer.start(ALONE, {
    team: { alone: { name: "clerk", instructions, tools } },
  });
  return JSON.parse(await settle(visit).finally(close));
}

/** One run's tokens and calls. It throws unless exactly the right invoices got one reminder, and the total is theirs. */
async function measureOne(server, settle, count) {
  const books = sampleBooks(count);
  const tools = new Map(invoiceTools(books).map((tool) => [tool.name, tool.code.functions.run]));
  const desk = { call: (name, input) => tools.get(name)(input, { key: crypto.randomUUID() }) };
  const visit = server.visit({ script: { ticket: { text: REQUEST } }, system: {}, delayMs: DELAY_MS, desk });
  const answer = await settle(visit, books);
  const ids = (invoices) => [...invoices].map(({ id }) => id).sort();
  if (!isDeepStrictEqual(ids(books.reminded.values()), ids(books.due)))
    throw new Error("The reminders are wrong.");
  const cents = books.due.reduce((sum, { amount }) => sum + Math.round(amount * 100), 0);
  if (!isDeepStrictEqual(answer, { count: books.due.length, total: cents / 100 }))
    throw new Error("The total is wrong.");
  const tokens = visit.calls.flatMap((call) => Object.values(call.tokens)).reduce((sum, part) => sum + part);
  return {
    tokens,
    calls: visit.calls.length,
    sequence: Math.max(...visit.calls.map(({ depth }) => depth)),
    reminded: books.due.length,
  };
}

export async function invoicesTable(counts) {
  const server = await startServer(replyTo);
  const lines = [
    [
      "Invoices",
      "Reminded",
      "Convoke's tokens",
      "One agent's",
      "Ratio",
      "Convoke's calls, and in sequence",
      "One agent's",
    ],
    Array(7).fill("---"),
  ];
  try {
    for (const count of counts) {
      const ours = await measureOne(server, withConvoke, count);
      const theirs = await measureOne(server, withOneAgent, count);
      const tokens = [ours, theirs].map((one) => one.tokens.toLocaleString("en-US"));
      const calls = [ours, theirs].map((one) => `${one.calls}, ${one.sequence}`);
      lines.push([count, ours.reminded, ...tokens, (ours.tokens / theirs.tokens).toFixed(2), ...calls]);
    }
  } finally {
    server.close();
  }
  return lines.map((line) => `| ${line.join(" | ")} |`).join("\n");
}
