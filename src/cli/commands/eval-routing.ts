import { resolve } from "node:path";
import { ConvokeError, messageOf } from "../../core/errors.js";
import { isObject, type Json, preview } from "../../core/json.js";
import { plus } from "../../core/policy/reservations.js";
import { NO_USAGE } from "../../core/state.js";
import type { Config } from "../../define/config.js";
import { embedderFor } from "../../define/embedders.js";
import type { Reserve } from "../../models/embeddings.js";
import { shortPath } from "../../project/text.js";
import type { Embed, Example } from "../../routing/classifier/classifier.js";
import { evaluateRouting, type RoutingScores } from "../../routing/evaluate.js";
import { Stop } from "../exit.js";
import type { Flags } from "../flags.js";
import { counted, fields, spending } from "../format.js";
import { readJsonLines } from "../json-text.js";
import { printEither, say } from "../output.js";

interface RoutingFlags extends Flags {
  readonly train: readonly string[];
  readonly valid?: readonly string[];
  readonly test: readonly string[];
  readonly embeddings?: string;
  readonly precision?: number;
  readonly nobody: string;
}

/** Where each label first appeared, so that a second spelling is reported and not taken for a new member. */
type Spellings = Map<string, { readonly label: string; readonly place: string }>;

const SHAPE = 'Each line is one object, such as {"text": "Where is my parcel?", "label": "logistics"}.';

export async function routing(flags: RoutingFlags): Promise<void> {
  const spellings: Spellings = new Map();
  const train = await examplesIn(flags.train, flags.nobody, spellings);
  const valid = flags.valid && (await examplesIn(flags.valid, flags.nobody, spellings));
  const test = await examplesIn(flags.test, flags.nobody, spellings);
  let usage = NO_USAGE;
  const count: Reserve = async () => async (call) => {
    if (call) usage = plus(usage, call);
  };
  const embed = flags.embeddings === undefined ? undefined : await embedderOf(flags.embeddings, flags, count);
  const known = new Set(train.map(({ label }) => label));
  const unseen = [...(valid ?? []), ...test].flatMap(({ label }) =>
    label === null || known.has(label) ? [] : label,
  );
  if (unseen.length > 0) {
    say(`Out of scope, since no training example has the label: ${preview([...new Set(unseen)].join(", "))}`);
  }
  say(`Training on ${counted(train.length, "example")}…`);
  const scores = await evaluateRouting({ train, valid, test, embed, precision: flags.precision });
  printEither(flags, scores, () => report(scores));
  // This command opens no store, so its cost is printed and not entered in the ledger.
  if (usage.modelCalls > 0) say(`Embedding took ${spending(usage)}.`);
  if (scores.threshold === null) say("It settles nothing: too few held-out examples were surely right.");
}

function report(scores: RoutingScores): string {
  const { accuracy, coverage, precision, bestCoverage, inScope, outOfScope, settled, outOfScopeSettled } =
    scores;
  return fields({
    accuracy: `${accuracy.toFixed(4)}  ranked right, of ${inScope} in scope`,
    coverage: `${coverage.toFixed(4)}  settled, of ${inScope} in scope`,
    precision: `${precision.toFixed(4)}  right, of ${settled} settled`,
    "out of scope": outOfScope > 0 && `${outOfScopeSettled} of ${outOfScope} settled, which count as wrong`,
    "best coverage": `${bestCoverage.toFixed(4)}  at the target precision, with the threshold set in hindsight`,
    time: `${scores.decisionMs.toFixed(3)} ms for one decision, the median`,
  });
}

async function examplesIn(
  files: readonly string[],
  nobody: string,
  spellings: Spellings,
): Promise<Example[]> {
  const sets: Example[][] = [];
  for (const file of files) {
    const lines = await readJsonLines(resolve(file), "bad-input");
    if (lines.length === 0)
      throw new ConvokeError("bad-input", `${shortPath(resolve(file))} is empty. ${SHAPE}`);
    const examples = lines.map(({ value, place }) => exampleOf(value, place, spellings));
    sets.push(examples);
  }
  return sets.flat().map(({ text, label }) => ({ text, label: label === nobody ? null : label }));
}

function exampleOf(value: Json, place: string, spellings: Spellings): Example {
  const refuse = (problem: string) => new ConvokeError("bad-input", `${place}  ${problem} ${SHAPE}`);
  if (!isObject(value)) throw refuse("This is not an object.");
  const { text, label } = value;
  if (typeof text !== "string") throw refuse('"text" must be a string.');
  if (label === null) return { text, label };
  const named = typeof label === "string" || typeof label === "number" ? String(label).trim() : "";
  if (named === "") throw refuse('"label" must be a name, a number, or null for nobody.');
  const plain = named
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[.。]$/, "");
  const first = spellings.get(plain) ?? { label: named, place };
  spellings.set(plain, first);
  if (first.label === named) return { text, label: named };
  const problem = `The label "${named}" is "${first.label}" at ${first.place}. Spell it one way.`;
  throw new ConvokeError("bad-input", `${place}  ${problem}`);
}

async function embedderOf(name: string, flags: Flags, reserve: Reserve): Promise<Embed> {
  const embed = await embedderFor(name.includes("/") ? {} : await configOf(flags), name);
  return (texts, signal) =>
    embed(texts, signal, reserve).catch((error) => {
      throw error instanceof ConvokeError ? error : new Stop("model-unavailable", messageOf(error));
    });
}

async function configOf(flags: Flags): Promise<Config> {
  const { findConfig } = await import("../../project/find.js");
  const { loadProject } = await import("../../project/load.js");
  const file = findConfig(flags.config);
  return file ? (await loadProject(file)).config : {};
}
