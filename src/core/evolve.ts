import { notify, signalSubject } from "./agenda.js";
import type { Event, TaskEvent } from "./events.js";
import { newTask } from "./new-task.js";
import { askId, isForRequester } from "./policy/asks.js";
import { isRejection, rejectionsBefore } from "./policy/rejections.js";
import { charge, markSent, release, reserve } from "./policy/reservations.js";
import { basisOf, leastOf, madeFrom } from "./policy/trust.js";
import type { Ending, Instant, RunState, Task } from "./state.js";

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
      // Whatever was ready to start is decided afresh.
      run.agenda.lanes.clear();
      for (const task of run.tasks.values()) if (!task.end) run.agenda.dirty.add(task);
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
      // Pending work for the task is dropped, since it was based on the task's old state.
      run.agenda.hooks.delete(task);
      run.agenda.timers.delete(task);
      run.agenda.dirty.add(task);
      if ("settles" in event && event.settles !== undefined) release(run, event.settles);
      task.rules.evolve?.(task, event);
      evolveTask(task, event, at);
    }
  }
}

/** What an event means for a task of any kind. */
function evolveTask(task: Task, event: TaskEvent, at: Instant): void {
  const { run, parent } = task;
  switch (event.type) {
    case "task.prepared":
      task.phase = "active";
      if (event.value !== undefined) task.input = event.value;
      task.cacheKey = event.cacheKey;
      task.weak = event.weak;
      task.rewritten = event.rewritten;
      notify(run.agenda, task.path);
      parent?.rules.children?.onBegun?.(parent, task);
      return;
    case "instructions.written":
      task.instructions = event.value;
      return;
    case "memory.recalled":
      task.memory = event.value;
      return;
    case "thread.read":
      run.earlier = event.value.earlier;
      task.input = event.value.request ?? task.input;
      return;
    case "turn.stopped":
      run.stopped = { why: event.why, by: event.by, reason: event.reason };
      return;
    case "views.taken":
      for (const [path, view] of Object.entries(event.value)) {
        const viewed = run.tasks.get(path);
        // Parallel calls may each compute a view. The first is kept, so that a sent prompt never changes.
        if (viewed && viewed.view === undefined) viewed.view = view;
      }
      return;
    case "task.concluded":
      task.phase = "finishing";
      task.conclusion = { output: event.value, summary: event.summary };
      return;
    case "task.redone":
      task.phase = "active";
      task.fallbackResult = event;
      task.redo = { from: task.children.length, first: event };
      task.since = task.children.length;
      return;
    case "task.covered":
      task.fallbackResult = event;
      return;
    case "call.reserved":
      reserve({ id: event.id, task, quote: event.quote, unsent: true, below: event.below === true });
      return;
    case "call.sent":
      markSent(run, event.id, event.maxOutputTokens);
      return;
    case "call.settled": {
      const usage = event.usage ?? event.usageBelow;
      if (usage) charge(task, usage);
      return;
    }
    case "alert.raised":
      task.alerted = true;
      run.alerts.push({ path: task.path, code: event.code, message: event.message });
      return;
    case "task.done": {
      const { value: output, summary, confidence, doubt, cached, replayOf, undone, rest } = event;
      task.rehearsed = event.rehearsed;
      if (event.usage) charge(task, event.usage);
      end(task, { status: "done", output, summary, confidence, doubt, cached, replayOf, undone, rest }, at);
      task.confidence = Math.min(task.basis, confidence ?? 1, leastOf(madeFrom(task)));
      return;
    }
    case "model.replied":
      end(task, { status: "done", output: event.value ?? null }, at);
      return;
    case "task.failed":
      end(task, { status: "failed", failure: event.failure }, at);
      return;
    case "task.skipped":
      end(task, { status: "skipped", failure: event.failure }, at);
      return;
    case "task.cancelled":
      end(task, { status: "cancelled" }, at);
      return;
    case "task.stopped":
      if (parent) parent.halted = true;
      else run.endedWithAsker = event.withAsker;
      stop(task, event.abort ? "abort" : "drain");
      return;
    case "task.reopened":
      task.openedAt = at;
      task.halted = false;
      task.end = task.endedAt = task.endedSeq = task.stopping = task.verdict = undefined;
      task.since = task.children.length;
      if (parent) Object.assign(parent, { openChildren: parent.openChildren + 1, verdict: undefined });
      return;
    case "ask.opened":
    case "ask.escalated":
    case "ask.closed":
      evolveAsk(task, event, at);
  }
}

function evolveAsk(task: Task, event: Extract<TaskEvent, { type: `ask.${string}` }>, at: Instant): void {
  const { ask, run } = task;
  if (event.type === "ask.opened") {
    const { kind, message, value: input, schema, to, escalateTo, expiresAt } = event;
    const id = askId(run.start.key, run.asks.size + 1);
    run.asks.set(id, task);
    task.asked = true;
    task.overrules = isForRequester(event) ? [] : rejectionsBefore(task);
    task.ask = { id, kind, message, input, schema, to, escalateTo, openedAt: at, expiresAt };
    task.verdict = undefined;
    if (event.refusedEdit) {
      task.ask = { ...task.ask, refusedEdit: true };
      Object.assign(task, { phase: "active", failedAttempt: undefined });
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
    task.ask = undefined;
    task.verdict = { ask, verdict, by, reason, value, at };
    task.decisions = [...task.decisions, task.verdict];
    if (isRejection(task.verdict)) run.rejected.add(task);
    // Edited arguments are checked like any others, and may have another key.
    if (ask.kind === "approval" && value !== undefined) {
      task.run.hasEdits = true;
      task.input = value;
      task.phase = "preparing";
    }
  }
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
  parent.openChildren += 1;
  if (parent.phase === "finishing") parent.phase = "active";
  parent.verdict = undefined;
  parent.rules.children?.onCreated?.(parent, task);
}

function end(task: Task, ending: Ending, at: Instant): void {
  const { parent, run } = task;
  task.end = ending;
  task.endedAt = at;
  task.endedSeq = run.seq;
  task.ask = undefined;
  run.agenda.dirty.delete(task);
  notify(run.agenda, task.path);
  if (!parent) return;
  parent.openChildren -= 1;
  run.agenda.dirty.add(parent);
  parent.rules.children?.onEnded?.(parent, task);
}

function stop(task: Task, how: "drain" | "abort"): void {
  if (task.end || task.stopping === "abort") return;
  task.stopping = how;
  task.run.agenda.dirty.add(task);
  for (const child of task.children) stop(child, how);
}
