import { notify, signalSubject } from "./agenda.js";
import { askId } from "./asks.js";
import { itemsOf } from "./batches.js";
import { quoteOf } from "./budget.js";
import type { Event, TaskEvent } from "./events.js";
import { dequeue } from "./lanes.js";
import { newTask } from "./new-task.js";
import { isRejection, rejectionsBefore } from "./rejections.js";
import { charge, markSent, release, reserve } from "./reservations.js";
import {
  type Attempted,
  type Ending,
  type Instant,
  isAttempted,
  type ModelTask,
  type RunState,
  type Task,
  type ToolTask,
} from "./state.js";
import { beginStep, passStep } from "./steps.js";
import { basisOf, leastOf, madeFrom } from "./trust.js";
import { noteWrite } from "./writes.js";

/** Bookkeeping only. It needs no user code, so any process can read any run. */
export function evolve(run: RunState, event: Event, at: Instant): void {
  run.seq += 1;
  run.updatedAt = at;
  run.parked = event.type === "run.parked";
  switch (event.type) {
    case "run.started":
    case "run.parked":
      return;
    case "run.blocked":
      run.blocked = event.failure;
      return;
    case "run.unblocked":
      run.blocked = undefined;
      return;
    case "run.restored":
      run.restoredAt = at;
      for (const task of run.tasks.values()) {
        if (task.kind !== "tool" || task.end) continue;
        unfile(task);
        run.agenda.dirty.add(task);
      }
      return;
    case "nodes.added": {
      // Runs share their spec, so it is copied. What a run has pinned stays as it was.
      const added = Object.fromEntries(event.nodes.map((node) => [node.name, node]));
      run.spec = { ...run.spec, nodes: { ...added, ...run.spec.nodes } };
      return;
    }
    case "file.attached": {
      const { name, value: text, title, unread = "" } = event;
      run.files.set(name, text === undefined ? { name, unread } : { name, text, title });
      return;
    }
    case "signal.received":
      run.signals.set(event.name, [...(run.signals.get(event.name) ?? []), event.value]);
      notify(run.agenda, signalSubject(event.name));
      return;
    case "task.created":
      adopt(newTask(run, event, at));
      return;
    default: {
      const task = run.tasks.get(event.path);
      if (!task) throw new Error(`The journal has ${event.type} for ${event.path}, which was never created.`);
      unfile(task);
      run.agenda.dirty.add(task);
      if ("settles" in event && event.settles !== undefined) release(run, event.settles);
      evolveTask(task, event, at);
    }
  }
}

function evolveTask(task: Task, event: Exclude<TaskEvent, { type: "task.created" }>, at: Instant): void {
  switch (event.type) {
    case "task.prepared":
      task.phase = "active";
      if (task.kind !== "model") task.input = event.value;
      task.cacheKey = event.cacheKey;
      task.weak = event.weak;
      if (task.kind === "model" && event.call) {
        task.call = event.call;
        task.economy = event.call.economy;
      }
      if (task.kind === "tool") {
        noteWrite(task, event);
        task.rejectedElsewhere = event.rejectedElsewhere;
      }
      begin(task);
      return;
    case "views.taken":
      for (const [path, view] of Object.entries(event.value)) {
        const viewed = task.run.tasks.get(path);
        // Calls side by side may each take a view. The first stands, so that no prompt changes once it is sent.
        if (viewed && viewed.view === undefined) viewed.view = view;
      }
      return;
    case "task.concluded":
      if (isAttempted(task)) setInFlight(task, false);
      task.phase = "finishing";
      task.conclusion = { output: event.value, summary: event.summary };
      return;
    case "task.redone":
      if (isAttempted(task)) setInFlight(task, false);
      task.phase = "active";
      task.standby = event;
      task.redo = { from: task.children.length, first: event };
      task.since = task.children.length;
      return;
    case "task.covered":
      task.standby = event;
      return;
    case "task.economised":
      task.phase = "preparing";
      if (task.kind === "model") task.economy = task.economy === 0 ? 1 : 2;
      return;
    case "members.offered":
      if (task.kind === "model") task.offered = event.members;
      return;
    case "plan.recalled":
      if (task.kind === "team") task.recalled = event;
      return;
    case "lead.advised":
      if (task.kind === "team") task.advice = { reliable: event.reliable, fragile: event.fragile };
      return;
    case "route.chosen":
      if (task.kind === "router") task.routing = event.routing;
      return;
    case "route.corrected":
      if (task.kind === "router") task.correction = { member: event.member, by: event.by };
      return;
    case "call.reserved":
      reserve({ id: event.id, task, quote: event.quote, unsent: true, below: event.below === true });
      return;
    case "call.sent":
      markSent(task.run, event.id, event.maxOutputTokens);
      return;
    case "call.settled": {
      const usage = event.usage ?? event.usageBelow;
      if (usage) charge(task, usage);
      return;
    }
    case "work.delegated":
      if (task.kind === "tool") task.delegated = (task.delegated ?? new Set<string>()).add(event.run);
      return;
    case "alert.raised":
      task.alerted = true;
      task.run.alerts.push({ path: task.path, code: event.code, message: event.message });
      return;
    case "task.done": {
      const {
        value: output,
        summary,
        confidence,
        doubt,
        cached,
        replayOf,
        signal,
        drawsOn,
        undone,
        rest,
      } = event;
      task.rehearsed = event.rehearsed;
      if (event.usage) charge(task, event.usage);
      if (signal !== undefined) hear(task, signal, replayOf === undefined);
      if (task.kind === "builtin")
        task.drawsOn = drawsOn?.flatMap((path) => task.run.tasks.get(path) ?? []) ?? [];
      end(task, { status: "done", output, summary, confidence, doubt, cached, replayOf, undone, rest }, at);
      task.confidence = Math.min(task.basis, confidence ?? 1, leastOf(madeFrom(task)));
      return;
    }
    case "task.failed":
      end(task, { status: "failed", failure: event.failure }, at);
      return;
    case "task.skipped":
      end(task, { status: "skipped", failure: event.failure }, at);
      return;
    case "task.cancelled":
      if (task.kind === "tool" && (task.running > 0 || task.accepted || task.phase === "finishing"))
        putInDoubt(task);
      end(task, { status: "cancelled" }, at);
      return;
    case "task.stopped":
      if (task.parent) task.parent.halted = true;
      else task.run.endedWithAsker = event.withAsker;
      stop(task, event.abort ? "abort" : "drain");
      return;
    case "task.reopened":
      reopen(task, at);
      return;
    case "ask.opened":
    case "ask.escalated":
    case "ask.closed":
      evolveAsk(task, event, at);
      return;
    default:
      if (isAttempted(task)) evolveAttempt(task, event, at);
  }
}

type EventOf<Prefix extends string> = Extract<TaskEvent, { type: `${Prefix}.${string}` }>;

function evolveAttempt(task: Attempted, event: EventOf<"attempt" | "retry" | "model">, at: Instant): void {
  switch (event.type) {
    case "attempt.started":
      task.attempts += 1;
      task.setback = task.verdict = task.retryAt = undefined;
      if (task.kind === "model") startCall(task, event);
      setInFlight(task, true);
      return;
    case "attempt.failed": {
      const { failure, uncertain, conflict, retryAfterMs, usage } = event;
      setInFlight(task, false);
      if (usage) charge(task, usage);
      if (failure.origin !== "store") task.failures += 1;
      task.lastFailure = failure;
      task.setback = { failure, uncertain, conflict, retryAfterMs };
      if (task.kind === "tool") awaitAttempt(task);
      if (task.kind === "tool" && uncertain) putInDoubt(task);
      return;
    }
    case "attempt.lost":
      setInFlight(task, false);
      task.lastFailure = { code: "interrupted", message: "Its process ended before a result was recorded." };
      if (task.kind === "tool" && task.spec.effect !== "read") putInDoubt(task);
      if (task.kind === "tool") awaitAttempt(task);
      // Anything else is simply attempted again, and uses up no retry.
      if (task.kind === "tool" && task.spec.effect === "once") {
        task.setback = { failure: task.lastFailure, uncertain: true };
      }
      return;
    case "attempt.accepted":
      setInFlight(task, false);
      if (task.kind === "tool")
        Object.assign(task, {
          accepted: event.until,
          lastAccepted: { attempt: task.attempts, at: event.at },
        });
      return;
    case "attempt.returned":
      setInFlight(task, false);
      Object.assign(task, {
        phase: "finishing",
        unchecked: task.attempts,
        conclusion: undefined,
        ask: undefined,
      });
      return;
    case "retry.scheduled":
      task.setback = undefined;
      task.retryAt = event.until;
      return;
    case "attempt.landed":
      if (task.kind === "model" && event.usage) charge(task, event.usage);
      if (task.kind === "model") task.partialText = event.text;
      else if (event.value !== undefined) {
        const { value, summary, confidence, doubt } = event;
        task.landed = value;
        task.landedWith = { summary, confidence, doubt };
      }
      return;
    case "model.replied":
      if (task.kind !== "model") return;
      task.reply = event;
      task.rehearsed = event.rehearsed;
      if (!event.rehearsed) charge(task, event.usage);
      end(task, { status: "done", output: event.value ?? null }, at);
  }
}

function putInDoubt(task: ToolTask): void {
  task.uncertain = task.cutOff = true;
}

/** A result that failed its checks is as good as none, also where a person gave it. */
function awaitAttempt(task: ToolTask): void {
  if (task.phase !== "finishing") return;
  task.phase = "active";
  task.verdict = undefined;
}

function startCall(
  task: ModelTask,
  { maxOutputTokens = 0, reserves }: Extract<Event, { type: "attempt.started" }>,
): void {
  task.maxOutputTokens = maxOutputTokens;
  task.sent = task.call?.promptDigest;
  if (!reserves) return;
  task.reservation = String(task.run.seq);
  const unsent = task.call?.deferred === true;
  reserve({ id: task.reservation, task, quote: quoteOf(task, maxOutputTokens), unsent, below: false });
}

function evolveAsk(task: Task, event: EventOf<"ask">, at: Instant): void {
  const { ask, run } = task;
  if (event.type === "ask.opened") {
    const { kind, message, value: input, schema, to, escalateTo, expiresAt } = event;
    const id = askId(run.start.key, run.asks.size + 1);
    run.asks.set(id, task);
    task.asked = true;
    task.overrules = kind === "question" ? [] : rejectionsBefore(task);
    task.ask = { id, kind, message, input, schema, to, escalateTo, openedAt: at, expiresAt };
    task.verdict = undefined;
    if (event.refusedEdit) {
      task.ask = { ...task.ask, refusedEdit: true };
      Object.assign(task, { phase: "active", setback: undefined });
    }
  } else if (ask && event.type === "ask.escalated") {
    task.ask = { ...ask, to: event.to, escalateTo: undefined, expiresAt: event.expiresAt };
  } else if (ask && event.type === "ask.closed") {
    const {
      verdict,
      by,
      reason,
      value = ask.refusedEdit && verdict === "approved" ? ask.input : undefined,
    } = event;
    if (task.kind === "tool" && ask.kind === "outcome-unknown") task.cutOff = false;
    task.ask = undefined;
    task.verdict = { ask, verdict, by, reason, value, at };
    task.decisions = [...task.decisions, task.verdict];
    if (isRejection(task.verdict)) run.rejected.add(task);
    const sentBack = ask.kind === "plan-review" && verdict === "rejected";
    if (ask.kind === "escalation" || sentBack) task.since = task.children.length;
    // Edited arguments are checked like any others, and may have another key.
    if (ask.kind === "approval" && value !== undefined) {
      task.input = value;
      task.phase = "preparing";
    }
  }
}

function hear(task: Task, signal: string, usesUp: boolean): void {
  const { signals, heard } = task.run;
  if (usesUp) signals.get(signal)?.shift();
  if (!heard.get(signal)?.push(task)) heard.set(signal, [task]);
}

function adopt(task: Task): void {
  const { run, parent } = task;
  run.tasks.set(task.path, task);
  run.agenda.dirty.add(task);
  if (!parent) {
    run.root = task;
    return;
  }
  parent.children.push(task);
  task.basis = basisOf(task);
  if (task.kind === "model" && task.role === "summary" && !run.summaries.has(task.id))
    run.summaries.set(task.id, task);
  if (task.kind === "model" && task.role === "batch")
    for (const item of itemsOf(task)) if (item.kind === "agent") item.batch = task;
  parent.openChildren += 1;
  if (parent.phase === "finishing") parent.phase = "active";
  parent.verdict = undefined;
  if (task.step && "progress" in parent) parent.progress.startable.delete(task.step);
}

/** The task has its input, which others may have been waiting to see. */
function begin(task: Task): void {
  const { parent, run } = task;
  notify(run.agenda, task.path);
  // Once an agent's write names its resource, other agents' writes may pass it.
  if (parent?.kind === "agent") notify(run.agenda, parent.path);
  if (parent?.kind === "each" && task.decisions.length === 0) {
    parent.begun.push(task);
    // An item of a chain is created before the results that it rests on.
    if (task.step?.follows) task.basis = basisOf(task);
  }
  if (task.kind === "each" && parent && "progress" in parent) {
    beginStep(parent.progress, task.id);
    run.agenda.dirty.add(parent);
  }
}

function end(task: Task, ending: Ending, at: Instant): void {
  const { parent, run } = task;
  if (isAttempted(task)) setInFlight(task, false);
  task.end = ending;
  task.endedAt = at;
  task.endedSeq = run.seq;
  task.ask = undefined;
  run.agenda.dirty.delete(task);
  notify(run.agenda, task.path);
  if (!parent) return;
  parent.openChildren -= 1;
  run.agenda.dirty.add(parent);
  if (parent.kind !== "flow" && parent.kind !== "plan" && parent.kind !== "each") return;
  if (ending.status === "failed") parent.culprit ??= task;
  else if (ending.status !== "cancelled" && parent.kind !== "each") {
    if (task.kind === "each" && task.phase === "preparing") beginStep(parent.progress, task.id);
    passStep(parent.progress, task.id);
  }
}

function stop(task: Task, how: "drain" | "abort"): void {
  if (task.end || task.stopping === "abort") return;
  task.stopping = how;
  task.run.agenda.dirty.add(task);
  for (const child of task.children) stop(child, how);
}

function reopen(task: Task, at: Instant): void {
  const wasCancelled = task.end?.status === "cancelled";
  task.openedAt = at;
  task.halted = false;
  task.end = task.endedAt = task.endedSeq = task.stopping = task.verdict = undefined;
  task.since = task.children.length;
  if (task.parent)
    Object.assign(task.parent, { openChildren: task.parent.openChildren + 1, verdict: undefined });
  if ("culprit" in task) task.culprit = undefined;
  if (!isAttempted(task)) return;
  task.failures = 0;
  // A model call that is made again belongs to its owner's new try, so that its reply is used.
  if (task.kind === "model" && task.parent) task.parent.since = Math.min(task.parent.since, task.index);
  if (task.kind === "tool" && task.spec.effect === "once" && task.uncertain && wasCancelled) {
    const failure = { code: "interrupted", message: "It was cancelled before a result was recorded." };
    task.setback ??= { failure, uncertain: true };
  }
  // Trying again does not settle whether a `once` write happened.
  if (!(task.kind === "tool" && task.spec.effect === "once" && task.setback?.uncertain)) {
    task.setback = undefined;
  }
}

function setInFlight(task: Attempted, inFlight: boolean): void {
  if (task.kind === "tool") task.accepted = undefined;
  if (task.run.inFlight.has(task) === inFlight) return;
  if (inFlight) task.run.inFlight.add(task);
  else task.run.inFlight.delete(task);
  const writes = task.kind === "tool" && task.spec.effect !== "read";
  for (let above: Task | undefined = task; above; above = above.parent) {
    above.running += inFlight ? 1 : -1;
    above.wrote ||= writes;
  }
}

/** Whatever was planned for the task rested on its old state. */
function unfile(task: Task): void {
  const { agenda } = task.run;
  agenda.chores.delete(task);
  agenda.timers.delete(task);
  if (isAttempted(task)) dequeue(task);
}
