import { ConvokeError, messageOf } from "../core/errors.js";
import type { RouterTask } from "../core/state.js";
import type { Config } from "../define/config.js";
import type { Classifier, Embed, Example } from "../routing/classifier.js";

import type { Roster } from "./members.js";
import type { Services } from "./services.js";

export interface Classified {
  readonly label?: string;
  readonly ranking: readonly { readonly label: string; readonly score: number }[];
  readonly reason: string;
  /** The members that it has examples of. */
  readonly taught: ReadonlySet<string>;
}

interface Trained {
  readonly classifier?: Classifier;
  readonly taught: ReadonlySet<string>;
}

/** One router's classifier for one tenant. The last one trained serves while the next is in training. */
interface Slot {
  serving: Promise<Trained>;
  roster: Roster;
  version: string;
  training: boolean;
}

/** Tenants that have taught a router nothing share its classifier. */
const SHARED = "";
const SLOTS_KEPT = 200;
const slots = new WeakMap<Services, Map<string, Slot>>();

export async function classify(
  services: Services,
  router: RouterTask,
  roster: Roster,
  text: string,
  among: readonly string[],
): Promise<Classified> {
  const { store, config } = services;
  const { tenant } = router.run.start;
  const { name, admits } = router.spec;
  const { version } =
    config.learning === false ? { version: SHARED } : await store.examples.standing(tenant, name, text);

  const key = JSON.stringify([name, version === SHARED && !admits ? SHARED : tenant]);
  const slot = slotFor(services, key, roster, version, () => train(services, router, roster, version));
  try {
    return await ask(await slot.serving, text, among);
  } catch (error) {
    // An embedding model that is down leaves the request to the later stages.
    if (error instanceof ConvokeError && error.code === "bad-config") throw error;
    return {
      ranking: [],
      reason: `The classifier could not be used: ${messageOf(error)}`,
      taught: new Set(),
    };
  }
}

async function ask(
  { classifier, taught }: Trained,
  text: string,
  among: readonly string[],
): Promise<Classified> {
  if (!classifier) return { ranking: [], reason: "It has too few examples to learn from.", taught };
  const { label, confidence, ranking } = await classifier.classify(text, among);
  const sure = `The classifier is ${Math.round(confidence * 100)}% sure`;
  return {
    label,
    ranking,
    taught,
    reason: label === undefined ? `${sure}, which is not enough.` : `${sure}.`,
  };
}

function slotFor(
  services: Services,
  key: string,
  roster: Roster,
  version: string,
  begin: () => Promise<Trained>,
): Slot {
  const all = slots.get(services) ?? new Map<string, Slot>();
  slots.set(services, all);
  const known = all.get(key);
  const slot = known ?? { serving: begin(), roster, version, training: false };
  all.delete(key);
  all.set(key, slot);
  const [oldest] = all.keys();
  if (oldest !== undefined && all.size > SLOTS_KEPT) all.delete(oldest);
  // A training that fails is begun again by the next request.
  if (!known) slot.serving.catch(() => all.delete(key));
  if (slot.training || (slot.version === version && sameExamples(slot.roster, roster))) return slot;
  slot.training = true;
  begin()
    .then((trained) => Object.assign(slot, { serving: Promise.resolve(trained), roster, version }))
    .catch(() => {})
    .finally(() => Object.assign(slot, { training: false }));
  return slot;
}

/** A member's health changes the roster, and nothing that was learned. */
function sameExamples(a: Roster, b: Roster): boolean {
  const examples = ({ members }: Roster): string =>
    JSON.stringify(members.map((one) => [one.spec.name, one.examples]));
  return (
    a === b ||
    (a.members.length === b.members.length &&
      (a.members.every((one, at) => one.examples === b.members[at]?.examples) || examples(a) === examples(b)))
  );
}

async function train(
  { store, config }: Services,
  { run, spec }: RouterTask,
  roster: Roster,
  version: string,
): Promise<Trained> {
  const names = new Set(roster.members.map((member) => member.spec.name));
  const corrections = version === SHARED ? [] : await store.examples.list(run.start.tenant, spec.name);
  const corrected = new Set(corrections.map(({ text }) => text));
  const given = roster.members.flatMap((member) =>
    member.examples.map((text): Example => ({ text, label: member.spec.name })),
  );
  const examples = [
    ...given.filter(({ text }) => !corrected.has(text)),
    ...corrections.filter(({ label }) => names.has(label)).map((one) => ({ ...one, corrected: true })),
  ];
  const taught = new Set(examples.flatMap(({ label }) => label ?? []));
  if (taught.size < 2) return { taught: new Set() };
  const { trainClassifier } = await import("../routing/classifier.js");
  const embed = spec.embeddings === undefined ? undefined : await embedderOf(config, spec.embeddings);
  return { classifier: await trainClassifier(examples, { precision: spec.precision, embed }), taught };
}

const embedders = new WeakMap<Config, Map<string, Embed>>();

/** One function for each alias, since examples' vectors are remembered by it across trainings. */
async function embedderOf(config: Config, name: string): Promise<Embed> {
  const { createEmbedder } = await import("../models/embeddings.js");
  const known = embedders.get(config) ?? new Map<string, Embed>();
  const embed = known.get(name) ?? createEmbedder(config.embeddings?.[name] ?? name, { name });
  embedders.set(config, known.set(name, embed));
  return embed;
}
