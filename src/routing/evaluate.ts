import { ConvokeError } from "../core/errors.js";
import {
  asKnown,
  type Classifier,
  type Example,
  type TrainOptions,
  trainClassifier,
} from "./classifier/classifier.js";

/** A request is in scope if some training example has its label. Shares are fractions. */
export interface RoutingScores {
  /** Of the requests in scope, the share whose first-ranked label is right, settled or not. */
  readonly accuracy: number;
  /** Of the requests in scope, the share settled. */
  readonly coverage: number;
  /** Of all that were settled, the share right. One out of scope is wrong. 1 if none was settled. */
  readonly precision: number;
  /** The coverage of the best threshold for the target precision, chosen with hindsight on these requests. */
  readonly bestCoverage: number;
  /** Of the requests in scope, the share whose label is among the first five ranked. */
  readonly topFive: number;
  /** The median time for one decision, with its embedding. */
  readonly decisionMs: number;
  /** Null where the classifier settles nothing. */
  readonly threshold: number | null;
  readonly inScope: number;
  readonly outOfScope: number;
  readonly settled: number;
  readonly outOfScopeSettled: number;
}

export interface RoutingSets extends TrainOptions {
  readonly train: readonly Example[];
  readonly test: readonly Example[];
}

interface Result {
  readonly inScope: boolean;
  readonly settled: boolean;
  readonly confidence: number;
  readonly ms: number;
  /** The right label's place in the ranking, from 1, or 0 if it is not there. */
  readonly place: number;
}

export async function evaluateRouting({ train, test, ...options }: RoutingSets): Promise<RoutingScores> {
  const requests = asKnown(test, train);
  if (requests.every(({ label }) => label === null)) {
    const problem = "No test request has a label that a training example has.";
    throw new ConvokeError("bad-input", `${problem} Check that both sets spell their labels alike.`);
  }
  return scoreClassifier(await trainClassifier(train, options), requests, options.signal);
}

/** Requests out of scope have the label null. At least one must be in scope. */
export async function scoreClassifier(
  classifier: Classifier,
  requests: readonly Example[],
  signal?: AbortSignal,
): Promise<RoutingScores> {
  const results: Result[] = [];
  for (const { text, label } of requests) {
    const began = performance.now();
    const { ranking, confidence, label: chosen } = await classifier.classify(text, { signal });
    const ms = performance.now() - began;
    const place = ranking.findIndex((ranked) => ranked.label === label) + 1;
    results.push({ inScope: label !== null, settled: chosen !== undefined, confidence, ms, place });
  }
  const inScope = results.filter((one) => one.inScope);
  const settled = results.filter((one) => one.settled);
  const covered = settled.filter((one) => one.inScope).length;
  const within = (places: number, some: readonly Result[]): number =>
    some.filter(({ place }) => place > 0 && place <= places).length / some.length;
  return {
    accuracy: within(1, inScope),
    coverage: covered / inScope.length,
    precision: settled.length > 0 ? within(1, settled) : 1,
    bestCoverage: mostCovered(results, classifier.precision) / inScope.length,
    topFive: within(5, inScope),
    decisionMs: results.map(({ ms }) => ms).sort((a, b) => a - b)[results.length >> 1] ?? 0,
    threshold: classifier.threshold ?? null,
    inScope: inScope.length,
    outOfScope: results.length - inScope.length,
    settled: settled.length,
    outOfScopeSettled: settled.length - covered,
  };
}

/** The most requests in scope that any one threshold settles at this precision. */
function mostCovered(results: readonly Result[], precision: number): number {
  const ordered = results.toSorted((a, b) => b.confidence - a.confidence);
  let [most, covered, right] = [0, 0, 0];
  for (const [at, { inScope, confidence, place }] of ordered.entries()) {
    covered += Number(inScope);
    right += Number(place === 1);
    if (ordered[at + 1]?.confidence !== confidence && right / (at + 1) >= precision) most = covered;
  }
  return most;
}
