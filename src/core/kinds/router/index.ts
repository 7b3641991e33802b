import { TOKENS_PER_CALL } from "../../policy/estimate.js";
import { choiceKeyOf, type Recorded } from "../../recording.js";
import type { Audience, Common, ModelSettings } from "../../spec.js";
import { lineage, outputOf, type TaskBase } from "../../state.js";
import { placeOf } from "../graph/place.js";
import type { RunnableKind } from "../kind.js";
import { decideRouter } from "./decide.js";
import { isWork, outputIn, picksOf, type Routing } from "./picks.js";

export interface RouterSpec extends Common {
  readonly kind: "router";
  readonly members: readonly string[];
  readonly admits?: readonly string[];
  readonly rules: readonly RoutingRule[];
  readonly precision: number;
  readonly embeddings?: string;
  /** The model that chooses from a short list. */
  readonly chooser?: ModelSettings;
  readonly bidTimeoutMs: number;
  readonly escalation: Audience;
}

/** It applies if any of its conditions holds. */
export interface RoutingRule {
  /** Members' names or tags. */
  readonly to: readonly string[];
  readonly keywords?: readonly string[];
  readonly pattern?: string;
  /** Tags in the request's own `tags` field. */
  readonly tags?: readonly string[];
}

export interface RouterTask extends TaskBase {
  readonly kind: "router";
  readonly spec: RouterSpec;
  routing?: Routing;
  correction?: { readonly member: string; readonly by: string };
}

export const router: RunnableKind<RouterTask> = {
  create: (base, spec) => Object.assign(base, { kind: "router", spec } as const),
  decide: decideRouter,
  evolve(task, event) {
    if (event.type === "route.chosen") task.routing = event.routing;
    if (event.type === "route.corrected") task.correction = { member: event.member, by: event.by };
  },
  isModelsChoice: ({ routing }) => routing?.stage !== "person" && !routing?.ruled,
  retries: ({ children }) => children.slice(-1),
  madeFrom: ({ children }) => children.slice(-1),
  // Records what the classifier, bidders and people said. A person's choice is kept if the fork reaches its work.
  records(task, { keep, from }) {
    const asked = { name: task.spec.name, input: task.input ?? null };
    const first = task.children.find(isWork);
    return task.children.flatMap((child, at): [string, Recorded][] => {
      if (child.kind === "builtin")
        return keep(child) && outputOf(child) ? [[child.path, { ...asked, output: outputIn(child) }]] : [];
      const isChosen = child !== first || picksOf(task, at).at(-1)?.choice === undefined;
      const isReached = keep(child) || (from && lineage(from).includes(child));
      return isWork(child) && isChosen && isReached
        ? [[choiceKeyOf(child.path), { ...asked, output: child.spec.name }]]
        : [];
    });
  },
  shows(task) {
    const picks = picksOf(task);
    const { stage, choice, scores, reason = "" } = task.routing ?? picks.at(-1) ?? {};
    const choices = picks[0]?.choices ?? [];
    return {
      routing: stage && scores && { stage, choice, scores, reason, choices, corrected: task.correction },
    };
  },
  repeats: true,
  children: {
    roleOf: (_, created) => (created.kind ? undefined : "work"),
    placeOf,
    isMember: (_, child) => isWork(child),
    isLink: (_, child) => isWork(child),
    givesAnswer: (_, child) => isWork(child),
    redoneBy: ({ children }, { index }) => children.slice(0, index),
  },
  parts: (spec) => spec.members,
  model: (spec) => spec.chooser,
  embeddings: ({ embeddings }) => embeddings,
  estimate: ({ chooser, members }, part) =>
    (chooser ? TOKENS_PER_CALL : 0) + Math.max(0, ...members.map((name) => part(name).tokens)),
};
