import { isDeepStrictEqual } from "node:util";
import type { Ask, RunSummary } from "convoke";
import { sql } from "kysely";
import type { Event } from "../../src/core/events.js";
import { due } from "../../src/core/policy/lanes.js";
import { failureOf, outputOf } from "../../src/core/state.js";
import { Journal } from "../../src/runtime/journal.js";
import { Codec } from "../../src/store/codec.js";
import type { Store } from "../../src/store/store.js";
import type { StoredMessage } from "../../src/store/threads/messages.js";
import { traceOf } from "../../src/views/outcome.js";
import type { Call, History, Request } from "./history.js";
import { THREAD } from "./talk.js";
import { needsApproval, ONCE_TOOLS, PRIVATE, TYPO } from "./workload.js";

/** A run as the store holds it at the end. */
export interface StoredRun {
  readonly listed: RunSummary;
  readonly inbox: readonly Ask[];
  /** How many rows it has in the ledger. */
  readonly charged: number;
  readonly journal: Journal;
  /** Each with its commit's time and place among all of the store's commits, and the number that the commit gives it. */
  readonly events: readonly (Event & { path?: string; seq: number; at: number; commit: number })[];
}

export interface Evidence extends History {
  readonly runs: ReadonlyMap<string, StoredRun>;
  /** Why each journal that cannot be folded cannot. Its run is not among `runs`. */
  readonly unreadable: readonly string[];
  /** How many results wait outside the journals for an attempt that is on record as checked. */
  readonly unchecked: number;
  readonly thread: readonly StoredMessage[];
  readonly now: number;
  readonly cameToRest: boolean;
  readonly neglected: ReadonlySet<string>;
}

export async function storedRuns(
  store: Store,
): Promise<Pick<Evidence, "runs" | "unreadable" | "unchecked" | "thread">> {
  const everything = { tenant: "default", limit: 1000 };
  const asks = await store.lists.asks(everything);
  const ledger = await store.ledger.cost({ ...everything, by: "run", since: "" });
  const { rows: commits } = await sql`select run, seq from journal order by rowid`.execute(store.db);
  const runs = new Map<string, StoredRun>();
  const unreadable: string[] = [];
  for (const listed of await store.lists.runs(everything)) {
    const header = await store.journal.find({ tenant: "default", id: listed.id });
    const codec = new Codec();
    const events = (await store.journal.read(header.key, 0)).flatMap((stored) => {
      const { seq, at, events } = codec.decode(stored);
      const commit = commits.findIndex((one) => one.run === header.key && one.seq === seq);
      return events.map((event, index) => ({ ...event, seq: seq - events.length + index + 1, at, commit }));
    });
    const inbox = asks.filter(({ run }) => run === listed.id);
    const charged = ledger.find(({ key }) => key === listed.id)?.modelCalls ?? 0;
    await Journal.load(store.journal, header).then(
      (journal) => runs.set(listed.id, { listed, inbox, charged, events, journal }),
      (error) => unreadable.push(`${listed.id} cannot be folded: ${error.message}`),
    );
  }
  const waiting = await store.db.selectFrom("unchecked_results").selectAll().execute();
  const stateOf = (key: string) =>
    [...runs.values()].find(({ journal }) => journal.state.start.key === key)?.journal.state;
  const unchecked = waiting.filter(
    ({ run, path, attempt }) => stateOf(run)?.tasks.get(path)?.unchecked === attempt,
  ).length;
  return { runs, unreadable, unchecked, thread: await store.messages.page(THREAD, everything) };
}

/** Each yields a sentence for every breach that it finds. docs/testing.md lists them by these names. */
export const INVARIANTS: Record<string, (evidence: Evidence) => Iterable<string>> = {
  *"paid-once"(evidence) {
    const counted = landed(evidence).filter((call) => !wasRuledOut(call, evidence));
    for (const [ref, calls] of groups(counted, ({ input }) => input.ref)) {
      const conflicts = decisions(evidence, "write-conflict", ref).filter(({ kind }) => kind === "approve");
      const amounts = new Set(calls.map(({ input }) => input.cents));
      if (amounts.size < calls.length || calls.length > 1 + conflicts.length)
        yield `${ref} was paid by ${calls.map(nameOf).join(" and ")}`;
    }
  },

  *"committed-first"({ calls, runs }) {
    for (const [name, [call, ...again]] of groups(calls, nameOf)) {
      const starts = before(call, runs).filter(({ type }) => type === "attempt.started");
      if (starts.length < call.attempt) yield `${name} began before its start was committed`;
      if (again.length > 0) yield `${name} was performed more than once`;
    }
  },

  *"approved-first"({ calls, runs }) {
    for (const call of calls.filter(needsApproval)) {
      const events = before(call, runs);
      const opened = events.findLastIndex(
        (event) => event.type === "ask.opened" && event.kind === "approval",
      );
      const closed = events.slice(opened).find(({ type }) => type === "ask.closed");
      const approved =
        opened >= 0 && closed?.verdict === "approved" && (closed.value ?? events[opened].value);
      if (!isDeepStrictEqual(approved, call.input)) yield `${nameOf(call)} was not approved as it was made`;
    }
  },

  *"one-decision"(evidence) {
    const decided = evidence.requests.filter(({ ask }) => ask);
    for (const [id, requests] of groups(decided, ({ ask }) => ask?.id)) {
      const recorded = requests.filter((request) => recordOf(request, evidence));
      if (recorded.length > 1) yield `${id} was decided ${recorded.length} times`;
    }
    for (const { journal } of evidence.runs.values())
      for (const { ask, verdict, at } of [...journal.state.tasks.values()].flatMap((task) => task.decisions))
        if (verdict !== "expired" && ask.escalateTo === undefined && at >= (ask.expiresAt ?? Infinity))
          yield `${ask.id} was ${verdict} after it had expired`;
  },

  *"replies-are-true"(evidence) {
    for (const request of evidence.requests) {
      const { kind, run, by, reply } = request;
      const status = evidence.runs.get(run)?.listed.status;
      const kept =
        kind === "start" ? status : kind === "cancel" ? status === "cancelled" : recordOf(request, evidence);
      if (reply === "acknowledged" && !["retry", "callback", "send", "staff"].includes(kind) && !kept)
        yield `${by}'s ${kind} of ${run} was lost`;
      if (reply === "refused" && (kind === "start" || kind === "send" || recordOf(request, evidence)))
        yield `${by}'s ${kind} of ${run} was refused, wrongly`;
      if (reply === "pending") yield `${by}'s ${kind} of ${run} was never answered`;
    }
    yield* evidence.surprises;
  },

  *"records-are-true"(evidence) {
    const writes = landed(evidence);
    for (const [id, { journal }] of evidence.runs) {
      for (const task of journal.state.tasks.values()) {
        if (task.kind !== "tool" || !ONCE_TOOLS.has(task.spec.name)) continue;
        const { receipt } = outputOf(task) ?? {};
        const isReal = (call: Call) =>
          call.receipt === receipt && call.input.ref === (task.input ?? call.input).ref;
        if (task.end?.status === "done" && !writes.some(isReal))
          yield `${id}:${task.path} is done, and its write was never made`;
        const wrote = writes.some(({ run, path }) => run === id && path === task.path);
        if (wrote && task.end?.status !== "done" && !task.uncertain)
          yield `${id}:${task.path} made its write, and is recorded as certainly not having`;
      }
    }
  },

  *"refusals-are-true"(evidence) {
    for (const [id, task] of toolsOf(evidence)) {
      const isRuledOn = task.decisions.some(({ ask }) => ask.kind === "outcome-unknown");
      const made = evidence.calls.find(
        ({ run, path, receipt }) => receipt && run === id && path === task.path,
      );
      if (made && task.spec.writes && failureOf(task)?.declared && !isRuledOn)
        yield `${id}:${task.path} made its write, and ended as refused`;
    }
  },

  *"results-are-checked"(evidence) {
    for (const [id, { events }] of evidence.runs)
      if (JSON.stringify(events).includes(PRIVATE)) yield `${id} has stored what a guard removes`;
    if (evidence.unchecked > 0) yield "a result was left waiting to be checked";
    for (const [id, task] of toolsOf(evidence)) {
      const isOwn = task.end?.status === "done" && !task.end.replayOf && task.verdict?.verdict !== "answered";
      const call =
        isOwn && evidence.calls.find(({ receipt }) => receipt && receipt === outputOf(task)?.receipt);
      if (call && task.confidence > call.confidence) yield `${id}:${task.path} has lost its maker's doubt`;
    }
  },

  *"edits-return"(evidence) {
    for (const [id, task] of toolsOf(evidence))
      if (task.input?.cents === TYPO && failureOf(task)?.declared && !task.uncertain)
        yield `${id}:${task.path} failed on an edit, and its editor was not told`;
  },

  *"outages-fail-nothing"({ runs }) {
    for (const [id, { events }] of runs)
      for (const { type, path, failure } of events)
        if (type !== "attempt.failed" && failure?.message.includes("Simulated: "))
          yield `${id}:${path} failed for the store: ${failure.message}`;
  },

  *"stable-keys"({ calls }) {
    const idempotent = calls.filter(({ tool, receipt }) => receipt && (tool === "hold" || tool === "note"));
    // An agent may mean to make an idempotent call twice. Anything else that repeats one is a retry.
    const writeOf = ({ input, path }: Call) => `${input.ref} ${input.cents} ${/.*call-\d/.exec(path) ?? ""}`;
    for (const [write, same] of groups(idempotent, writeOf))
      if (same.some(({ key }) => key !== same[0].key)) yield `${write} landed under different keys`;
  },

  *"cancel-is-final"({ runs }) {
    for (const [id, { events, listed }] of runs) {
      const cancel = events.findIndex((event) => event.type === "task.stopped" && event.by !== undefined);
      const begins = ({ type }: Event) => /^(attempt\.started|task\.created|ask\.opened)$/.test(type);
      const later = cancel < 0 ? undefined : events.slice(cancel).find(begins);
      if (later) yield `${id} has ${later.type} for ${later.path} after its cancel`;
      if (cancel >= 0 && listed.status !== "cancelled") yield `${id} was cancelled, and is ${listed.status}`;
    }
  },

  *"lists-match-journal"({ runs, unreadable }) {
    yield* unreadable;
    for (const [id, { events, listed, inbox, journal }] of runs) {
      if (events.some(({ seq }, index) => seq !== index + 1)) yield `${id} has a gap in its journal`;
      const { status, usage, asks } = traceOf(journal.state);
      if (status !== listed.status) yield `${id} is listed as ${listed.status}, and folds to ${status}`;
      if (!isDeepStrictEqual(usage, listed.usage)) yield `${id} is listed with the wrong usage`;
      if (!isDeepStrictEqual(new Set(asks), new Set(inbox)))
        yield `${id} has other asks than the inbox shows`;
    }
  },

  *"charged-once"({ runs, billed }) {
    for (const [id, { charged, events, journal }] of runs) {
      const sent = billed.filter((run) => run === id).length;
      // A request that was lost in a crash is charged, though it may not have left.
      const lost = events.filter(({ usage }) => usage?.estimated).length;
      if (charged < sent || charged > sent + lost)
        yield `${id} sent ${sent} requests, and is charged for ${charged}`;
      if (journal.state.reservations.size > 0) yield `${id} has a reservation that nobody will settle`;
    }
  },

  *"no-lost-wake-up"({ runs, now, cameToRest, neglected }) {
    if (!cameToRest)
      yield `still going: ${[...runs].map(([id, run]) => `${id} ${run.listed.status}`).join(", ")}`;
    for (const [id, { journal, inbox, listed }] of runs) {
      const { state } = journal;
      journal.settle(now);
      if (journal.hasUnsaved || state.agenda.hooks.size > 0 || state.inFlight.size > 0 || due(state, now))
        yield `${id} is ${listed.status}, and has work that nobody is doing`;
      if (!state.root?.end && !(neglected.has(id) && inbox.length > 0))
        yield `${id} is ${listed.status} for no reason`;
    }
  },
};

function toolsOf({ runs }: Evidence) {
  return [...runs].flatMap(([id, { journal }]) =>
    [...journal.state.tasks.values()].flatMap((task) => (task.kind === "tool" ? [[id, task] as const] : [])),
  );
}

function landed({ calls }: Evidence): Call[] {
  return calls.filter(({ tool, receipt }) => receipt && ONCE_TOOLS.has(tool));
}

/**
 * Whether a person, asked about this very write, looked and truthfully said that it had not happened,
 * while this attempt was already in doubt. It landed afterwards, which no engine can prevent.
 */
export function wasRuledOut(call: Call, evidence: Evidence): boolean {
  return decisions(evidence, "outcome-unknown", call.input.ref).some(({ kind, madeAt, ask }) => {
    const starts = eventsAt(call, evidence.runs).filter(({ type }) => type === "attempt.started");
    const wasInDoubt = starts[call.attempt - 1]?.at <= Date.parse(ask.openedAt);
    return kind !== "answer" && ask.input.cents === call.input.cents && wasInDoubt && madeAt < call.landedAt;
  });
}

function decisions(evidence: Evidence, kind: Ask["kind"], ref: string): Request[] {
  return evidence.requests.filter(
    (request) => request.ask?.kind === kind && request.ask.input.ref === ref && recordOf(request, evidence),
  );
}

export function recordOf({ run, by }: Request, { runs }: Evidence): Event | undefined {
  return runs.get(run)?.events.find((event) => "by" in event && event.by === by);
}

function eventsAt({ run, path }: Call, runs: Evidence["runs"]) {
  return runs.get(run)?.events.filter((event) => event.path === path) ?? [];
}

/** What the journal said of the call's task at the moment that the call began. */
export function before(call: Call, runs: Evidence["runs"]) {
  return eventsAt(call, runs).filter(({ seq }) => seq <= call.committed);
}

export function nameOf({ run, path, attempt }: Call): string {
  return `${run}:${path} #${attempt}`;
}

function groups<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const grouped = new Map<string, Item[]>();
  for (const item of items) grouped.set(keyOf(item), [...(grouped.get(keyOf(item)) ?? []), item]);
  return grouped;
}
