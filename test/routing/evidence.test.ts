import { describe, expect, test } from "vitest";
import { learnNearness } from "../../src/routing/classifier/nearness.js";
import { byEmbeddings, rank } from "../../src/routing/classifier/ranker.js";
import { dot } from "../../src/routing/classifier/svm.js";
import { centred, meanOf } from "../../src/routing/classifier/vectors.js";
import { learnWording } from "../../src/routing/classifier/wording.js";
import { inSlices } from "../../src/routing/slices.js";

test("wording counts a group's own words for it, and others' words and new ones against it", async () => {
  const texts = ["pay my bill", "pay the bill", "track my parcel", "track the parcel"];
  const wording = await inSlices(
    learnWording(texts.map((text, at) => ({ tokens: text.split(" "), group: at >> 1 }))),
  );
  const of = (text) => wording(new Set(text.split(" ")), 0);
  expect(of("pay bill")).toBeGreaterThan(0);
  expect(of("pay zebra")).toBeLessThan(of("pay my"));
  expect(of("track parcel")).toBeLessThan(0);
  expect(wording(new Set(), 0)).toBe(0);
});

test("nearness is the cosine with the group's nearest example, both measured from the mean", async () => {
  const vectors = [
    [9, 1, 0],
    [9, 0, 1],
    [9, -1, 0],
    [8, 0, -2],
  ].map((numbers) => Float32Array.from(numbers));
  const mean = await inSlices(meanOf(vectors));
  const nearness = await inSlices(
    learnNearness(
      vectors.map((vector, at) => ({ vector, group: at >> 1 })),
      mean,
    ),
  );
  const asked = centred(Float32Array.of(9, 0.2, 1), mean);
  expect(nearness(asked, 0)).toBeCloseTo(dot(asked, centred(vectors[1], mean)), 4);
  expect(nearness(asked, 1)).toBeCloseTo(dot(asked, centred(vectors[2], mean)), 4);
});

describe("held-out requests adjust how much an embedding counts", () => {
  const candidate = (label, score, nearness) => ({
    label,
    evidence: { score, support: 1, wording: 0, nearness, nobody: 0 },
  });
  const candidates = [candidate("scored", 0.85, 0.4), candidate("near", 0.8, 0.6)];
  const taught = (label, count) => inSlices(byEmbeddings(Array(count).fill({ label, candidates })));

  test.each([
    ["near", 0, "near"],
    ["near", 200, "near"],
    ["scored", 1, "near"],
    ["scored", 200, "scored"],
  ])("after %s was right %i times, %s is first", async (label, count, first) => {
    const ranker = await taught(label, count);
    expect(rank(candidates, ranker).ranking[0].label).toBe(first);
  });

  test("but not the chance that a request fits nobody", async () => {
    const total = (ranker) => rank(candidates, ranker).ranking.reduce((sum, { score }) => sum + score, 0);
    expect(total(await taught("scored", 200))).toBeCloseTo(total(await taught("scored", 0)), 10);
  });
});
