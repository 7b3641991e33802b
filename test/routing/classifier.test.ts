import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { trainClassifier } from "../../src/routing/classifier/classifier.js";
import { requests } from "./requests.js";

const desk = await trainClassifier(requests);
const labelOf = async (text, among?) => (await desk.classify(text, { among })).label;

test.each([
  ["kindly track my parcel", "shipping"],
  ["I need to reset my pasword", "account"],
  ["ＰＡＹ ｍｙ ＩＮＶＯＩＣＥ！", "billing"],
  ["帮我查询包裹吧", "shipping"],
])("%s is settled as %s", async (text, label) => {
  expect(await labelOf(text)).toBe(label);
});

test.each(["how do I bake a cake", "I want to", "我想听音乐", "zebra", "", "?!"])(
  "%j fits nobody, though no example said so",
  async (text) => {
    expect(await labelOf(text)).toBeUndefined();
  },
);

test("a request for two members is passed on, with both at the top", async () => {
  const { label, ranking } = await desk.classify("track my invoice pay my parcel");
  expect([label, ranking[2].label]).toEqual([undefined, "account"]);
});

test("a request whose member is ruled out does not fall to the next best", async () => {
  const { label, ranking } = await desk.classify("please track my parcel", { among: ["billing", "unknown"] });
  expect([label, ranking.map((one) => one.label)]).toEqual([undefined, ["billing"]]);
  expect(await labelOf("please track my parcel", ["billing", "shipping"])).toBe("shipping");
  expect(await desk.classify("please track my parcel", { among: [] })).toEqual({
    ranking: [],
    confidence: 0,
  });
});

test("examples for nobody keep out what would be settled without them", async () => {
  const text = "please pay my invoice in bitcoin";
  const refused = requests.slice(0, 8).map((one) => ({ text: `${one.text} in bitcoin`, label: null }));
  const { label, ranking } = await (await trainClassifier([...requests, ...refused])).classify(text);
  expect([await labelOf(text), label, ranking.length]).toEqual(["billing", undefined, 3]);
});

describe("with too little to calibrate on", () => {
  const few = requests.filter((_, at) => at % 4 === 0);

  test.each([
    ["a few examples", few],
    ["copies of a few examples", Array(20).fill(few).flat()],
    ["one label", requests.map(({ text }) => ({ text, label: "billing" }))],
  ])("%s rank, and settle nothing", async (_, examples) => {
    const classifier = await trainClassifier(examples);
    const { label, ranking } = await classifier.classify("please pay my invoice");
    expect([classifier.threshold, label, ranking[0].label]).toEqual([undefined, undefined, "billing"]);
  });

  test("no examples give no ranking", async () => {
    expect(await (await trainClassifier([])).classify("hello")).toEqual({ ranking: [], confidence: 0 });
  });
});

test("labels that are often wrong settle only at a precision that allows for it", async () => {
  const valid = requests.map((one, at) => (at % 8 === 0 ? { ...one, label: "unheard of" } : one));
  const doubled = [
    ...valid,
    ...requests.map(({ text }, at) => ({ text, label: requests.at(-at - 1).label })),
  ];
  expect((await trainClassifier(requests, { valid: doubled })).threshold).toBeUndefined();
  expect((await trainClassifier(requests, { valid, precision: 0.7 })).threshold).toBeDefined();
  await expect(trainClassifier(requests, { precision: 97.5 })).rejects.toThrow("Give a fraction");
});

test("training twice gives the same decisions, which are well formed for any text", async () => {
  const again = await trainClassifier(requests);
  const texts = fc.tuple(fc.constantFrom("", "pay ", "包裹"), fc.string({ unit: "binary" }));
  const property = fc.asyncProperty(texts, async (parts) => {
    const decision = await desk.classify(parts.join(""));
    const scores = decision.ranking.map(({ score }) => score);
    expect(await again.classify(parts.join(""))).toEqual(decision);
    expect(scores).toEqual(scores.toSorted((a, b) => b - a));
    expect([decision.confidence, ...scores].every((share) => share >= 0 && share <= 1)).toBe(true);
  });
  await fc.assert(property, { seed: 1 });
});

test("only the start of a very long request is read", async () => {
  const start = "track my parcel ".repeat(100);
  expect(await desk.classify(start + "pay my invoice ".repeat(500_000))).toEqual(await desk.classify(start));
});

test("training can be aborted while it is under way", async () => {
  const stop = new AbortController();
  const training = trainClassifier(requests, { signal: stop.signal });
  setImmediate(() => stop.abort(new Error("Enough.")));
  await expect(training).rejects.toThrow("Enough.");
});

describe("with embeddings", () => {
  const MEANINGS = [/invoice|bill|charge|发票|账单|receipt/, /parcel|delivery|courier|包裹|配送|package/];
  /** A stand-in that knows two synonyms. Like some real models, it puts all texts close together. */
  const vectorOf = (text) => [10, ...MEANINGS.map((meaning) => Number(meaning.test(text)))];
  const standIn = () => vi.fn(async (texts) => texts.map(vectorOf));

  test("a word that no example has is ranked by its meaning", async () => {
    const classifier = await trainClassifier(requests, { embed: standIn() });
    const first = async (text) => (await classifier.classify(text)).ranking[0].label;
    expect([await first("my receipt"), await first("my package")]).toEqual(["billing", "shipping"]);
    expect((await classifier.classify(" ")).label).toBeUndefined();
  });

  test.each([
    ["noise", (text) => [...createHash("sha256").update(text).digest()]],
    ["one vector for all", () => [1, 2, 3]],
  ])("a model that gives %s is left out, and is not called again", async (_, give) => {
    const embed = vi.fn(async (texts) => texts.map(give));
    const classifier = await trainClassifier(requests, { embed });
    embed.mockClear();
    expect(await classifier.classify("track my parcel")).toEqual(await desk.classify("track my parcel"));
    expect(embed).not.toHaveBeenCalled();
  });

  test("training again embeds only what is new, also after a failure", async () => {
    const embed = standIn();
    embed.mockImplementationOnce(embed.getMockImplementation()).mockRejectedValueOnce(new Error("Down."));
    await expect(trainClassifier(requests, { embed })).rejects.toThrow("Down.");
    await trainClassifier(requests, { embed });
    await trainClassifier([...requests, { text: "new", label: "billing" }], { embed });
    expect(embed.mock.calls.map(([texts]) => texts.length)).toEqual([100, 8, 8, 1]);
  });

  test.each([
    ["1 vectors for 100 texts", () => [[1]]],
    ["a vector of 1 numbers after one of 2", (texts) => texts.map((_, at) => (at ? [1] : [1, 2]))],
    ["NaN", (texts) => texts.map(() => [Number.NaN])],
  ])("a model that gives %s is refused", async (fault, give) => {
    await expect(trainClassifier(requests, { embed: async (texts) => give(texts) })).rejects.toThrow(fault);
  });
});
