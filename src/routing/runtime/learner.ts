/** A router's classifier stage. */

import { remembered } from "../../core/collections/maps.js";
import { messageOf } from "../../core/errors.js";
import { childOf, type RouterTask } from "../../core/state.js";
import type { Words } from "../../core/words/say.js";
import { embedderFor } from "../../define/embedders.js";
import type { Embedder } from "../../models/embeddings.js";
import type { Reservations } from "../../runtime/drive/reservations.js";
import type { Roster } from "../../runtime/members.js";
import type { Services } from "../../runtime/services.js";
import { tenantReserver } from "../../runtime/spending/daily-budget.js";
import { reserverFor } from "../../runtime/spending/payment.js";
import { within } from "../../time/clock.js";
import type { Classifier, Embed, Example } from "../classifier/classifier.js";
import { classifierCache, type Source } from "./classifiers.js";

interface Trained {
  /** Absent until two members have examples. */
  readonly classifier?: Classifier;
  readonly embedder?: Embedder;
  /** The members that it has examples of. */
  readonly taught: ReadonlySet<string>;
}

interface Verdict {
  readonly label?: string;
  readonly ranking: readonly { readonly label: string; readonly score: number }[];
  readonly reason: Words;
  /** The members that it has examples of. */
  readonly taught: ReadonlySet<string>;
}

export interface Classified extends Verdict {
  /** Why it went by words alone, though the router has an embedding model. */
  readonly trouble?: Words;
}

/** How long a request waits for a first training or an embedding, and how long in all. A hook has 60 s. */
const PATIENCE_MS = { first: 45_000, inAll: 55_000 };
/** After one request has waited in vain for an embedding model, others go without it for this long. */
const PAUSE_MS = 30_000;
const pauses = new WeakMap<Services, Map<string, number>>();
const classifierFor = classifierCache(train);

export async function classify(
  services: Services,
  reservations: Reservations,
  router: RouterTask,
  roster: Roster,
  text: string,
  among: readonly string[],
): Promise<Classified> {
  const { store, config, clock } = services;
  const { tenant, rehearsal } = router.run.start;
  const { name } = router.spec;
  const corrections = config.learning === false ? undefined : await store.examples.standing(tenant, name);
  const pick = childOf(router, "pick") ?? router;

  /** Gives nothing if it takes too long. A training goes on, for later requests. */
  function consult(ms: number, embeddings?: string): Promise<Verdict | undefined> {
    const patience = new AbortController();
    const asking = classifierFor(services, router, { roster, taught: corrections, embeddings }).then(
      (trained) => {
        const { embedder } = trained;
        const signal = AbortSignal.any([patience.signal, reservations.signal]);
        const reserve = reserverFor(services, reservations, pick, signal);
        const embed: Embed | undefined = embedder && ((texts) => embedder(texts, signal, reserve));
        patience.signal.throwIfAborted();
        return ask(trained, text, among, embed);
      },
    );
    return within<Verdict | undefined>(clock, ms, asking, () => void patience.abort());
  }

  const embeddings = rehearsal?.offline ? undefined : router.spec.embeddings;
  if (embeddings === undefined) return (await consult(PATIENCE_MS.first)) ?? NOT_READY;
  const paused = remembered(pauses, services, () => new Map());
  const began = clock.now();
  const isPaused = began < (paused.get(name) ?? 0);
  const first = isPaused ? undefined : await consult(PATIENCE_MS.first, embeddings).catch(messageOf);
  if (first === undefined && !isPaused) paused.set(name, clock.now() + PAUSE_MS);
  if (typeof first === "object") return first;
  const trouble: Words = [{ code: "no-embeddings", name }, first ?? { code: "embeddings-late" }];
  const byWords = await consult(began + PATIENCE_MS.inAll - clock.now());
  return { ...(byWords ?? NOT_READY), trouble };
}

const NOT_READY: Verdict = {
  ranking: [],
  reason: { code: "classifier-late" },
  taught: new Set(),
};

async function ask(
  { classifier, taught }: Trained,
  text: string,
  among: readonly string[],
  embed?: Embed,
): Promise<Verdict> {
  if (!classifier) return { ranking: [], reason: { code: "too-few-examples" }, taught };
  const { label, confidence, ranking } = await classifier.classify(text, { among, embed });
  const code = label === undefined ? "classifier-unsure" : "classifier-sure";
  return { label, ranking, taught, reason: { code, percent: Math.round(confidence * 100) } };
}

async function train(services: Services, { run, spec }: RouterTask, source: Source): Promise<Trained> {
  const { store, config, catalog } = services;
  const { members } = source.roster;
  const names = new Set(members.map((member) => member.spec.name));
  const corrections = source.taught ? await store.examples.list(run.start.tenant, spec.name) : [];
  const corrected = new Set(corrections.map(({ text }) => text));
  const given = members.flatMap((member) =>
    member.examples.map((text): Example => ({ text, label: member.spec.name })),
  );
  const strangers = catalog.find(spec.name)?.code.outOfScope?.map((text) => ({ text, label: null })) ?? [];
  const examples = [
    ...[...given, ...strangers].filter(({ text }) => !corrected.has(text)),
    ...corrections.filter(({ label }) => names.has(label)),
  ];
  const taught = new Set(examples.flatMap(({ label }) => label ?? []));
  if (taught.size < 2) return { taught: new Set() };
  const { trainClassifier } = await import("../classifier/classifier.js");
  const embedder = source.embeddings === undefined ? undefined : await embedderFor(config, source.embeddings);
  // The examples serve all later runs, and training outlasts the one that began it, so its tenant pays.
  const spender = { tenant: run.start.tenant, runId: `${spec.name} examples`, agent: spec.name };
  const reserve = tenantReserver(services.payer ?? services, spender);
  const through: Embed | undefined = embedder && ((texts) => embedder(texts, undefined, reserve));
  const classifier = await trainClassifier(examples, { precision: spec.precision, embed: embedder, through });
  return { classifier, embedder, taught };
}
