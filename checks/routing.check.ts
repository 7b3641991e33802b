import { expect, test } from "vitest";
import { createEmbedder } from "../src/models/embeddings.js";
import { evaluateRouting } from "../src/routing/evaluate.js";
import { splitOf } from "./routing-sets.js";

/** Set it to local/Xenova/all-MiniLM-L6-v2 to check the figures with that model too. */
const model = process.env.CONVOKE_EMBEDDINGS;

/** What docs/routing-accuracy.md reports: accuracy, coverage and precision. */
const REPORTED = [
  { set: "clinc150", figures: [0.936, 0.83, 0.977] },
  { set: "banking77", figures: [0.919, 0.802, 0.985] },
  { set: "massive-zh", figures: [0.845, 0.611, 0.974] },
  { set: "clinc150", embedded: true, figures: [0.959, 0.919, 0.976] },
  { set: "banking77", embedded: true, figures: [0.942, 0.885, 0.982] },
  { set: "massive-zh", embedded: true, figures: [0.843, 0.615, 0.974] },
];

for (const { set, embedded, figures } of REPORTED) {
  const options = { skip: Boolean(embedded && !model), timeout: 1_800_000 };
  test(`${set} scores as documented with ${embedded ? "embeddings" : "no model"}`, options, async () => {
    const embed = embedded && createEmbedder(model);
    const { accuracy, coverage, precision } = await evaluateRouting({ ...splitOf(set), embed });
    expect([accuracy, coverage, precision]).toEqual(figures.map((figure) => expect.closeTo(figure, 3)));
  });
}
