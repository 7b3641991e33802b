import { agent, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { z } from "zod";
import { openApp, tempStore } from "../support/apps.js";

export const ANN = { id: "ann" };
export const call = (name, input = {}) => ({ calls: [{ name, input }] });
export const REFUND = call("refund", { order: "A1", amount: 30 });
export const WITHDRAW = call("withdraw", { reason: "She has changed her mind." });
export const reply = (text, status = "nothing-asked") => call("reply", { status, text });
export const lines = async (chat) => (await chat.messages()).map(({ from, text }) => `${from}: ${text}`);

/** An agent that can refund, played by a scripted model, and Ann's thread with it. */
export async function deskWith(
  steps,
  { refund: toolOptions = {}, agent: agentOptions = {}, config = {} } = {},
) {
  const paid = [];
  const refund = tool({
    name: "refund",
    description: "Refund an order",
    input: z.object({ order: z.string(), amount: z.number() }),
    effect: "once",
    approval: { to: "managers" },
    run: ({ order, amount }) => `receipt-${paid.push(`${order} ${amount}`)}`,
    ...toolOptions,
  });
  const desk = agent({ name: "desk", model: "m", instructions: "Help.", tools: [refund], ...agentOptions });
  const model = scriptedModel(steps);
  const options = { store: tempStore(), runs: [desk], models: { m: model }, ...config };
  const app = await openApp(options);
  const chat = app.thread("oc_1", { requester: ANN });
  const say = async (text, more) => (await chat.send(desk, text, more)).outcome();
  const approve = async (ask, more) => (await app.approve(ask.id, { by: "max", ...more })).outcome();
  return { app, options, chat, desk, refund, model, paid, say, approve };
}
