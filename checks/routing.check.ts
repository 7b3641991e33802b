import { expect, test } from "vitest";
import { createEmbedder } from "../src/models/embeddings.js";
import { evaluateRouting } from "../src/routing/evaluate.js";
import { splitOf } from "./routing-sets.js";

/** Set it to local/Xenova/all-MiniLM-L6-v2 to check the figures with that model too. */
const model = process.env.CONVOKE_EMBEDDINGS;

/** What docs/routing-accuracy.md reports: accuracy, coverage, precision and best coverage. */
const REPORTED = [
  { set: "clinc150", figures: [0.936, 0.83, 0.977, 0.839] },
  { set: "banking77", figures: [0.919, 0.802, 0.985, 0.858] },
  { set: "massive-zh", figures: [0.845, 0.611, 0.974, 0.603] },
  { set: "clinc150", embedded: true, figures: [0.964, 0.93, 0.9745, 0.929] },
  { set: "banking77", embedded: true, figures: [0.943, 0.869, 0.985, 0.92] },
  { set: "massive-zh", embedded: true, figures: [0.845, 0.611, 0.974, 0.603] },
];

for (const { set, embedded, figures } of REPORTED) {
  const options = { skip: Boolean(embedded && !model), timeout: 1_800_000 };
  test(`${set} scores as documented with ${embedded ? "embeddings" : "no model"}`, options, async () => {
    const embed = embedded && createEmbedder(model);
    const { accuracy, coverage, precision, bestCoverage } = await evaluateRouting({ ...splitOf(set), embed });
    expect([accuracy, coverage, precision, bestCoverage]).toEqual(
      figures.map((figure) => expect.closeTo(figure, 3)),
    );
  });
}
