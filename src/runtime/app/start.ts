import { randomBytes } from "node:crypto";
import type { Attachment } from "../../core/attachments.js";
import { digest } from "../../core/digest.js";
import { ConvokeError } from "../../core/errors.js";
import type { RunStarted } from "../../core/events.js";
import { canonical, type Json, MAX_JSON_DEPTH, preview, toJson } from "../../core/json.js";
import type { Plan } from "../../core/plan.js";
import { lackingScopes } from "../../core/policy/permissions.js";
import type { Rehearsal } from "../../core/recording.js";
import { assertRepresentable } from "../../core/representable.js";
import { type Limits, MAX_ITEMS, type Spec, type TeamSpec } from "../../core/spec.js";
import type { Requester } from "../../core/state.js";
import { checkPrices, tenantLimits } from "../../define/config.js";
import * as is from "../../define/options.js";
import type { Runnable } from "../../define/runnable.js";
import type { FileInput } from "../../files/read.js";
import { checkPlan } from "../../planning/check.js";
import { planContext } from "../../planning/context.js";
import { dayOf } from "../../views/index-rows.js";
import type { Dispatcher } from "../dispatch/dispatcher.js";
import {
  attachedEvent,
  guardExchange,
  guardFiles,
  refusedAsError,
  textGuardOf,
  withRenamed,
} from "../guarded-text.js";
import { Journal } from "../journal.js";
import { admitInput, untransformed } from "../kinds/tool/gates.js";
import type { Services } from "../services.js";
import { isSpent, spentMessage } from "../spending/daily-budget.js";
import { fileOf, readAttachments, withHandles } from "./attach.js";
import { circumstancesOf } from "./circumstances.js";

export const DEFAULT_TENANT = "default";

export interface StartOptions {
  /** The same id gives the same run. With another input, it is a conflict. */
  readonly id?: string;
  readonly limits?: Limits;
  /** For a team: the plan to run in place of the lead's first. It is checked like any other. */
  readonly plan?: unknown;
  readonly tenant?: string;
  /** Who is asking, and what they may have done for them. Without one, every scope is granted. */
  readonly requester?: Requester;
  /** A JSON object of up to 16 KB, for `instructions`, tools and guards. No model or requester is shown it. */
  readonly context?: object;
  /** For a run whose requester has no time zone, or that has no requester. By default, the config's. */
  readonly timeZone?: string;
  /** Sends the input as a message in this thread, as `app.thread(id).send` does. */
  readonly thread?: string;
  /** The `seq` of the thread's last message that the sender has seen. This one answers no ask that came later. */
  readonly seen?: number;
  /** False keeps the requester's memory out of the run. Say so where others read the answer, as in a group chat. */
  readonly memory?: boolean;
  /** Each is read and stored once. The input gets their handles: at the end of text, or as `files`. */
  readonly files?: readonly FileInput[];
  /** Earlier requests and answers, oldest first, that the caller keeps itself. They come before a thread's own. */
  readonly history?: readonly { readonly request: string; readonly answer: string }[];
  /** Has recordings and stubs stand in for models and tools. Writes are not made unless it says so. */
  readonly rehearsal?: Rehearsal;
  /** Set by the server, for work that a remote agent has asked for. */
  readonly chain?: RunStarted["chain"];
}

export interface Internal {
  readonly planOnly?: true;
  /** The start of the run that this one is a fork of, whose input has already been admitted. */
  readonly forked?: RunStarted;
  readonly attached?: readonly Attachment[];
}

export const REQUESTER_RULE: is.Rule = is.record({
  id: is.required(is.label),
  scopes: is.listOf(is.label),
  timeZone: is.timeZone,
});

export const START_RULES: is.Rules = {
  id: is.label,
  limits: is.limits,
  plan: is.anything,
  tenant: is.label,
  thread: is.label,
  memory: is.flag,
  seen: is.whole(0),
  files: is.listOf(
    is.record({
      name: is.required(is.label),
      data: is.required({ expects: "bytes, such as a Buffer", test: (value) => value instanceof Uint8Array }),
      encoding: is.label,
    }),
  ),
  history: is.listOf(is.record({ request: is.required(is.text), answer: is.required(is.text) })),
  chain: is.anything,
  rehearsal: is.record({
    recording: is.anything,
    stubs: is.anything,
    written: is.anything,
    edit: is.anything,
    edits: is.listOf(is.anything),
    offline: is.flag,
    writes: is.oneOf("stub", "ask", "real"),
    model: is.notWith("offline", is.text),
    forkOf: is.label,
  }),
  requester: REQUESTER_RULE,
  context: is.object,
  timeZone: is.timeZone,
};

/** Checks a request, stores its run and begins to drive it. If this throws, nothing has run. */
export async function startRun(
  services: Services,
  dispatcher: Dispatcher,
  runnable: Runnable,
  input: unknown,
  options: StartOptions & Internal,
): Promise<{ key: string; id: string; tenant: string }> {
  const { name } = runnable;
  const now = services.clock.now();
  const key = newKey(now);
  const { id = key, tenant = DEFAULT_TENANT, limits, planOnly, thread, history } = options;
  const { config, store, models } = services;
  const daily = tenantLimits(config, tenant);
  const requester = options.requester && structuredClone(options.requester);
  const lacking = lackingScopes(runnable.spec, requester);
  if (lacking.length > 0)
    throw new ConvokeError("forbidden", `"${name}" needs ${lacking.join(", ")}, which the requester lacks.`);
  const read = await readAttachments(options.files);
  const given = withHandles(runnable.spec, toJson(input, "The input"), read);
  const attached = options.attached ?? read;
  const files = new Map(attached.map((one) => [one.name, one]));
  const file = (handle: string) => fileOf({ files }, handle);
  const circumstances = circumstancesOf(options, config, now);
  const context = {
    run: id,
    path: name,
    tenant,
    requester,
    file,
    context: structuredClone(circumstances.context ?? {}),
  };
  const admit = (one: Json) => (options.forked ? one : refusedAsError(admitInput(runnable, one, context)));
  const first = await admit(given);
  const guard = options.forked ? undefined : textGuardOf(runnable, first, context);
  const clean = await refusedAsError(guardFiles(guard, attached));
  // Where the guard has changed a file's name, the input is admitted again with the new handle.
  const renamed = clean.filter(({ name }) => !files.has(name));
  for (const one of renamed) files.set(one.name, one);
  const named = renamed.length > 0 ? withRenamed(given, attached, clean) : given;
  const value = renamed.length > 0 ? await admit(named) : first;
  const spec = services.catalog.specOf(name);
  const plan =
    options.plan === undefined ? undefined : checkedPlan(spec, runnable, options.plan, value, requester);
  assertRepresentable(options.rehearsal?.stubs, "A stub", MAX_JSON_DEPTH);
  if (!options.rehearsal?.offline)
    await checkPrices(runnable, models, config, limits?.usd !== undefined || daily?.dailyUsd !== undefined);
  const start: RunStarted = {
    type: "run.started",
    key,
    id,
    tenant,
    requester,
    ...circumstances,
    limits,
    plan,
    planOnly,
    thread,
    cheapModel: config.cheapModel,
    // A caller that keeps the conversation sends it raw.
    history: history && (await Promise.all(history.map((one) => guardExchange(guard, one)))).flat(),
    memory: (options.forked ?? options).memory === false ? false : undefined,
    metered: daily && true,
    forgets: config.learning === false || options.rehearsal !== undefined || undefined,
    rehearsal: options.rehearsal && JSON.parse(JSON.stringify(options.rehearsal)),
    chain: options.chain,
    notifies: config.server?.webhooks?.length ? true : undefined,
  };
  const journal = Journal.begin(spec, start, now);
  journal.record(clean.map(attachedEvent), now);
  const raw = options.forked ? undefined : await untransformed(runnable, named, value);
  journal.record([{ type: "task.created", path: name, node: name, value, given: raw }], now);
  // Nobody can repeat an id that was made up here, so that needs no digest.
  const identity = (): Json => [
    name,
    given,
    plan ?? null,
    requester?.id ?? null,
    planOnly ?? false,
    thread ?? null,
    ...attached.map(({ text }) => text ?? null),
    ...(circumstances.context ? [circumstances.context] : []),
  ];
  const fingerprint = id === key ? "" : digest(canonical(identity()));
  const request = JSON.stringify(preview(value));
  const row = {
    id,
    spec,
    given: fingerprint,
    request,
    requester: requester?.id ?? null,
    delegated: options.chain ? 1 : 0,
    thread: thread ?? null,
  };
  const refusal = await refusalOf(services, dispatcher, tenant);
  if (!refusal && (await dispatcher.begin(journal, row))) return { key, id, tenant };
  // Repeating a start that was accepted gives its run, however busy the tenant has become.
  const existing = await store.journal.find({ tenant, id });
  if (!existing)
    throw refusal ?? new ConvokeError("conflict", `The run "${id}" has just been pruned. Start it again.`);
  if (existing.given === fingerprint) return existing;
  throw new ConvokeError(
    "conflict",
    `The run "${id}" was started with something else. Give this one another id.`,
  );
}

async function refusalOf(
  { config, store, clock }: Pick<Services, "store" | "config" | "clock">,
  dispatcher: Dispatcher,
  tenant: string,
): Promise<ConvokeError | undefined> {
  if (
    tenantLimits(config, tenant) &&
    isSpent(config, tenant, await store.ledger.spending(tenant, dayOf(clock.now())))
  ) {
    return new ConvokeError("over-budget", spentMessage(tenant));
  }
  if (await dispatcher.admits(tenant)) return undefined;
  return new ConvokeError(
    "overloaded",
    `The tenant "${tenant}" has too many runs queued (maxQueued). Try again shortly.`,
  );
}

let lastKey = { at: 0, count: 0 };

/** Keys sort in the order that they were made, which keeps lists and the store's indexes in order. */
function newKey(now: number): string {
  lastKey = { at: now, count: lastKey.at === now ? lastKey.count + 1 : 0 };
  return `${now.toString(36).padStart(9, "0")}${lastKey.count.toString(36).padStart(2, "0")}${randomBytes(4).toString("hex")}`;
}

function checkedPlan(
  spec: Spec,
  runnable: Runnable,
  plan: unknown,
  input: Json,
  requester?: Requester,
): Plan {
  const team = teamOf(runnable, "takes");
  const checked = checkPlan(toJson(plan, "The plan"), planContext(spec, team, input, requester, MAX_ITEMS));
  if (checked.ok) return checked.plan;
  throw new ConvokeError(
    "bad-plan",
    [`The plan for "${team.name}" is not valid:`, ...checked.faults].join("\n  - "),
  );
}

export function teamOf({ spec }: Runnable, verb: "makes" | "takes"): TeamSpec {
  if (spec.kind === "team") return spec;
  throw new ConvokeError("bad-usage", `Only a team ${verb} a plan, and "${spec.name}" is a ${spec.kind}.`);
}
