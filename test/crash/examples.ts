import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Config, StartOptions } from "convoke";
import { loadProject } from "convoke";
import { type ScriptedCall, scriptedModel } from "convoke/testing";
import { customer } from "../../examples/after-sales/customer.js";
import { createDesk } from "../../examples/after-sales/desk.js";
import { SAMPLES } from "../../examples/after-sales/samples.js";
import { dataFile } from "../../examples/after-sales/settings.js";
import { readRecords } from "../../examples/after-sales/sqlite-shop.js";
import crashConfig from "../../examples/crash/convoke.config.js";
import { refund, refundOrder } from "../../examples/manual/refunds.js";
import { sampleBooks } from "../../examples/overdue-invoices/books.js";
import { collections } from "../../examples/overdue-invoices/team.js";
import { quotes } from "../../examples/supplier-quotes/convoke.config.js";
import { contractModels } from "../examples/contract-models.js";
import { invoiceModel } from "../examples/invoice-model.js";
import { quoteFiles, quoteModel } from "../examples/quote-model.js";
import { loggedShop } from "./logged-shop.js";

/** An example's code in a fresh outside world, which outlives any crash. */
export interface Setting {
  readonly config: Config;
  /** Every `once` effect that the world has been sent, made or refused. */
  readonly writes: readonly unknown[];
  /** The result of the write with these arguments, if it was made. */
  resultOf(input: unknown): unknown;
}

export interface Example {
  /** Its folder under examples/. */
  readonly folder: string;
  readonly title: string;
  readonly setUp: () => Setting;
  readonly start: readonly [name: string, input: unknown, options?: StartOptions];
  /** Further messages to the thread that `start` names. Each is sent once all is at rest, before any ask is decided. */
  readonly says?: readonly string[];
}

const records = readRecords(dataFile);

function afterSales(): Setting {
  const shop = loggedShop(records);
  const { returns, tickets } = createDesk(shop);
  return {
    config: { runs: [returns, tickets], models: { desk: scriptedModel(returnBothOrders) } },
    writes: shop.log,
    resultOf: shop.resultOf,
  };
}

const payRefund = refund.code.functions.run;

/** The manual's tool pays nobody, so its calls are logged in place of a shop's. */
function manual(): Setting {
  const writes: { input: unknown; result: unknown }[] = [];
  refund.code.functions.run = (input, context) => {
    const result = payRefund(input, context);
    writes.push({ input, result });
    return result;
  };
  const resultOf = (input: unknown) => writes.find((write) => isDeepStrictEqual(write.input, input))?.result;
  return { config: { runs: [refundOrder] }, writes, resultOf };
}

/** The example's tool kills its process, so one that only logs its calls takes its place. */
function crash(): Setting {
  const writes: unknown[] = [];
  const pay = crashConfig.runs[0].parts.find(({ name }) => name === "refund");
  pay.code.functions.run = (input) => `R-${writes.push(input)}`;
  return { config: crashConfig, writes, resultOf: () => (writes.length > 0 ? "R-1" : undefined) };
}

/** Scripted. It answers from the conversation alone, so a call that is made again gets the same reply. */
function returnBothOrders({ tools, messages }: ScriptedCall) {
  if (tools.length === 0) {
    return {
      json: { tasks: [{ task_id: "t1", assignee: "delivered_orders", input: "$input" }], returns: "t1" },
    };
  }
  const results = messages.filter(({ role }) => role === "tool").map(({ text }) => text);
  // Where a person has recorded a write's result, the early reply is not sent.
  if (results.length > 0) return results.slice(0, 2).join(" ");
  const calls = ["#W1001", "#W1002"].map((order_id) => {
    const { items, payment_history } = records.orders[order_id];
    const input = {
      order_id,
      item_ids: [items[0].item_id],
      payment_method_id: payment_history[0].payment_method_id,
    };
    return { name: "return_delivered_order_items", input };
  });
  return { calls: [...calls, { name: "reply", input: { status: "done", text: "{1} {2}", rest: "" } }] };
}

const contracts = await loadProject("examples/contract-review/convoke.yaml");

/** One row for each thing that an example does. */
export const EXAMPLES: readonly Example[] = [
  ...SAMPLES.returns.map(({ title, from, request }) => ({
    folder: "after-sales",
    title,
    setUp: afterSales,
    start: ["returns", request, { requester: customer(from) }],
  })),
  {
    folder: "after-sales",
    title: "A lead and an agent return two orders (scripted model)",
    setUp: afterSales,
    start: ["tickets", "Take back both my orders.", { requester: customer("alice_example") }],
  },
  {
    folder: "contract-review",
    title: "A rework and a negotiation (scripted models)",
    setUp: () => ({
      config: { runs: contracts.config.runs, models: contractModels() },
      writes: [],
      resultOf: () => undefined,
    }),
    start: ["review", JSON.parse(readFileSync("examples/contract-review/versions.json", "utf8"))],
  },
  {
    folder: "supplier-quotes",
    title: "Two quotes, one of them misread (scripted model)",
    setUp: () => ({
      config: { runs: [quotes], models: { main: quoteModel() } },
      writes: [],
      resultOf: () => undefined,
    }),
    start: ["quotes", {}, { files: quoteFiles.slice(0, 2) }],
  },
  {
    folder: "overdue-invoices",
    title: "A chain for each of three invoices, judged in one batch (scripted model)",
    setUp: () => ({
      config: { runs: [collections(sampleBooks(3))], models: { clerk: invoiceModel() } },
      writes: [],
      resultOf: () => undefined,
    }),
    start: ["collections", "Remind those where it is due."],
  },
  {
    folder: "crash",
    title: "A lead plans a refund (scripted model)",
    setUp: crash,
    start: ["desk", "Refund A-17."],
  },
  { folder: "manual", title: "A large refund", setUp: manual, start: ["refund_order", { orderId: "A-18" }] },
];
