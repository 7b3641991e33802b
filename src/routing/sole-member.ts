/** Finds the one member of a team whose job a whole request is. */
import { NEEDS_LEAD } from "../core/classified.js";
import { type Example, trainClassifier } from "./classifier/classifier.js";
import { clausesOf } from "./clauses.js";
import { tokenize } from "./tokens.js";

/** Gives nothing where the lead should be asked. */
export type SoleMember = (request: string) => Promise<string | undefined>;

/** A clause belongs to another member from this confidence on. Greetings and asides score well under it. */
const CLEARLY = 0.8;
/** A clause of at least this many words is unlike all the examples if it scores under this confidence. */
const UNFAMILIAR = { words: 4, confidence: 0.2 };

export async function learnSoleMember(examples: readonly Example[], precision: number): Promise<SoleMember> {
  // With one label, other members' requests show only as low confidence, so the router's higher floor is kept.
  const hasOneLabel = examples.every(({ label }) => label === examples[0]?.label);
  const floor = hasOneLabel ? undefined : floorFor(precision);
  const classifier = await trainClassifier(examples, { precision }, { label: NEEDS_LEAD, floor });
  return async (request) => {
    const { label } = await classifier.classify(request);
    if (label === undefined || label === NEEDS_LEAD) return undefined;
    // A small model often does its own part of a request, and says nothing of the rest.
    for (const clause of clausesOf(request)) {
      const { ranking, confidence } = await classifier.classify(clause);
      if (ranking[0]?.label !== label && confidence >= CLEARLY) return undefined;
      if (hasOneLabel && confidence < UNFAMILIAR.confidence && tokenize(clause).length >= UNFAMILIAR.words)
        return undefined;
    }
    return label;
  };
}

/**
 * A router's floor of 0.85, at its precision of 0.975, lets one guess be six times as doubtful as the average
 * may be. A team keeps that ratio, but never acts on a guess that is more likely wrong than right.
 */
function floorFor(precision: number): number {
  return Math.max(0.5, 1 - 6 * (1 - precision));
}
