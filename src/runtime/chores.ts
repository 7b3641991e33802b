import { handleOf } from "../core/attachments.js";
import { askEditorAgain } from "../core/edits.js";
import { fail } from "../core/endings.js";
import type { Event } from "../core/events.js";
import { placeOf } from "../core/inputs.js";
import { callModel } from "../core/kinds/model.js";
import { employerOf, isWeak, NO_RECORD } from "../core/records.js";
import type { Task } from "../core/state.js";
import { isTry } from "../core/tries.js";
import { validate } from "../schemas/schema.js";
import { sleep, within } from "../time/clock.js";
import type { Books } from "./books.js";
import { doBuiltin } from "./builtins.js";
import { lookUp } from "./cache.js";
import { admitInput, assertPermitted, prepareTool, untransformed } from "./gates.js";
import { guardFilesFor, guardFraming } from "./guarded-text.js";
import { codeFor } from "./members.js";
import { prepareCall } from "./model-plan.js";
import { guardedQuestion } from "./question.js";
import { recall } from "./recall.js";
import { editOf, standIn } from "./rehearsal.js";
import type { Services } from "./services.js";
import { holds, inputAt, itemsAt, returnedBy } from "./step-inputs.js";
import { finishTool } from "./tool-result.js";
import { admitted, contextOf, failureFrom } from "./user-code.js";

const CHORE_TIMEOUT_MS = 60_000;
const STORE_RETRY_MS = 500;

/**
 * Runs the user code that a task needs before it begins or ends: conditions, mappers, schemas,
 * guards and keys. None of it may have effects, as it can run again after a crash. Never throws.
 * Where the store has failed it, it gives no events, and is to be run again.
 */
export function doChore(services: Services, books: Books, task: Task): Promise<readonly Event[]> {
  return choreOf(services, books, task).catch(async (error) => {
    const failure = failureFrom(error, "code-error");
    if (failure.origin === "store") return sleep(services.clock, STORE_RETRY_MS).then(() => []);
    const clean = { ...failure, message: services.accounts.redact(failure.message) };
    const isEdit = task.kind === "tool" && task.phase === "preparing";
    return [(isEdit && askEditorAgain(task, clean, services.clock.now())) || fail(task, clean)];
  });
}

/** For a chore that did not return at once. */
export function inTime(
  { clock }: Services,
  task: Task,
  chore: Promise<readonly Event[]>,
): Promise<readonly Event[]> {
  return within(clock, CHORE_TIMEOUT_MS, chore, () => [
    fail(task, { code: "timeout", message: "A mapper, schema or guard did not return within 60 s." }),
  ]);
}

async function choreOf(services: Services, books: Books, task: Task): Promise<readonly Event[]> {
  if (task.phase === "finishing")
    return [await (task.kind === "tool" ? finishTool(services, task) : finish(services, task))];
  if (task.kind === "builtin") return doBuiltin(services, books, task);
  if (task.kind === "model") return prepareCall(services, task);
  const events = await prepare(services, task);
  if (!(await hasWeakRecord(services, task))) return events;
  return events.map((event) => (event.type === "task.prepared" ? { ...event, weak: true } : event));
}

/** It matters only for a member that can write: its writes then go to a person first. */
async function hasWeakRecord({ store }: Services, task: Task): Promise<boolean> {
  const { tenant, requester, forgets } = task.run.start;
  const kind = task.spec.writes && !forgets ? employerOf(task) : undefined;
  return (
    kind !== undefined &&
    isWeak((await store.records.of(tenant, kind, requester?.id)).get(task.spec.name) ?? NO_RECORD)
  );
}

async function prepare(services: Services, task: Task): Promise<readonly Event[]> {
  const { path } = task;
  const context = contextOf(task);
  if (task.kind === "question")
    return (
      standIn(task, task.input ?? null) ?? [
        { type: "task.prepared", path, value: await guardedQuestion(services, task) },
      ]
    );
  // A task that has an input already was given it by its parent, or by a person's edit.
  const place = task.input === undefined ? placeOf(task) : undefined;
  const leftOut: Event[] = [{ type: "task.skipped", path }];
  if (place && !(await holds(services, place, context))) return leftOut;
  if (place && task.kind === "each") {
    const items = await itemsAt(services, place, context);
    return items === undefined ? leftOut : [{ type: "task.prepared", path, value: items }];
  }
  const runnable = codeFor(services, task.spec);
  assertPermitted(services, task, runnable);
  const edited = editOf(task);
  const given =
    edited !== undefined
      ? edited
      : place
        ? await inputAt(services, task, place, context)
        : (task.input ?? null);
  if (given === undefined) return leftOut;
  // The root's input was admitted before the run began, so that what a guard removes is never stored.
  const isAdmitted = (!task.parent || isTry(task)) && task.decisions.length === 0 && edited === undefined;
  const { input: value, events: copies } = isAdmitted
    ? { input: given, events: [] }
    : await guardFilesFor(task, runnable, await admitInput(runnable, given, context));
  // A task that is given nothing but a file cannot go on if that is unread.
  for (const { name } of task.run.files.values()) if (value === handleOf(name)) context.file(name);
  const rehearsed = standIn(task, value);
  if (rehearsed) return rehearsed;
  const rewritten = isAdmitted ? undefined : await guardFraming(task, runnable, value);
  const events: Event[] =
    task.kind === "tool"
      ? await prepareTool(
          services,
          task,
          runnable,
          value,
          isAdmitted ? (task.given ?? task.parent?.given) : await untransformed(runnable, given, value),
        )
      : [{ type: "task.prepared", path, value, rewritten }];
  const learned = task.kind === "team" ? await recall(services, task, value) : [];
  const [prepared] = events;
  // A result that needs approval is never served without it.
  if (prepared?.type !== "task.prepared" || prepared.approval || !task.spec.cache || !mayUseCache(task)) {
    return [...copies, ...events, ...learned];
  }
  const { cacheKey, event } = await lookUp(services, task, runnable, value);
  return [...copies, { ...prepared, cacheKey }, ...learned, ...(event ? [event] : [])];
}

/** A run that only plans, runs a given plan or is a rehearsal does not give the usual answer to its input. */
function mayUseCache({ parent, run: { start } }: Task): boolean {
  return !start.rehearsal && (parent !== undefined || !(start.planOnly || start.plan));
}

async function finish({ catalog }: Services, task: Task): Promise<Event> {
  const runnable = catalog.get(task.spec.name);
  const { output, summary } = task.conclusion ?? {};
  const given =
    output === undefined && task.kind === "flow" ? await returnedBy(task, runnable) : (output ?? null);
  // The work is done, and the lead can put the answer in its right form.
  const isReturned =
    task.kind === "team" && task.spec.lead && task.children.at(-1)?.kind === "plan" && !task.verdict;
  if (isReturned && !(await validate(runnable.code.output, given)).ok) return callModel(task, "answer");
  const value = await admitted(runnable, "output", given, contextOf(task));
  return {
    type: "task.done",
    path: task.path,
    value,
    summary: runnable.code.functions["guards.output"] ? undefined : summary,
  };
}
