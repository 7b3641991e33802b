/**
 * A real model holds conversations of two turns, made from the everyday tickets. docs/real-model.md has the method.
 * Usage: real-conversations.ts develop|report [ticket ids]
 */
import { open } from "convoke";
import { approveAll, wrongRecords } from "../checks/retail.js";
import { customer } from "../examples/after-sales/customer.js";
import { modelsFromEnv } from "../examples/after-sales/desk.js";
import { openShop } from "../examples/after-sales/sqlite-shop.js";
import { ticketsTeam } from "../examples/after-sales/tickets-team.js";
import { shopTools } from "../examples/after-sales/tools.js";
import { LARGE_REFUND } from "../examples/after-sales/write-tools.js";
import { CAPS, type Case, everyday, records } from "./real-tickets.js";

type Conversation = Case & { readonly turns: readonly string[] };

const ORDER = /(?:order|订单) (#W\d+) ?/;
const EACH = 5;
const isChinese = ({ message }: Case): boolean => /\p{sc=Han}/u.test(message);

/** The first and the last of them, since the Chinese tickets come last. */
function some(cases: readonly Case[]): Case[] {
  return [...new Set([...cases.slice(0, EACH - 2), ...cases.slice(-2)])];
}

/** The ticket without its order's number, and then the number. */
function namedSecond(ticket: Case): Conversation {
  const [, id] = ORDER.exec(ticket.message) ?? [];
  const turns = isChinese(ticket)
    ? [`${ticket.message.replace(ORDER, "有一个订单")}订单号我马上发给你。`, `订单号是 ${id}。`]
    : [
        `${ticket.message.replace(ORDER, "an order ").replace(" ,", ",")} I will send its number next.`,
        `It is ${id}.`,
      ];
  return { ...ticket, kind: "named second", turns };
}

/** The ticket, whose refund has to wait for a manager, and then its withdrawal. Nothing must change. */
function changeOfMind(ticket: Case): Conversation {
  const second = isChinese(ticket)
    ? "算了，我还是留着吧，不用办了。"
    : "Never mind, I will keep it after all.";
  return { ...ticket, kind: "change of mind", turns: [ticket.message, second], changed: {} };
}

function waitsForManager({ kind, changed }: Case): boolean {
  const [order] = Object.values(changed.orders ?? {});
  const items =
    order?.items.filter(({ item_id }) => kind === "cancel" || order.return_items?.includes(item_id)) ?? [];
  return (
    ["cancel", "return"].includes(kind) && items.reduce((sum, { price }) => sum + price, 0) > LARGE_REFUND
  );
}

async function hold({ id, kind, turns, customer: who, changed }: Conversation) {
  const shop = openShop(":memory:", records);
  const desk = ticketsTeam(shopTools(shop), { ...CAPS, chat: true });
  const app = await open({ store: ":memory:", runs: [desk], models: modelsFromEnv() });
  const chat = app.thread(id, { requester: customer(who) });
  const began = performance.now();
  const runs = [];
  for (const text of turns) {
    runs.push(await chat.send(desk, text));
    await runs.at(-1)?.outcome();
  }
  // Whatever still waits is approved, as by a manager who does not read the thread.
  const statuses = [];
  for (const run of runs) statuses.push((await approveAll(app, run, "the benchmark")).status);
  const seconds = Math.round((performance.now() - began) / 1000);
  const recordings = await Promise.all(runs.map((run) => run.recording()));
  const replies = recordings.flatMap(Object.values).flatMap(({ reply }) => reply?.parts ?? []);
  const said = (await chat.messages()).map(({ from, text }) => `${from}: ${text}`);
  const right = wrongRecords(records, shop.records(), changed).length === 0;
  await app.close();
  shop.close();
  return {
    id,
    kind,
    right,
    statuses,
    seconds,
    said,
    replies: replies.map(({ text, arguments: given }) => text ?? given),
  };
}

const [set = "", ...ids] = process.argv.slice(2);
if (set !== "develop" && set !== "report")
  throw new Error("Usage: real-conversations.ts develop|report [ticket ids]");
const tickets = everyday(set);
const named = tickets.filter(
  ({ kind, message }) => ["cancel", "address"].includes(kind) && ORDER.test(message),
);
const all = [...some(named).map(namedSecond), ...some(tickets.filter(waitsForManager)).map(changeOfMind)];
let [held, right] = [0, 0];
for (const conversation of all.filter(({ id }) => ids.length === 0 || ids.includes(id))) {
  const result = await hold(conversation);
  held += 1;
  right += Number(result.right);
  console.log(JSON.stringify(result));
}
console.log(JSON.stringify({ conversations: held, right }));
