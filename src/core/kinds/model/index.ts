import type { CallPlan, Reading, TaskEvent } from "../../events.js";
import type { Json } from "../../json.js";
import type { ModelReply } from "../../model.js";
import { admit, type Economy, quoteOf } from "../../policy/budget.js";
import { charge, reserve } from "../../policy/reservations.js";
import { recordLeaf } from "../../recording.js";
import type { AgentSpec, ModelSettings, RouterSpec, TeamSpec } from "../../spec.js";
import { type Caller, type ModelRole, misplaced, type TaskBase } from "../../state.js";
import { itemsOf } from "../agent/batches.js";
import { type AttemptState, evolveAttempts, showAttempts } from "../attempts.js";
import type { Kind } from "../kind.js";
import { decideModel, sharedSummary } from "./decide.js";

export interface ModelTask extends TaskBase, AttemptState {
  readonly kind: "model";
  readonly spec: AgentSpec | TeamSpec | RouterSpec;
  /** Its parent, except for a summary, which is the child of the call that needs it. */
  readonly owner: Caller;
  readonly role: ModelRole;
  readonly settings: ModelSettings;
  call?: CallPlan;
  offered?: readonly string[];
  economy: Economy;
  /** The id of its latest attempt's first reservation. */
  reservation?: string;
  /** The digest of the prompt with which it was last attempted. */
  sent?: string;
  maxOutputTokens: number;
  reply?: ModelReply & { readonly reading: Reading };
  partialText?: string;
}

/** Room for a short summary, and for the reasoning that some models put before it. */
const SUMMARY_TOKENS = 1024;

export const model: Kind<ModelTask> = {
  create(base, spec, event) {
    const { parent, run } = base;
    const owner = parent?.kind === "model" ? parent.owner : parent;
    const settings = run.kinds[spec.kind].model(spec);
    const isCaller = owner?.kind === "agent" || owner?.kind === "team" || owner?.kind === "router";
    if (event.kind !== "model" || !settings || !isCaller) throw misplaced(base);
    const { role } = event;
    const { instructions = settings.instructions } = owner;
    const own =
      role === "summary" ? { ...settings, maxOutputTokens: SUMMARY_TOKENS } : { ...settings, instructions };
    const counts = { attempts: 0, failures: 0, economy: 0, maxOutputTokens: 0 } as const;
    const task = Object.assign(base, { kind: "model", spec, owner, role, settings: own, ...counts } as const);
    if (role === "summary" && !run.summaries.has(task.id)) run.summaries.set(task.id, task);
    if (role === "batch") for (const item of itemsOf(task)) if (item.kind === "agent") item.batch = task;
    return task;
  },
  decide: decideModel,
  evolve,
  instead: sharedSummary,
  start: admit,
  retries: () => [],
  madeFrom: () => [],
  records(task, kept) {
    const { reply, role, spec, end, call } = task;
    const input = sentDigestOf(task) ?? null;
    if (!reply) return recordLeaf(task, kept, undefined, input);
    const { parts, finish, reading } = reply;
    const isRewritten =
      role === "turn" && reading.kind === "result" && spec.functions.includes("guards.output");
    const transformed = isRewritten && spec.written && end?.status === "done" ? end.output : undefined;
    const gave = { reply: { parts, finish, constrained: call?.constrained, transformed } };
    return recordLeaf(task, kept, gave, input);
  },
  isOwnersWork: true,
  shows(task) {
    const { reply, call, end, partialText } = task;
    return {
      ...showAttempts(task),
      ...(reply?.reading.kind === "faults" && {
        error: { code: "bad-reply", message: reply.reading.faults.join(" ") },
      }),
      partialText: end?.status === "done" ? undefined : partialText,
      model: reply?.usage.model ?? call?.model,
      promptVersion: call?.promptVersion,
      manifest: call?.manifest,
    };
  },
};

function evolve(task: ModelTask, event: TaskEvent): void {
  evolveAttempts(task, event);
  switch (event.type) {
    case "task.prepared":
      if (event.call) Object.assign(task, { call: event.call, economy: event.call.economy });
      return;
    case "task.economised":
      task.phase = "preparing";
      task.economy = task.economy === 0 ? 1 : 2;
      return;
    case "members.offered":
      task.offered = event.members;
      return;
    case "attempt.started": {
      const { maxOutputTokens = 0, reserves } = event;
      task.maxOutputTokens = maxOutputTokens;
      task.sent = task.call?.promptDigest;
      if (!reserves) return;
      task.reservation = String(task.run.seq);
      const unsent = task.call?.deferred === true;
      reserve({ id: task.reservation, task, quote: quoteOf(task, maxOutputTokens), unsent, below: false });
      return;
    }
    case "attempt.landed":
      if (event.usage) charge(task, event.usage);
      task.partialText = event.text;
      return;
    case "model.replied":
      task.reply = event;
      task.rehearsed = event.rehearsed;
      if (!event.rehearsed) charge(task, event.usage);
      return;
    case "task.reopened":
      task.failedAttempt = undefined;
      // A call that is made again belongs to its owner's new try, so that its reply is used.
      if (task.parent) task.parent.since = Math.min(task.parent.since, task.index);
  }
}

/** A digest of the prompt that a call's reply was given to. For a recorded reply, that was in another run. */
export function sentDigestOf({ run, path, rehearsed, sent }: ModelTask): Json | undefined {
  return rehearsed ? run.start.rehearsal?.recording?.[path]?.input : sent;
}
