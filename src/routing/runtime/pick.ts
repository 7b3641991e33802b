import type { Event } from "../../core/events.js";
import { isList, isObject, type Json, textOf } from "../../core/json.js";
import { isPick, picksOf, type StageResult } from "../../core/kinds/router/picks.js";
import { isWeak, NO_RECORD } from "../../core/policy/records.js";
import { recordedFor } from "../../core/recording.js";
import type { NodeSpec } from "../../core/spec.js";
import { nodeOf, type RouterTask, type RunState } from "../../core/state.js";
import { joined, say, type Words } from "../../core/words/say.js";
import { requestText } from "../../learning/lessons.js";
import { fits } from "../../planning/fit.js";
import { typeOfSchema, typeOfValue } from "../../planning/types.js";
import { SHORT_LIST } from "../../prompts/route.js";
import type { Reservations } from "../../runtime/drive/reservations.js";
import { available, type Member, pin, type Roster, rosterOf, shortListOf } from "../../runtime/members.js";
import type { Services } from "../../runtime/services.js";
import { failWith } from "../../tools/failures.js";
import { matchOf } from "../rules.js";
import { holdAuction } from "./bids.js";
import { classify } from "./learner.js";

/** The most that a model is left to choose from by category, or a person from a list. */
const LONG_LIST = 200;

type Found = StageResult & { readonly trouble?: Words };

/** The stages that call no language model: permission and health, rules, and the classifier. */
export async function pick(
  services: Services,
  reservations: Reservations,
  router: RouterTask,
): Promise<Event[]> {
  const { run, spec, input = null } = router;
  const roster = await rosterOf(services, router);
  const given = typeOfValue(input);
  const takes = (one: NodeSpec): boolean => !one.input || fits(given, typeOfSchema(one.input));
  const eligible = available(roster, run).filter(takes);
  if (eligible.length === 0) {
    failWith(
      "no-member",
      `"${spec.name}" has no member that is healthy, within the requester's scopes, and takes this input.`,
    );
  }
  const text = requestText(input);
  const absent = roster.members.filter((one) => !eligible.includes(one.spec) && takes(one.spec));
  const path = `${router.path}/pick`;
  // In a rehearsal the rules are today's, and what the router had learned is the recording's.
  const recorded = recordedPick(router, path, eligible);
  const taught = recorded?.taught ? recorded : await corrected(services.store, router, eligible, text);
  const ruled = taught ?? byRules(router, eligible, absent, text);
  const { trouble, ...found }: Found =
    withoutClassifier(ruled, recorded) ??
    (await byLearning(services, reservations, router, roster, eligible, ruled));
  const { pins, choices } = offer(run, roster, eligible, { choices: recorded?.choices, ...found }, text);
  const value = { ...(recorded ? found : await unlessWeak(services, router, found, choices)), choices };
  const done: Event = { type: "task.done", path, value };
  if (trouble === undefined) return [...pins, done];
  return [...pins, { type: "alert.raised", path, code: "no-embeddings", message: trouble }, done];
}

function withoutClassifier(ruled?: StageResult, recorded?: StageResult): StageResult | undefined {
  if (ruled?.shortlist.length === 1 || recorded?.stage === "rules") return ruled;
  return recorded?.shortlist.every((name) => ruled?.shortlist.includes(name) ?? true) ? recorded : undefined;
}

/** The members that a person may choose from, and the contracts that the run must pin for them. */
function offer(
  run: RunState,
  roster: Roster,
  eligible: readonly NodeSpec[],
  found: StageResult,
  text: string,
): { pins: Event[]; choices: string[] } {
  const listed = eligible.filter(
    ({ name }) => found.shortlist.includes(name) || found.choices?.includes(name),
  );
  const others = shortListOf(roster, eligible, text, LONG_LIST);
  const nearest = shortListOf(roster, eligible, text, SHORT_LIST * 2);
  const pins = pin(run, found.choice === undefined ? [...new Set([...listed, ...nearest])] : listed);
  const known = (one: NodeSpec): boolean =>
    Object.hasOwn(run.spec.nodes, one.name) ||
    listed.includes(one) ||
    (found.choice === undefined && nearest.includes(one));
  return { pins, choices: [...new Set([...listed, ...others.filter(known)])].map(({ name }) => name) };
}

function recordedPick(router: RouterTask, path: string, among: readonly NodeSpec[]): StageResult | undefined {
  const recorded = recordedFor(router, path);
  const isThere = (member: string): boolean => among.some(({ name }) => name === member);
  return isPick(recorded) && recorded.shortlist.every(isThere) ? recorded : undefined;
}

/** A person's correction of this exact request overrides every rule. */
async function corrected(
  store: Services["store"],
  { run, spec }: RouterTask,
  eligible: readonly NodeSpec[],
  text: string,
): Promise<StageResult | undefined> {
  const exact = run.start.forgets
    ? undefined
    : await store.examples.labelOf(run.start.tenant, spec.name, text);
  if (exact === undefined || !eligible.some(({ name }) => name === exact)) return undefined;
  const reason: Words = { code: "taught" };
  return {
    stage: "classifier",
    choice: exact,
    shortlist: [exact],
    scores: { [exact]: 1 },
    reason,
    taught: true,
  };
}

function byRules(
  { spec, input }: RouterTask,
  eligible: readonly NodeSpec[],
  absent: readonly Member[],
  text: string,
): StageResult | undefined {
  const tags = isObject(input) && isList(input.tags) ? input.tags.map(textOf) : [];
  const own = tags.map((tag) => ({ to: [tag], tags: [tag] }));
  const named = new Map<string, Words>();
  for (const rule of [...spec.rules, ...own]) {
    const why = matchOf(rule, text, tags);
    const meant = (one: NodeSpec): boolean =>
      [one.name, ...(one.tags ?? [])].some((name) => rule.to.includes(name));
    if (why) for (const { name } of eligible.filter(meant)) named.set(name, named.get(name) ?? why);
    const down = why && !eligible.some(meant) && absent.find((one) => !one.healthy && meant(one.spec));
    if (down)
      failWith("no-member", `By ${say(why)} this is for "${down.spec.name}", which is not available.`);
  }
  const [only] = eligible;
  const sole = eligible.length === 1 && only ? only.name : undefined;
  const shortlist = sole ? [sole] : [...named.keys()];
  if (shortlist.length === 0) return undefined;
  const rules = [...new Set(named.values())];
  const reason: Words =
    named.size > 0 ? { code: "matched", rules: joined("both", rules) } : { code: "only-candidate" };
  const scores = Object.fromEntries(shortlist.map((name) => [name, 1 / shortlist.length]));
  return {
    stage: "rules",
    shortlist,
    scores,
    reason,
    ...((named.size > 0 || absent.length === 0) && { ruled: true }),
    ...(shortlist.length === 1 && { choice: shortlist[0] }),
  };
}

async function byLearning(
  services: Services,
  reservations: Reservations,
  router: RouterTask,
  roster: Roster,
  eligible: readonly NodeSpec[],
  ruled?: StageResult,
): Promise<Found> {
  const text = requestText(router.input ?? null);
  const among = ruled ? eligible.filter(({ name }) => ruled.shortlist.includes(name)) : eligible;
  const names = among.map(({ name }) => name);
  const classified = await classify(services, reservations, router, roster, text, names);
  const { label, ranking, reason, taught, ...more } = classified;
  const scores = Object.fromEntries(
    ranking.slice(0, SHORT_LIST).map((one) => [one.label, Math.round(one.score * 1000) / 1000]),
  );
  if (label !== undefined)
    return { stage: "classifier", choice: label, shortlist: [label], scores, reason, ...more };
  // "The blue one" fits nobody's examples. A model that chooses can see what it follows, and without one it stays put.
  const last = router.parent || router.spec.chooser ? undefined : router.run.earlier?.member;
  if (last !== undefined && names.includes(last))
    return {
      stage: "classifier",
      choice: last,
      shortlist: [last],
      scores,
      reason: { code: "same-member" },
      ...more,
    };
  if (ruled) return { ...ruled, ...more };
  // A member with no examples is unknown to the classifier, and is found by its description.
  const untaught = among.filter(({ name }) => !taught.has(name));
  const hasCategories = router.spec.chooser && untaught.some(({ tags }) => tags?.length);
  const described = shortListOf(roster, untaught, text, hasCategories ? LONG_LIST : SHORT_LIST).map(
    ({ name }) => name,
  );
  return { stage: "classifier", shortlist: [...Object.keys(scores), ...described], scores, reason, ...more };
}

/** A member with a weak record is not given work on a guess. It must win the auction, or be chosen by a person. */
async function unlessWeak(
  { store, config }: Pick<Services, "store" | "config">,
  router: RouterTask,
  found: StageResult,
  choices: readonly string[],
): Promise<StageResult> {
  if (found.stage !== "classifier" || found.choice === undefined || config.learning === false) return found;
  const { tenant, requester } = router.run.start;
  const record =
    (await store.records.of(tenant, router.spec.name, requester?.id)).get(found.choice) ?? NO_RECORD;
  if (!isWeak(record)) return found;
  const reason: Words = { code: "fits-but-weak", name: found.choice };
  return {
    stage: found.stage,
    scores: found.scores,
    ...(found.taught && { taught: true }),
    reason,
    shortlist: choices.filter((name) => name in found.scores),
  };
}

export async function auction(services: Services, router: RouterTask): Promise<Json> {
  const picks = picksOf(router);
  const { shortlist = [], ruled, stage } = picks.at(-1) ?? {};
  const candidates = shortlist.map((name) => nodeOf(router.run.spec, name));
  // `ruled` waives approvals, so it comes from today's rules and never from a recording.
  const recorded = recordedPick(router, `${router.path}/auction`, candidates);
  const presumedFit = ruled === true || (stage === "model" && !picks.at(-1)?.narrowed);
  const { winner, scores, reason } =
    recorded?.shortlist.length === candidates.length
      ? { ...recorded, winner: recorded.choice }
      : await holdAuction(services, router, candidates, router.input ?? null, presumedFit);
  const result: StageResult = {
    stage: "auction",
    shortlist,
    scores,
    reason,
    ...(ruled && { ruled }),
    ...(winner !== undefined && { choice: winner }),
  };
  return result;
}
