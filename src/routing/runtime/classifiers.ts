/** Keeps routers' and teams' classifiers in memory, and trains them again when what they learn from changes. */

import { remembered } from "../../core/collections/maps.js";
import type { RouterTask, TeamTask } from "../../core/state.js";
import type { Report } from "../../define/faults.js";
import type { Roster } from "../../runtime/members.js";
import type { Services } from "../../runtime/services.js";
import type { Taught } from "../../store/learning.js";

/** What a classifier is trained on. */
export interface Source {
  readonly roster: Roster;
  /** The tenant's lessons: a router's corrections, or a lead's plans. Absent where there are none. */
  readonly taught?: Taught;
  readonly embeddings?: string;
}

/** One router's or team's classifier for one tenant. The last one trained serves while the next is in training. */
interface Slot<Trained> {
  serving: Promise<Trained>;
  source: Source;
  training: boolean;
}

interface Shelf<Trained> {
  readonly all: Map<string, Slot<Trained>>;
  /** A tenant whose first lesson is older than this may have had a classifier that is no longer here. */
  completeSince: number;
}

const SLOTS_KEPT = 200;

type Train<Owner, Trained> = (services: Services, owner: Owner, source: Source) => Promise<Trained>;

/** Gives a function like `train` that remembers its results, for each app apart. */
export function classifierCache<Owner extends RouterTask | TeamTask, Trained>(
  train: Train<Owner, Trained>,
): Train<Owner, Trained> {
  const shelves = new WeakMap<Services, Shelf<Trained>>();
  return (services, owner, source) => {
    const now = services.clock.now();
    const shelf = remembered(shelves, services, () => ({ all: new Map(), completeSince: now }));
    return latest(shelf, owner, source, now, () => train(services, owner, source), services.faults.report);
  };
}

/** The latest classifier. If it is out of date, the next begins to train. Only a first one is waited for. */
function latest<Trained>(
  shelf: Shelf<Trained>,
  owner: RouterTask | TeamTask,
  source: Source,
  now: number,
  begin: () => Promise<Trained>,
  report: Report,
): Promise<Trained> {
  const { all } = shelf;
  const { name, admits } = owner.spec;
  const keyOf = (tenant?: string): string => JSON.stringify([name, source.embeddings, tenant]);
  // Tenants that have taught it nothing share one classifier, unless their own agents can join.
  const key = keyOf(source.taught || admits ? owner.run.start.tenant : undefined);
  const own = all.get(key);
  // The shared one goes on serving a tenant only until its first lessons are learned.
  const isNewlyTaught = (source.taught?.firstAt ?? 0) >= shelf.completeSince;
  const shared = isNewlyTaught ? all.get(keyOf()) : undefined;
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
      .catch(report(`The classifier of "${name}" could not be trained again`))
      .finally(() => Object.assign(slot, { training: false }));
  }
  return slot.serving;
}

/** None of the lessons that it learned is left. */
function wasReset({ taught: then }: Source, { taught: now }: Source): boolean {
  return then !== undefined && (now === undefined || now.firstAt > then.lastAt);
}

/** A member's health changes the roster, and nothing that was learned. */
function isSame(then: Source, now: Source): boolean {
  const [a, b] = [then.roster, now.roster];
  const examples = ({ members }: Roster): string =>
    JSON.stringify(members.map((one) => [one.spec.name, one.examples]));
  if (then.taught?.version !== now.taught?.version) return false;
  return (
    a === b ||
    (a.members.length === b.members.length &&
      (a.members.every((one, at) => one.examples === b.members[at]?.examples) || examples(a) === examples(b)))
  );
}
