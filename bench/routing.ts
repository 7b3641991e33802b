import { monitorEventLoopDelay } from "node:perf_hooks";
import { parseArgs } from "node:util";
import { intents, splitOf } from "../checks/routing-sets.js";
import { createEmbedder } from "../src/models/embeddings.js";
import { trainClassifier } from "../src/routing/classifier/classifier.js";
import { shuffle } from "../src/routing/classifier/shuffle.js";
import { embedExamples } from "../src/routing/classifier/vectors.js";
import { scoreClassifier } from "../src/routing/evaluate.js";

/** How many requests arrive between one training and the next. */
const BLOCK = 1000;

const { values } = parseArgs({ options: { curve: { type: "boolean" }, embeddings: { type: "string" } } });
const embed = values.embeddings === undefined ? undefined : createEmbedder(values.embeddings);
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

/** Trains as a router does, with cross-validation, and then decides the validation requests. */
async function speed(set: string) {
  const { train, valid } = splitOf(set);
  // Embedded beforehand, so that training is timed as it is after a correction.
  if (embed) await embedExamples(embed, [...new Set(train.map(({ text }) => text.trim()))]);
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();
  const began = performance.now();
  const classifier = await trainClassifier(train, { embed });
  const seconds = (performance.now() - began) / 1000;
  stalls.disable();
  const times: number[] = [];
  for (const { text } of valid) {
    const asked = performance.now();
    await classifier.classify(text);
    times.push(performance.now() - asked);
  }
  times.sort((a, b) => a - b);
  return {
    set,
    examples: train.length,
    "training, s": seconds.toFixed(1),
    "loop delay p99, ms": (stalls.percentile(99) / 1e6).toFixed(1),
    "longest, ms": (stalls.max / 1e6).toFixed(1),
    "decision p50, ms": times[Math.floor(times.length / 2)]?.toFixed(3),
    "p99, ms": times[Math.floor(times.length * 0.99)]?.toFixed(3),
    "process peak, MB": Math.round(process.resourceUsage().maxRSS / 1024),
  };
}

/** The rest of the training file arrives as requests. Each one passed on becomes an example. */
async function curve(set: string) {
  const examples = intents(set, "train_10");
  const given = examples.length;
  const seen = new Set(examples.map(({ text }) => text));
  const unseen = intents(set, "train").filter(({ text }) => !seen.has(text));
  const stream = shuffle(unseen, 1);
  const rows = [];
  for (let start = 0; start + BLOCK <= stream.length; start += BLOCK) {
    const classifier = await trainClassifier(examples, { embed });
    const block = stream.slice(start, start + BLOCK);
    const { coverage, precision } = await scoreClassifier(classifier, block);
    const corrections = examples.length - given;
    rows.push({
      set,
      before: start,
      corrections,
      "passed on": percent(1 - coverage),
      precision: percent(precision),
    });
    for (const request of block) {
      if ((await classifier.classify(request.text)).label === undefined)
        examples.push({ ...request, corrected: true });
    }
  }
  return rows;
}

if (values.curve) {
  for (const set of ["clinc150", "banking77"]) console.table(await curve(set));
} else {
  const rows = [];
  for (const set of ["clinc150", "banking77", "massive-zh"]) rows.push(await speed(set));
  console.table(rows);
}
