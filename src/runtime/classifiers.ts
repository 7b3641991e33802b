/** Trains routers' classifiers, and keeps them in memory. */
import type { RouterTask } from "../core/state.js";
import { embedderFor } from "../define/embedders.js";
import type { Embedder } from "../models/embeddings.js";
import type { Classifier, Example } from "../routing/classifier.js";
import type { Taught } from "../store/learning.js";
import type { Roster } from "./members.js";
import type { Services } from "./services.js";

export interface Trained {
  /** Absent until two members have examples. */
  readonly classifier?: Classifier;
  readonly embedder?: Embedder;
  /** The members that it has examples of. */
  readonly taught: ReadonlySet<string>;
}

/** What a classifier is trained on. */
export interface Source {
  readonly roster: Roster;
  /** Absent where the tenant has taught the router nothing. */
  readonly corrections?: Taught;
  readonly embeddings?: string;
}

/** One router's classifier for one tenant. The last one trained serves while the next is in training. */
interface Slot {
  serving: Promise<Trained>;
  source: Source;
  training: boolean;
}

interface Shelf {
  readonly all: Map<string, Slot>;
  /** A tenant whose first correction is older than this may have had a classifier that is no longer here. */
  completeSince: number;
}

const SLOTS_KEPT = 200;
const shelves = new WeakMap<Services, Shelf>();

/** The latest classifier. If it is out of date, the next begins to train. Only a first one is waited for. */
export function classifierFor(services: Services, router: RouterTask, source: Source): Promise<Trained> {
  const now = services.clock.now();
  const shelf = shelves.get(services) ?? { all: new Map<string, Slot>(), completeSince: now };
  shelves.set(services, shelf);
  const { all } = shelf;
  const { name, admits } = router.spec;
  const keyOf = (tenant?: string): string => JSON.stringify([name, source.embeddings, tenant]);
  // Tenants that have taught a router nothing share its classifier, unless their own agents can join.
  const key = keyOf(source.corrections || admits ? router.run.start.tenant : undefined);
  const own = all.get(key);
  // The shared one goes on serving a tenant only until its first corrections are learned.
  const isNewlyTaught = (source.corrections?.firstAt ?? 0) >= shelf.completeSince;
  const shared = isNewlyTaught ? all.get(keyOf()) : undefined;
  const begin = (): Promise<Trained> => train(services, router, source);
  const slot =
    own && !wasReset(own.source, source)
      ? own
      : { ...(shared ?? { serving: begin(), source }), training: false };
  // A first training that fails is begun again by the next request.
  if (slot !== own) slot.serving.catch(() => all.get(key) === slot && all.delete(key));
  all.delete(key);
  all.set(key, slot);
  const [oldest] = all.keys();
  if (oldest !== undefined && all.size > SLOTS_KEPT) {
    all.delete(oldest);
    shelf.completeSince = now;
  }
  if (!slot.training && !isSame(slot.source, source)) {
    slot.training = true;
    begin()
      .then((trained) => Object.assign(slot, { serving: Promise.resolve(trained), source }))
      .catch(() => {})
      .finally(() => Object.assign(slot, { training: false }));
  }
  return slot.serving;
}

/** None of the corrections that it learned is left. */
function wasReset({ corrections: then }: Source, { corrections: now }: Source): boolean {
  return then !== undefined && (now === undefined || now.firstAt > then.lastAt);
}

/** A member's health changes the roster, and nothing that was learned. */
function isSame(then: Source, now: Source): boolean {
  const [a, b] = [then.roster, now.roster];
  const examples = ({ members }: Roster): string =>
    JSON.stringify(members.map((one) => [one.spec.name, one.examples]));
  if (then.corrections?.version !== now.corrections?.version) return false;
  return (
    a === b ||
    (a.members.length === b.members.length &&
      (a.members.every((one, at) => one.examples === b.members[at]?.examples) || examples(a) === examples(b)))
  );
}

async function train(
  { store, config, catalog }: Services,
  { run, spec }: RouterTask,
  source: Source,
): Promise<Trained> {
  const { members } = source.roster;
  const names = new Set(members.map((member) => member.spec.name));
  const corrections = source.corrections ? await store.examples.list(run.start.tenant, spec.name) : [];
  const corrected = new Set(corrections.map(({ text }) => text));
  const given = members.flatMap((member) =>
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
  const embedder = source.embeddings === undefined ? undefined : await embedderFor(config, source.embeddings);
  const classifier = await trainClassifier(examples, { precision: spec.precision, embed: embedder });
  return { classifier, embedder, taught };
}
