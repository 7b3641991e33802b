import { expect, test } from "vitest";
import { z } from "zod";
import { gate, untilAborted } from "../support/apps.js";
import { call, deskWith, lines, reply } from "./desk.js";

const input = z.object({ text: z.string(), order: z.string().optional(), card: z.string().optional() });
const QUESTION = call("ask_requester", { question: "Which order?" });

test("quick messages of the form { text } are stored as their words, and get one answer", async () => {
  const asked = gate();
  const hang = ({ signal }) => {
    asked.open();
    return untilAborted(signal);
  };
  const { app, chat, desk, model, say } = await deskWith([hang, reply("Both.")], { agent: { input } });
  await chat.send(desk, { text: "A kettle." });
  await asked.passed;
  await say({ text: "A blue one." });
  expect(model.calls[1].prompt).toMatch(/A kettle\.(\n|\\n)A blue one\./);
  expect(await lines(chat)).toEqual(["requester: A kettle.", "requester: A blue one.", "system: Both."]);
  expect((await app.runs()).map(({ stopped }) => stopped)).toEqual([undefined, { why: "replaced" }]);
});

test("a reply brings its other fields, after the input guard", async () => {
  const guards = { input: ({ card: _, ...rest }) => rest };
  const { chat, model, say } = await deskWith([QUESTION, reply("Thanks.")], {
    agent: { input, guards, questions: true },
  });
  await say({ text: "It is broken." });
  await say({ text: "This one.", order: "B77", card: "12345678" });
  expect(model.calls[1].prompt).toContain("B77");
  expect((await lines(chat))[2]).toBe('requester: {"text":"This one.","order":"B77"}');
});

test("a reply does not repeat the fields that its turn has", async () => {
  const { chat, say } = await deskWith([QUESTION, reply("Thanks.")], { agent: { input, questions: true } });
  await say({ text: "It is broken.", order: "B77" });
  await say({ text: "The kettle.", order: "B77" });
  expect((await lines(chat))[2]).toBe("requester: The kettle.");
});

test("a send that names no requester has the thread's", async () => {
  const { chat, desk } = await deskWith([reply("Hello.")]);
  const run = await chat.send(desk, "Hi.", { requester: undefined });
  expect(await run.summary()).toMatchObject({ requester: "ann" });
});
