import { agent, flow, refuse, team, tool, wait } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { openApp, tempStore } from "../support/apps.js";
import { storedBy } from "../support/results.js";

const CARD = "4111111111111111";
const SAID = `My card is ${CARD}.`;
const mask = (text) => text.replaceAll(CARD, "****");
const files = [{ name: "note.txt", data: Buffer.from(SAID) }];
const helper = (more = {}) => agent({ name: "helper", model: "m", instructions: "Help.", ...more });

async function setUp(runs, steps = () => "Noted.", store = tempStore()) {
  const m = scriptedModel(steps);
  const app = await openApp({ runs, models: { m }, store });
  const expectMasked = async () => {
    expect(m.calls.at(-1).prompt).toContain("My card is ****.");
    expect(JSON.stringify(m.calls)).not.toContain(CARD);
  };
  return { app, m, expectMasked, store };
}

const GUARDS = {
  "a guard of text": ["Hello.", { input: mask }],
  "a guard of an object's text": [
    { text: "Hello." },
    { input: (input) => ({ ...input, text: mask(input.text) }) },
  ],
  "a guard of a whole object": [{ order: 1 }, { input: (input) => JSON.parse(mask(JSON.stringify(input))) }],
  "guards.text": [
    { order: 1 },
    { input: ({ order }) => void (order === 1 || refuse("no", "No.")), text: mask },
  ],
};

describe.each(Object.entries(GUARDS))("%s sees, before it is stored,", (_, [input, guards]) => {
  it.each([
    ["a file", { files }],
    ["a file's name", { files: [{ ...files[0], name: `${CARD}.txt` }] }],
    ["an earlier request", { history: [{ request: SAID, answer: "Thanks." }] }],
    ["an earlier answer", { history: [{ request: "Hello.", answer: SAID }] }],
  ])("%s", async (_, start) => {
    const { app, expectMasked } = await setUp([helper({ guards })]);
    expect((await (await app.start("helper", input, start)).outcome()).status).toBe("done");
    await expectMasked();
    expect(await storedBy(app)).not.toContain(CARD);
  });

  it.each([
    ["the answer to a member's question", "answer", { value: SAID }],
    ["the name of a field in that answer", "answer", { value: { [SAID]: true } }],
    ["a number in that answer", "answer", { value: ["My card is ****.", Number(CARD)] }],
    ["the reason for not answering", "reject", { reason: SAID }],
  ])("%s", async (_, verb, said) => {
    const top = flow({ name: "top", guards })
      .step("a", helper({ questions: true }))
      .returns("a");
    const { app, expectMasked } = await setUp(
      [top],
      [{ calls: [{ name: "ask_requester", input: { question: "Card?" } }] }, "Noted."],
    );
    const run = await app.start(top, input);
    await app[verb]((await run.outcome()).asks[0].id, { by: "ann", ...said });
    await run.outcome();
    await expectMasked();
    expect(await storedBy(app)).not.toContain(CARD);
  });

  it("a requester's signal", async () => {
    const top = flow({ name: "top", guards })
      .step("said", wait({ name: "said", signal: "said", from: "requester" }))
      .step("a", helper(), { needs: ["said"] })
      .returns("a");
    const { app, expectMasked } = await setUp([top]);
    const run = await app.start(top, input);
    await run.signal("said", { words: [SAID] }, { from: "requester" });
    await run.outcome();
    await expectMasked();
    expect(await storedBy(app)).not.toContain(CARD);
  });
});

describe("a guard", () => {
  it("sees a turn of its thread that something else answered", async () => {
    const { app, m } = await setUp([helper({ guards: { input: mask } }), helper({ name: "other" })]);
    await (await app.start("other", SAID, { thread: "t" })).outcome();
    await (await app.start("helper", "Hello.", { thread: "t" })).outcome();
    expect(m.calls[1].prompt).toContain("My card is ****.");
  });

  it("of a member sees the files that the member is handed, and changes no other member's", async () => {
    const desk = team({
      name: "desk",
      members: [helper({ guards: { input: mask } }), helper({ name: "other" })],
    });
    const { app, m } = await setUp([desk]);
    const tasks = ["helper", "other"].map((assignee) => ({
      task_id: assignee,
      assignee,
      description: assignee,
      input: "$input",
    }));
    await (await app.start(desk, "Read it.", { files, plan: { tasks } })).outcome();
    const promptOf = (name) => m.calls.find(({ prompt }) => prompt.includes(`Your task: ${name}`)).prompt;
    expect(promptOf("helper")).toContain("My card is ****.");
    expect(promptOf("helper")).not.toContain(CARD);
    expect(promptOf("other")).toContain(CARD);
  });

  it.each([
    ["masks", mask, "My card is ****."],
    ["refuses", (text) => void (text.includes(CARD) && refuse("card", "No cards.")), "And now?"],
  ])("of a step that %s a card sees the earlier turns of its flow", async (_, input, shown) => {
    const top = flow({ name: "top" })
      .step("a", helper({ guards: { input } }))
      .returns("a");
    const { app, m } = await setUp([top]);
    const history = [{ request: SAID, answer: "Thanks." }];
    expect((await (await app.start(top, "And now?", { history })).outcome()).status).toBe("done");
    expect(m.calls[0].prompt).toContain(shown);
    expect(m.calls[0].prompt).not.toContain(CARD);
  });

  it.each([
    ["the request, as the team's goal", SAID, {}, {}],
    ["a plan's goal", "Hello.", { goal: SAID }, {}],
    ["a plan's constraints", "Hello.", { constraints: [SAID] }, {}],
    ["its task's description", "Hello.", {}, { description: SAID }],
  ])("of a member sees %s", async (_, request, ofPlan, ofTask) => {
    const desk = team({ name: "desk", members: [helper({ guards: { input: mask } })] });
    const { app, expectMasked } = await setUp([desk]);
    const plan = { ...ofPlan, tasks: [{ task_id: "t1", assignee: "helper", input: "Help.", ...ofTask }] };
    await (await app.start(desk, request, { plan })).outcome();
    await expectMasked();
  });

  it.each([
    ["the run", { guards: { input: mask } }, {}],
    ["a member", {}, { guards: { input: mask } }],
  ])("of %s sees files' names, and loses no file whose name it changes", async (_, ofTeam, ofMember) => {
    const desk = team({ name: "desk", members: [helper(ofMember)], ...ofTeam });
    const { app, m } = await setUp([desk]);
    const named = [`${CARD}.txt`, "****.txt", `${CARD}.pdf`].map((name, index) => ({
      name,
      data: Buffer.from(`Text ${index}.`),
    }));
    const plan = { tasks: [{ task_id: "t1", assignee: "helper", input: "$input" }] };
    await (await app.start(desk, "Read them.", { files: named, plan })).outcome();
    for (const shown of ["Text 0.", "Text 1.", "could not be read"])
      expect(m.calls[0].prompt).toContain(shown);
    expect(m.calls[0].prompt).not.toContain(CARD);
  });

  describe.each([
    ["as it is", { run: () => ({ note: SAID }) }],
    ["through a view", { run: () => CARD, view: (card) => `My card is ${card}.` }],
  ])("of a member sees a result that is shown %s", (_, options) => {
    const look = tool({ name: "look", effect: "read", ...options });
    const members = [look, helper({ guards: { input: mask } })];
    const help = { task_id: "t2", assignee: "helper", input: "Help." };
    it.each([
      [
        "from an earlier task",
        {},
        [
          { task_id: "t1", assignee: "look" },
          { ...help, depends_on: ["t1"] },
        ],
      ],
      ["from its team's look-up", { given: { account: look } }, [help]],
    ])("%s", async (_, more, tasks) => {
      const { app, expectMasked } = await setUp([team({ name: "desk", members, ...more })]);
      await (await app.start("desk", "Hello.", { plan: { tasks, returns: "t2" } })).outcome();
      await expectMasked();
    });
  });

  it("leaves alone the names of the fields that a signal must have", async () => {
    const output = z.object({ note: z.string() });
    const top = flow({ name: "top", guards: { text: (text) => text.toUpperCase() } })
      .step("said", wait({ name: "said", signal: "said", from: "requester", output }))
      .returns("said");
    const run = await (await setUp([top])).app.start(top);
    await run.signal("said", { note: "hello" }, { from: "requester" });
    expect((await run.outcome()).output).toEqual({ note: "HELLO" });
  });

  it("that would never look at a file is an error which names the remedy", async () => {
    const guards = { input: (input) => ({ ...input, note: mask(input.note) }) };
    const { app, m } = await setUp([helper({ guards })]);
    await expect(app.start("helper", { note: "Hello." }, { files })).rejects.toThrow('Add "guards.text"');
    expect(m.calls).toEqual([]);
  });

  it("keeps a question open where it refuses the answer, or where its code is not at hand", async () => {
    const guards = {
      input: (text) => void (text.includes(CARD) && refuse("card", "Never send a card number.")),
    };
    const { app, store } = await setUp(
      [helper({ guards, questions: true })],
      [{ calls: [{ name: "ask_requester", input: { question: "Card?" } }] }],
    );
    const [{ id }] = (await (await app.start("helper", "Hello.")).outcome()).asks;
    await expect(app.answer(id, { by: "ann", value: SAID })).rejects.toMatchObject({ code: "forbidden" });
    const bare = await openApp({ store, drive: "none" });
    await expect(bare.answer(id, { by: "ann", value: SAID })).rejects.toThrow("does not have its code");
    expect(await app.asks()).toHaveLength(1);
  });
});

describe("what an agent's output guard would remove is not stored from", () => {
  const look = tool({ name: "look", effect: "read", run: () => 1 });
  const typed = { output: z.object({ cents: z.number() }), guards: { output: () => {} } };
  const prose = { guards: { output: mask } };
  it.each([
    ["a reply that was cut off", prose, [{ text: SAID, finish: "length" }, "Noted."]],
    ["a reply that breaks its schema", typed, [{ json: { cents: SAID } }, { json: { cents: 1 } }]],
    ["a reply that is no JSON", typed, [`{"cents": ${CARD}x}`, { json: { cents: 1 } }]],
    ["the words beside a call", prose, [{ text: SAID, calls: [{ name: "look", input: {} }] }, "Noted."]],
    ["its reasoning before an answer", prose, [{ reasoning: SAID, text: "Noted." }]],
  ])("%s", async (_, options, steps) => {
    const { app, m } = await setUp([helper({ ...options, tools: [look] })], steps);
    expect((await (await app.start("helper", "Hello.")).outcome()).status).toBe("done");
    m.assertDone();
    expect(await storedBy(app)).not.toContain(CARD);
  });

  it("its reason for giving up", async () => {
    const desk = team({ name: "desk", members: [helper(prose)] });
    const { app } = await setUp(
      [desk],
      [{ calls: [{ name: "reply", input: { status: "failed", text: SAID } }] }],
    );
    const plan = { tasks: [{ task_id: "t1", assignee: "helper" }] };
    const { asks } = await (await app.start(desk, "Hello.", { plan })).outcome();
    expect(asks[0].message).toContain("My card is ****.");
    expect(await storedBy(app)).not.toContain(CARD);
  });
});
