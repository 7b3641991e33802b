import { parseArgs } from "node:util";
import { readData } from "../checks/data.js";
import { intents } from "../checks/routing-sets.js";
import { createEmbedder } from "../src/models/embeddings.js";
import type { Example } from "../src/routing/classifier/classifier.js";
import { trainExaminer } from "../src/routing/classifier/evidence.js";
import { type Choice, fitWeights } from "../src/routing/classifier/fit.js";
import { TERMS, termsOf } from "../src/routing/classifier/ranker.js";
import { shuffle } from "../src/routing/classifier/shuffle.js";
import { embedExamples } from "../src/routing/classifier/vectors.js";
import { inSlices } from "../src/routing/slices.js";

// Fits the weights in src/routing/classifier/ranker.ts by maximum likelihood. It reads no test file.

/** Requests that fit nobody are weighted to this share of each task that has any. */
const STRANGER_SHARE = 1 / 6;

const { values } = parseArgs({ options: { embeddings: { type: "string" } } });
const embed = values.embeddings === undefined ? undefined : createEmbedder(values.embeddings);

interface Task {
  readonly train: Example[];
  readonly asked: Example[];
}

function fewOf(examples: Example[], each: number): Example[] {
  const counts = new Map<string | null, number>();
  return shuffle([...examples], 7).filter(({ label }) => {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    return (counts.get(label) ?? 0) <= each;
  });
}

/** A fifth of the examples is asked, and one label in ten is never taught, which makes near strangers. */
function withUntaught(examples: Example[]): Task {
  const labels = [...new Set(examples.map(({ label }) => label))].sort();
  const mixed = shuffle([...examples], 3);
  const train = mixed.filter(({ label }, at) => at % 5 > 0 && labels.indexOf(label) % 10 !== 1);
  return { train, asked: mixed.filter((_, at) => at % 5 === 0) };
}

/** Many examples and few, narrow intents and broad agents, with and without examples for nobody. */
function tasks(): Task[] {
  const clinc = (...files: string[]) => intents("clinc150", ...files);
  const domains = Object.entries<string[]>(JSON.parse(readData("intents", "clinc150", "domains.json")));
  const broad = (examples: Example[]) =>
    examples.map(({ text, label }) => ({
      text,
      label: domains.find(([, own]) => own.includes(label ?? ""))?.[0] ?? null,
    }));
  const asked = clinc("valid", "oos_train", "oos_valid");
  const three = domains.slice(0, 3).map(([name]) => name);
  return [
    { train: clinc("train", "oos_train"), asked: clinc("valid", "oos_valid") },
    { train: clinc("train", "oos_valid"), asked: clinc("valid", "oos_train") },
    { train: fewOf(clinc("train"), 10), asked },
    { train: fewOf(broad(clinc("train")), 300), asked: broad(asked) },
    {
      train: fewOf(broad(clinc("train")), 60).filter(({ label }) => three.includes(label ?? "")),
      asked: broad(asked),
    },
    // The embedding model is taken to be English. The weights for it are for text that it can read.
    ...(embed ? ["banking77"] : ["banking77", "massive-zh"]).flatMap((set) => [
      { train: intents(set, "train"), asked: intents(set, "valid") },
      { train: fewOf(intents(set, "train"), 10), asked: intents(set, "valid") },
      withUntaught(intents(set, "train")),
    ]),
  ];
}

/** Every task weighs the same. */
async function choicesOf({ train, asked }: Task): Promise<Choice[]> {
  const texts = [...train, ...asked].map(({ text }) => text.trim());
  const vectors = embed && (await embedExamples(embed, texts));
  const vectorOf = (text: string) => vectors?.get(text.trim()) ?? new Float32Array();
  const examine = await inSlices(trainExaminer(train.map((one) => ({ ...one, vector: vectorOf(one.text) }))));
  const taught = new Set(train.flatMap(({ label }) => label ?? []));
  const own = asked.filter(({ label }) => taught.has(label ?? "")).length;
  return asked.map(({ text, label }) => {
    const candidates = examine(text, vectorOf(text));
    return {
      // The first row is "none of them".
      rows: [TERMS.map(() => 0), ...candidates.map(termsOf)],
      right: candidates.findIndex((one) => one.label === label) + 1,
      weight: taught.has(label ?? "") ? (1 - STRANGER_SHARE) / own : STRANGER_SHARE / (asked.length - own),
    };
  });
}

let choices: Choice[] = [];
for (const task of tasks()) choices = choices.concat(await choicesOf(task));
// So wide a prior only leaves a term that never varies at 0.
const priors = TERMS.map(() => ({ mean: 0, deviation: 30_000 }));
const weights = await inSlices(fitWeights(choices, priors));
console.log(Object.fromEntries(TERMS.map((term, at) => [term, Number(weights[at]?.toFixed(2))])));
