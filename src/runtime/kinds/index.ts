/** Where a kind needs more of the runtime than `prepareTask` and `finishTask` do. A kind that needs nothing has no entry. */

import { endHold } from "../../conversation/hold.js";
import { guardFor } from "../../conversation/said.js";
import { unfinishedIn } from "../../conversation/unfinished.js";
import type { Failure } from "../../core/errors.js";
import type { Event } from "../../core/events.js";
import { placeOf } from "../../core/kinds/graph/place.js";
import { callModel } from "../../core/kinds/model/decide.js";
import { approverOf } from "../../core/kinds/tool/decide.js";
import { askEditorAgain } from "../../core/kinds/tool/edits.js";
import type { Attempted, Instant, Task } from "../../core/state.js";
import { recall } from "../../learning/runtime/recall.js";
import { standIn } from "../../replay/rehearsal.js";
import { validate } from "../../schemas/schema.js";
import type { Attempt, Result } from "../drive/attempt.js";
import { finishTask, prepareTask } from "../drive/prepare.js";
import type { Reservations } from "../drive/reservations.js";
import type { LiveText } from "../feed.js";
import { codeFor } from "../members.js";
import type { Services } from "../services.js";
import { contextOf } from "../user-code.js";
import { doBuiltin } from "./builtin/index.js";
import { holds, itemsAt, returnedBy } from "./graph/step-inputs.js";
import { sendCall, storedText } from "./model/call.js";
import { prepareCall } from "./model/prepare.js";
import { guardedQuestion } from "./question/index.js";
import { callTool } from "./tool/call.js";
import { approvalOf, prepareTool, untransformed } from "./tool/gates.js";
import { finishTool } from "./tool/result.js";

interface Effects<Own> {
  prepare?(services: Services, task: Own, reservations: Reservations): Promise<readonly Event[]>;
  finish?(services: Services, task: Own): Promise<Event>;
  /** For a task that its `decide` has left waiting for something outside the run. With no events, it waits on. */
  waitOn?(services: Services, task: Own): Promise<Event[]>;
  /** Prepares again, under today's code, what an earlier process had prepared and not begun. */
  takenOver?(services: Services, task: Own): Promise<Event[]>;
  /** What to record, in place of failing, when user code has refused the task. */
  refused?(task: Own, failure: Failure, now: Instant): Event | undefined;
  /** What to record of an unfinished task when its store is put back from a backup. */
  restored?(task: Own): Event[];
  /** The text that viewers are shown, as far as the journal has it. */
  text?(task: Own): LiveText | undefined;
}

interface Attempts<Own> {
  /** Makes an attempt whose start is committed. Never throws. */
  attempt(services: Services, task: Own, attempt: Attempt, reservations: Reservations): Promise<Result>;
}

const EFFECTS: { readonly [Own in Task as Own["kind"]]?: Effects<Own> } & {
  readonly [Own in Attempted as Own["kind"]]: Attempts<Own>;
} = {
  tool: {
    attempt: callTool,
    refused: (task, failure, now) =>
      task.phase === "preparing" ? askEditorAgain(task, failure, now) : undefined,
    // An attempt that a worker had accepted is given up, or else a queue would hand it out again.
    restored: ({ path, accepted, running }) =>
      accepted || running > 0 ? [{ type: "attempt.lost", path }] : [],
    prepare: (services, task) =>
      prepareTask(services, task, async (_, { runnable, value, raw }) => {
        const given =
          raw === undefined ? (task.given ?? task.parent?.given) : await untransformed(runnable, raw, value);
        return prepareTool(services, task, runnable, value, given);
      }),
    finish: finishTool,
    waitOn: endHold,
    async takenOver(services, task) {
      if (task.attempts > 0 || approverOf(task)) return [];
      const { path, input: value = null, given, businessKey, resource, confirm } = task;
      const approval = await approvalOf(task, codeFor(services, task.spec), value);
      return approval
        ? [{ type: "task.prepared", path, value, given, businessKey, resource, confirm, approval }]
        : [];
    },
  },
  model: {
    attempt: sendCall,
    text: storedText,
    prepare: prepareCall,
    // The call is reserved for today's prompt, options and price, which it will be sent with.
    async takenOver(services, task) {
      const [event] = await prepareCall(services, task);
      const differs =
        event?.type === "task.prepared" && JSON.stringify(event.call) !== JSON.stringify(task.call);
      return differs ? [event] : [];
    },
  },
  builtin: { prepare: (services, task, reservations) => doBuiltin(services, reservations, task) },
  question: {
    prepare: async (services, task) =>
      standIn(task, task.input ?? null) ?? [
        { type: "task.prepared", path: task.path, value: await guardedQuestion(services, task) },
      ],
    async finish(services, task) {
      const { run, path, conclusion } = task;
      const unfinished = await unfinishedIn(services, run, Infinity, guardFor(services, run.root ?? task));
      return { type: "task.done", path, value: conclusion?.output ?? null, unfinished };
    },
  },
  each: {
    async prepare(services, task) {
      const [place, context, { path }] = [placeOf(task), contextOf(task), task];
      const value =
        place && (await holds(services, place, context))
          ? await itemsAt(services, place, context)
          : undefined;
      return [value === undefined ? { type: "task.skipped", path } : { type: "task.prepared", path, value }];
    },
  },
  flow: {
    async finish(services, task) {
      const { output = await returnedBy(task, codeFor(services, task.spec)) } = task.conclusion ?? {};
      return finishTask(services, task, output);
    },
  },
  team: {
    prepare: (services, task) =>
      prepareTask(services, task, async (prepared, { value }) => [
        prepared,
        ...(await recall(services, task, value)),
      ]),
    async finish(services, task) {
      const isReturned = task.spec.lead && task.children.at(-1)?.kind === "plan" && !task.verdict;
      const { output } = codeFor(services, task.spec).code;
      // The work is done, and the lead can put the answer in its right form.
      if (isReturned && !(await validate(output, task.conclusion?.output ?? null)).ok)
        return callModel(task, "answer");
      return finishTask(services, task);
    },
  },
};

export function effectsOf({ kind }: Task): Effects<Task> {
  return EFFECTS[kind] ?? {};
}

export function attemptsOf({ kind }: Attempted): Attempts<Attempted> {
  return EFFECTS[kind];
}
