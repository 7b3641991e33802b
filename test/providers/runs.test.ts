import { agent, team, tool } from "convoke";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { embedderFor } from "../../src/define/embedders.js";
import { EMBEDDING_MODELS, LANGUAGE_MODELS } from "../models/sdk-objects.js";
import { PROVIDERS, standIn } from "./stand-ins/index.js";
import { pageReader, readsPages, runInMemory, upTo } from "./work.js";

describe.each(PROVIDERS)("through a strict stand-in for %s", (provider) => {
  test.each([
    ["plain fields", z.object({ id: z.string() }), { id: "A-17" }],
    ["a record", z.object({ counts: z.record(z.string(), z.number()) }), { counts: { kettle: 2 } }],
    [
      "a tuple and a mixed enum",
      z.object({ at: z.tuple([z.number(), z.string()]), size: z.literal([1, "xl"]) }),
      { at: [1, "a"], size: 1 },
    ],
  ])("a lead plans for a member whose input has %s", async (_, input, given) => {
    const echo = tool({ name: "echo", description: "Echoes.", effect: "read", input, run: (value) => value });
    const writer = agent({ name: "writer", description: "Writes.", model: "m", instructions: "You write." });
    const desk = team({ name: "desk", members: [echo, writer], lead: { model: "m" } });
    const tasks = [
      { task_id: "t1", assignee: "echo", input: given },
      { task_id: "t2", assignee: "writer", description: "Tell it.", input: "$t1", answers: true },
    ];
    const server = await standIn(provider, ({ system, texts }) =>
      system.startsWith("You write.")
        ? { text: texts[0].includes(JSON.stringify(given)) ? "Told." : "Nothing came." }
        : { text: JSON.stringify({ goal: "Echo.", constraints: [], tasks }) },
    );
    const { outcome } = await runInMemory(desk, "Echo it.", { models: { m: server.settings } });
    expect(server.refusals).toEqual([]);
    expect(outcome).toMatchObject({ status: "done", output: "Told." });
  });

  test.each([undefined, "m"])(
    "a tool loop outgrows its context, with summaries by %s",
    async (cheapModel) => {
      const { reader, read } = pageReader({ pages: 24, words: 250, contextTokens: 3000 });
      const server = await standIn(provider, readsPages, { contextTokens: 4096 });
      const { outcome } = await runInMemory(reader, "Read.", { models: { m: server.settings }, cheapModel });
      expect(server.refusals).toEqual([]);
      expect([outcome.output, read]).toEqual(["Read 24 pages.", upTo(24)]);
      expect(server.shown.at(-1).texts.join()).toContain("Your earlier turns");
    },
  );

  test("one result of 10,000 words changes none of the tools that are offered", async () => {
    const { reader } = pageReader({ words: 10_000, contextTokens: 8000 });
    const server = await standIn(provider, readsPages);
    const { outcome } = await runInMemory(reader, "Read.", { models: { m: server.settings } });
    expect([server.refusals, outcome.output]).toEqual([[], "Read 4 pages."]);
    expect(server.shown.at(-1).texts.at(-1)).toContain("read_more");
    expect(server.shown.at(-1).tools).toEqual(server.shown[0].tools);
  });

  test.each(PROVIDERS)("a conversation goes on at %s when this one goes down", async (other) => {
    const { reader, read } = pageReader({ pages: 8 });
    const first = await standIn(provider, (shown) => (read.length < 4 ? readsPages(shown) : "down"));
    const second = await standIn(other, readsPages);
    const models = { m: { ...first.settings, fallbacks: ["backup"] }, backup: second.settings };
    const { outcome } = await runInMemory(reader, "Read.", { models });
    expect([first.refusals, second.refusals]).toEqual([[], []]);
    expect([outcome.output, read]).toEqual(["Read 8 pages.", upTo(8)]);
    expect(second.shown[0].texts).toHaveLength(5);
  });

  test("a conversation comes back to it after a turn at another provider", async () => {
    const { reader, read } = pageReader({ pages: 8 });
    const first = await standIn(provider, (shown) => (read.length === 2 ? "down" : readsPages(shown)));
    const other = provider === "ollama" ? "anthropic" : "ollama";
    const second = await standIn(other, (shown) => (read.length === 2 ? readsPages(shown) : "down"));
    const models = { m: { ...first.settings, fallbacks: ["backup"] }, backup: second.settings };
    const { outcome } = await runInMemory(reader, "Read.", { models });
    expect([first.refusals, second.refusals]).toEqual([[], []]);
    expect([outcome.output, read]).toEqual(["Read 8 pages.", upTo(8)]);
    expect(second.shown[0].texts).toHaveLength(3);
  });
});

describe("Claude's signed thinking", () => {
  const thoughtsIn = ({ body }) =>
    body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "thinking").length;

  test("is all sent back until a compaction, and is kept again from there", async () => {
    const { reader } = pageReader({ pages: 24, words: 120, contextTokens: 3000 });
    const server = await standIn("anthropic", readsPages);
    await runInMemory(reader, "Read.", { models: { m: server.settings } });
    const compactedAt = server.shown.findIndex(({ texts }) => texts.join().includes("Your earlier turns"));
    const thoughts = server.requests.map(thoughtsIn);
    expect(thoughts.slice(0, compactedAt + 2)).toEqual([0, ...upTo(compactedAt - 1), 0, 1]);
  });

  test("with a budget is turned off for the rest of a compacted run of calls, which cannot begin to think again", async () => {
    const { reader } = pageReader({ pages: 16, words: 250, contextTokens: 3000 });
    const server = await standIn("anthropic", readsPages);
    const options = { thinking: { type: "enabled", budgetTokens: 1024 } };
    const m = { ...server.settings, model: "anthropic/claude-haiku-4-5", options };
    const { outcome } = await runInMemory(reader, "Read.", { models: { m } });
    expect([server.refusals, outcome.output]).toEqual([[], "Read 16 pages."]);
    expect([1, -1].map((at) => server.requests.at(at).body.thinking?.type)).toEqual(["enabled", undefined]);
  });
});

test.each(LANGUAGE_MODELS)(
  "a model object of AI SDK %i for %s finishes a tool loop",
  async (_, provider, make) => {
    const { reader, read } = pageReader({ pages: 12, words: 250, contextTokens: 3000 });
    const server = await standIn(provider, readsPages);
    const { outcome } = await runInMemory(reader, "Read.", {
      models: { m: make(server.connection, server.id) },
    });
    expect(server.refusals).toEqual([]);
    expect([outcome.output, read]).toEqual(["Read 12 pages.", upTo(12)]);
  },
);

test.each(EMBEDDING_MODELS)(
  "an embedding model object of AI SDK %i for %s embeds",
  async (_, provider, make) => {
    const server = await standIn(provider, readsPages);
    const embed = await embedderFor({ embeddings: { e: make(server.connection) } }, "e");
    expect(await embed(["a", "bb"])).toEqual([
      [1, 1, 0],
      [2, 1, 0],
    ]);
  },
);
