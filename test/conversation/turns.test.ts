import { agent, router, team, tool } from "convoke";
import { describe, expect, test } from "vitest";
import { gate, untilAborted } from "../support/apps.js";
import { call, deskWith } from "./desk.js";

const plain = { agent: { tools: [] } };
const spoken = ({ messages }) => messages.map(({ role, text }) => `${role}: ${text.split("\n\n(Asked")[0]}`);

test("a turn sees the earlier ones as real turns, with staff's words and failures", async () => {
  const { chat, model, say } = await deskWith(
    ["Hello.", { error: { status: 400, message: "secret" } }, "Sure."],
    plain,
  );
  await say("Hi.");
  await say("Is it blue?");
  await chat.post("It is blue.", { by: "on-duty" });
  await say("Thanks.");
  expect(spoken(model.calls[2])).toEqual([
    "user: Hi.",
    "assistant: Hello.",
    'user: Is it blue?\n\n<data from="record">That request failed. Something went wrong on our side.</data>',
    "assistant: Something went wrong on our side.\n\n(Staff member on-duty) It is blue.",
    "user: Thanks.",
  ]);
  expect(await chat.messages({ after: 3, limit: 2, language: "zh" })).toMatchObject([
    { seq: 4, from: "system", by: "desk", text: "系统出了点问题。" },
    { seq: 5, from: "staff", by: "on-duty", text: "It is blue." },
  ]);
  expect((await chat.messages({ latest: true, limit: 2 })).map(({ seq }) => seq)).toEqual([6, 7]);
});

test("threads of other ids and tenants are apart", async () => {
  const { app, desk, model, say } = await deskWith(() => "Yes.", plain);
  await say("A secret.");
  for (const other of [app.thread("oc_2"), app.thread("oc_1", { tenant: "other" })]) {
    await (await other.send(desk, "Hi.")).outcome();
    expect(model.calls.at(-1).prompt).not.toContain("secret");
    expect(await other.messages()).toHaveLength(2);
  }
});

test("a member that answers sees the conversation, and one that does not is kept from it", async () => {
  const tasks = [
    { task_id: "t1", assignee: "finder", description: "Find A1." },
    { task_id: "t2", assignee: "desk", description: "Tell her.", depends_on: ["t1"], answers: true },
  ];
  const { chat, desk, model, say } = await deskWith(
    ["Noted.", { json: { goal: "Find", tasks } }, "In Leeds.", "It is in Leeds."],
    plain,
  );
  const finder = agent({ name: "finder", model: "m", instructions: "Find." });
  await say("Call me Annie.");
  await (
    await chat.send(team({ name: "office", lead: { model: "m" }, members: [finder, desk] }), "Where is A1?")
  ).outcome();
  expect(model.calls.slice(1).map(({ prompt }) => prompt.includes("Annie"))).toEqual([true, false, true]);
});

test("a guard sees what was said to another runnable, and by staff", async () => {
  const { chat, model, say } = await deskWith(() => "Fine.", plain);
  await say("My card is 4111.");
  await chat.post("I see 4111 too.", { by: "sam" });
  const careful = agent({
    name: "careful",
    model: "m",
    instructions: "Help.",
    guards: { input: (text) => text.replaceAll("4111", "####") },
  });
  const run = await chat.send(careful, "Hello.");
  await run.outcome();
  expect(model.calls[1].prompt).toContain("My card is ####.");
  expect(model.calls[1].prompt + JSON.stringify(await run.recording())).not.toContain("4111");
});

test("a short follow-up stays with the member that had the conversation", async () => {
  const { chat, desk } = await deskWith(["Which one?", "Blue it is."], plain);
  const hours = tool({ name: "hours", effect: "read", run: () => "9 to 5" });
  const front = router({
    name: "front",
    members: [hours, desk],
    rules: [{ keywords: ["shirt"], to: "desk" }],
  });
  await (await chat.send(front, "I want a shirt")).outcome();
  expect(await (await chat.send(front, "the blue one")).outcome()).toMatchObject({ output: "Blue it is." });
});

describe("messages in quick succession", () => {
  const patient = (last) => (asked) =>
    asked.prompt.includes(last) ? "One answer." : untilAborted(asked.signal);

  test("keep their order and their files, and get one answer", async () => {
    const { chat, desk, model } = await deskWith(patient("line 9"), plain);
    const texts = Array.from({ length: 10 }, (_, at) => `line ${at}`);
    const files = [{ name: "note.txt", data: Buffer.from("It came broken.") }];
    const runs = [];
    for (const text of texts) runs.push(await chat.send(desk, text, text === "line 2" ? { files } : {}));
    const outcomes = await Promise.all(runs.map((run) => run.outcome()));
    expect(outcomes.map(({ status, stopped }) => stopped?.why ?? status)).toEqual([
      ...Array(9).fill("replaced"),
      "done",
    ]);
    const { messages, prompt } = model.calls.find(({ prompt }) => prompt.includes("line 9"));
    expect([messages.length, prompt.match(/line \d/g)]).toEqual([1, texts]);
    expect(prompt).toContain("It came broken.");
    expect((await chat.messages()).map(({ from }) => from)).toEqual([
      ...Array(10).fill("requester"),
      "system",
    ]);
  });

  test("do not stop a turn that has set a tool to work", async () => {
    const [begun, slow] = [gate(), gate()];
    const run = () => {
      begun.open();
      return slow.passed;
    };
    const steps = [call("refund", { order: "A1", amount: 0 }), "Still looking.", "Found it."];
    const { chat, desk, model, say } = await deskWith(steps, {
      refund: { effect: "read", approval: false, run },
    });
    const first = await chat.send(desk, "Look for A1.");
    await begun.passed;
    await say("Any news?");
    expect(model.calls[1].prompt).toContain('"Look for A1." is being worked on.');
    slow.open("here");
    expect(await first.outcome()).toMatchObject({ output: "Found it." });
  });
});

test("bad options are refused, and nothing is stored", async () => {
  const { app, chat } = await deskWith([]);
  expect(() => app.thread("")).toThrow(/"id"/);
  await expect(chat.post("Hi.", {})).rejects.toThrow(/"by"/);
  await expect(chat.post("x".repeat(100_001), { by: "sam" })).rejects.toThrow(/limit is 100000/);
  await expect(chat.messages({ limit: 0 })).rejects.toThrow(/"limit"/);
  await expect(chat.takeOver()).rejects.toThrow(/"by"/);
  expect(await chat.messages()).toEqual([]);
});
