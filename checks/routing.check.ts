import { expect, test } from "vitest";
import { createEmbedder } from "../src/models/embeddings.js";
import { evaluateRouting } from "../src/routing/evaluate.js";
import { splitOf } from "./routing-sets.js";

/** Such as local/Xenova/all-MiniLM-L6-v2. Without it, only the classifier that needs no model is checked. */
const model = process.env.CONVOKE_EMBEDDINGS;

const TARGETS = [
  { set: "clinc150", least: { accuracy: 0.93, coverage: 0.8, precision: 0.975 } },
  { set: "banking77", least: { accuracy: 0.91 } },
  { set: "massive-zh", least: { accuracy: 0.84 } },
  { set: "clinc150", embedded: true, least: { accuracy: 0.96, coverage: 0.9, precision: 0.975 } },
  { set: "banking77", embedded: true, least: { accuracy: 0.93 } },
];

for (const { set, embedded, least } of TARGETS) {
  const options = { skip: embedded && !model, timeout: 1_800_000 };
  test(`${set} meets its targets with ${embedded ? "an embedding model" : "no model"}`, options, async () => {
    const scores = await evaluateRouting({ ...splitOf(set), embed: embedded && createEmbedder(model) });
    console.table(scores);
    for (const [name, target] of Object.entries(least))
      expect.soft(scores[name], name).toBeGreaterThanOrEqual(target);
  });
}
