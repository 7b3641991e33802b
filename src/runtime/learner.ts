import { ConvokeError, messageOf } from "../core/errors.js";
import type { CallUsage } from "../core/model.js";
import type { RouterTask } from "../core/state.js";
import type { Config } from "../define/config.js";
import type { Embedder } from "../models/embeddings.js";
import type { Classifier, Embed, Example } from "../routing/classifier.js";
import { within } from "../time/clock.js";
import type { Roster } from "./members.js";
import type { Services } from "./services.js";

export interface Classified {
  readonly label?: string;
  readonly ranking: readonly { readonly label: string; readonly score: number }[];
  readonly reason: string;
  /** The members that it has examples of. */
  readonly taught: ReadonlySet<string>;
  readonly usage?: CallUsage;
}

interface Trained {
  readonly classifier?: Classifier;
  readonly embedder?: Embedder;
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
/** How long a request waits for a first training, or for its embedding. Less than a chore may take. */
const PATIENCE_MS = 50_000;
const slots = new WeakMap<Services, Map<string, Slot>>();

export async function classify(
  services: Services,
  router: RouterTask,
  roster: Roster,
  text: string,
  among: readonly string[],
): Promise<Classified> {
  const { store, config, clock } = services;
  const { tenant } = router.run.start;
  const { name, admits } = router.spec;
  const { version } =
    config.learning === false ? { version: SHARED } : await store.examples.standing(tenant, name, text);

  const keyOf = (owner: string): string => JSON.stringify([name, owner]);
  const key = keyOf(version === SHARED && !admits ? SHARED : tenant);
  const begin = () => train(services, router, roster, version);
  const { serving } = slotFor(services, key, keyOf(SHARED), { roster, version }, begin);
  const patience = new AbortController();
  try {
    return await within(clock, PATIENCE_MS, ask(serving, text, among, patience.signal), () => {
      patience.abort();
      return abstaining("The classifier was not ready in time.");
    });
  } catch (error) {
    // An embedding model that is down leaves the request to the later stages.
    if (error instanceof ConvokeError && error.code === "bad-config") throw error;
    return abstaining(`The classifier could not be used: ${messageOf(error)}`);
  }
}

function abstaining(reason: string): Classified {
  return { ranking: [], reason, taught: new Set() };
}

async function ask(
  serving: Promise<Trained>,
  text: string,
  among: readonly string[],
  signal: AbortSignal,
): Promise<Classified> {
  const { classifier, embedder, taught } = await serving;
  if (!classifier) return abstaining("It has too few examples to learn from.");
  signal.throwIfAborted();
  const billed: CallUsage[] = [];
  const embed: Embed | undefined =
    embedder && ((texts) => embedder(texts, signal, (usage) => billed.push(usage)));
  const { label, confidence, ranking } = await classifier.classify(text, { among, embed });
  const sure = `The classifier is ${Math.round(confidence * 100)}% sure`;
  const reason = label === undefined ? `${sure}, which is not enough.` : `${sure}.`;
  return { label, ranking, taught, reason, usage: billed[0] };
}

/** A tenant's first classifier of its own trains while the one under `sharedKey` goes on serving. */
function slotFor(
  services: Services,
  key: string,
  sharedKey: string,
  { roster, version }: Pick<Slot, "roster" | "version">,
  begin: () => Promise<Trained>,
): Slot {
  const all = slots.get(services) ?? new Map<string, Slot>();
  slots.set(services, all);
  const shared = all.get(sharedKey);
  const known = all.get(key) ?? (shared && { ...shared, training: false });
  const slot = known ?? { serving: begin(), roster, version, training: false };
  // A training that fails is begun again by the next request.
  if (!all.delete(key)) slot.serving.catch(() => all.get(key) === slot && all.delete(key));
  all.set(key, slot);
  const [oldest] = all.keys();
  if (oldest !== undefined && all.size > SLOTS_KEPT) all.delete(oldest);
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
  { store, config, catalog }: Services,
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
  const strangers = catalog.find(spec.name)?.code.outOfScope?.map((text) => ({ text, label: null })) ?? [];
  const examples = [
    ...[...given, ...strangers].filter(({ text }) => !corrected.has(text)),
    ...corrections.filter(({ label }) => names.has(label)).map((one) => ({ ...one, corrected: true })),
  ];
  const taught = new Set(examples.flatMap(({ label }) => label ?? []));
  if (taught.size < 2) return { taught: new Set() };
  const { trainClassifier } = await import("../routing/classifier.js");
  const embedder = spec.embeddings === undefined ? undefined : await embedderOf(config, spec.embeddings);
  const classifier = await trainClassifier(examples, { precision: spec.precision, embed: embedder });
  return { classifier, embedder, taught };
}

const embedders = new WeakMap<Config, Map<string, Embedder>>();

/** One function for each alias, since examples' vectors are remembered by it across trainings. */
async function embedderOf(config: Config, name: string): Promise<Embedder> {
  const { createEmbedder } = await import("../models/embeddings.js");
  const known = embedders.get(config) ?? new Map<string, Embedder>();
  const embed = known.get(name) ?? createEmbedder(config.embeddings?.[name] ?? name, { name });
  embedders.set(config, known.set(name, embed));
  return embed;
}
