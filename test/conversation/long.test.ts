import { scriptedModel } from "convoke/testing";
import { expect, test } from "vitest";
import { call, deskWith } from "./desk.js";

const plain = { tools: [] };
const talk = async (say, from, to) => {
  for (let turn = from; turn <= to; turn++)
    await say(turn === 14 ? "The gate code is 7391." : `Parcel ${turn} has come, and all is well with it.`);
};

test("a long thread costs no more for each turn, says what it leaves out, and can be searched", async () => {
  const { model, say } = await deskWith(
    ({ messages }) => {
      const { role, text } = messages.at(-1);
      if (text.includes("Look it up")) return call("search_conversation", { query: "gate code" });
      return role === "tool" ? text : "Thank you for telling us.";
    },
    { agent: plain },
  );
  await talk(say, 1, 120);
  const sizes = model.calls.map(({ prompt }) => prompt.length);
  expect(Math.max(...sizes)).toBeLessThan(2 * sizes[19]);
  const { prompt } = model.calls.at(-1);
  expect(prompt).toContain("190 older messages");
  expect(prompt).not.toContain("7391");
  await say("What was the code for the gate?");
  expect(model.calls.at(-1).prompt).toContain("The gate code is 7391.");
  expect((await say("Look it up.")).output).toContain("The gate code is 7391.");
});

test("with a cheap model, older messages are summarised once, and each summary is made from the last", async () => {
  const cheap = scriptedModel(() => `Summary ${cheap.calls.length}.`);
  const model = scriptedModel(() => "Thanks.");
  const { say } = await deskWith([], {
    agent: plain,
    config: { models: { m: model, cheap }, cheapModel: "cheap" },
  });
  await talk(say, 1, 38);
  expect(cheap.calls).toHaveLength(3);
  expect(cheap.calls[2].prompt).toMatch(/Summary 2\..*Parcel 11 .*7391/s);
  expect(cheap.calls[2].prompt).not.toContain("Parcel 10 ");
  expect(model.calls.at(-1).prompt).toMatch(/30 older messages.*Summary 3\..*Parcel 16 /s);
});

test("messages that do not fit a small context can be read on request", async () => {
  const { model, say } = await deskWith(() => "Noted.", { agent: { ...plain, contextTokens: 1500 } });
  for (const word of ["alpha", "beta", "gamma"]) await say(`${word} `.repeat(500));
  expect(model.calls.at(-1).prompt).toMatch(/earlier messages: Only the outline.*read_more/);
});

test("pruning runs takes their messages out of the thread and of its search", async () => {
  const { app, chat, model, say } = await deskWith(() => "Thanks.", { agent: plain });
  await talk(say, 1, 15);
  await chat.post("A note.", { by: "sam" });
  await app.prune({ olderThan: 0 });
  expect(await chat.messages()).toEqual([]);
  await talk(say, 15, 40);
  await say("What was the gate code?");
  expect(model.calls.at(-1).prompt).not.toContain("7391");
});

test("messages that are sent without waiting keep their order", async () => {
  const { chat, desk } = await deskWith(() => "Thanks.", { agent: plain });
  const texts = Array.from({ length: 8 }, (_, at) => `line ${at}`);
  const files = [{ name: "a.txt", data: Buffer.from("a") }];
  const runs = await Promise.all(texts.map((text, at) => chat.send(desk, text, at === 0 ? { files } : {})));
  await Promise.all(runs.map((run) => run.outcome()));
  const sent = (await chat.messages()).filter(({ from }) => from === "requester");
  expect(sent.map(({ text }) => text.slice(0, 6))).toEqual(texts);
});
