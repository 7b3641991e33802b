import * as convoke from "convoke";
import * as testing from "convoke/testing";
import { expect, test } from "vitest";
import { format1With } from "../fixtures/frozen.js";
import { threadsProject } from "../fixtures/threads-project.js";
import { openApp } from "../support/apps.js";
import { ANN, lines } from "./desk.js";

async function upgraded(thread: string) {
  const { config, model, paid } = threadsProject(convoke, testing);
  const app = await openApp({ ...config, store: await format1With("threads"), drive: "own" });
  const chat = app.thread(thread, { requester: ANN });
  const say = async (text: string) => (await chat.send("clerk", text)).outcome();
  return { app, chat, model, paid, say };
}

const BEFORE = ["requester: Hi.", "system: Hello.", "requester: Break.", "requester: Refund A1."];

test("the turns of a format 1 thread become messages, and its waiting refund can be approved", async () => {
  const { app, chat, model, paid, say } = await upgraded("refund");
  expect(await lines(chat)).toEqual(BEFORE);
  const [ask] = await app.asks({ run: "refunding" });
  expect(ask).toMatchObject({ kind: "approval", thread: "refund" });
  expect(await (await app.approve(ask.id, { by: "max" })).outcome()).toMatchObject({ status: "done" });
  expect(paid).toEqual([{ order: "A1" }]);
  expect(await lines(chat)).toEqual([...BEFORE, expect.stringMatching(/^system: Noted: .*receipt-1/)]);
  await say("Thanks.");
  expect(model.calls.at(-1).prompt).toMatch(/Hi\..*Hello\..*Break\..*That request failed.*receipt-1/s);
});

test("a new message can withdraw a refund that waited in format 1", async () => {
  const { app, paid, say } = await upgraded("refund");
  await say("Never mind.");
  expect(await (await app.run("refunding")).outcome()).toMatchObject({ stopped: { why: "withdrawn" } });
  expect([paid, await app.asks({ run: "refunding" })]).toEqual([[], []]);
});

test("a new message answers a question that waited in format 1", async () => {
  const { chat, say } = await upgraded("move");
  expect(await say("B2")).toMatchObject({ id: "moving", status: "done" });
  expect(await lines(chat)).toEqual([
    "requester: Move my order.",
    "system: Which order?",
    "requester: B2",
    expect.stringMatching(/^system: Noted: .*B2/),
  ]);
});
