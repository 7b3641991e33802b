/** A run as an A2A task. Its id is the run's, and its context is the run's thread. */

import { Artifact, Role, type StreamResponse, type Task, TaskState, type TaskStatus } from "@a2a-js/sdk";
import { digest } from "../../core/digest.js";
import type { Json } from "../../core/json.js";
import type { NodeSpec } from "../../core/spec.js";
import { partOf } from "../../remote/a2a-parts.js";
import type { Run } from "../../runtime/app/run.js";
import type { RunView } from "../api.js";
import { runView } from "../background/outcomes.js";
import type { Call } from "../http/route.js";
import { changesOf, goesOn, hasEnded, isAnswerText, questionsFor } from "./jobs.js";
import { caveatsOf, progressOf, staffWordsFor, urlOf, wordsFor } from "./words.js";

type Ids = { readonly taskId: string; readonly contextId: string };

function idsOf({ id, thread }: RunView): Ids {
  return { taskId: id, contextId: thread ?? id };
}

export async function taskOf(call: Call, view: RunView): Promise<Task> {
  return {
    id: view.id,
    contextId: idsOf(view).contextId,
    status: await statusOf(call, view),
    artifacts: view.status === "done" ? [answerOf(view.output ?? null)] : [],
    history: [],
    metadata: { url: urlOf(call, view), ...(view.stopped && { stopped: view.stopped }) },
  };
}

function stateOf(view: RunView): TaskState {
  if (view.status === "done") return TaskState.TASK_STATE_COMPLETED;
  if (view.status === "failed") return TaskState.TASK_STATE_FAILED;
  if (view.status === "cancelled") return TaskState.TASK_STATE_CANCELED;
  return goesOn(view) ? TaskState.TASK_STATE_WORKING : TaskState.TASK_STATE_INPUT_REQUIRED;
}

async function statusOf(call: Call, view: RunView): Promise<TaskStatus> {
  const words =
    view.status === "done"
      ? caveatsOf(call, view)
      : [wordsFor(call, view), ...(await staffWordsFor(call, view))];
  if (!hasEnded(view) && questionsFor(call.caller, view).length === 0) {
    words.push("Follow it with GetTask or SubscribeToTask.");
  }
  return saying(idsOf(view), stateOf(view), words.join("\n\n"));
}

function saying(ids: Ids, state: TaskState, text: string): TaskStatus {
  const message = {
    ...ids,
    messageId: digest(`${ids.taskId} ${text}`),
    role: Role.ROLE_AGENT,
    parts: [partOf(text)],
    metadata: undefined,
    extensions: [],
    referenceTaskIds: [],
  };
  return { state, message: text ? message : undefined, timestamp: undefined };
}

function answerOf(value: Json): Artifact {
  return { ...Artifact.fromJSON({ artifactId: "answer", name: "answer" }), parts: [partOf(value)] };
}

/** The task, then what becomes of it. With `toTheEnd`, it goes on through waits for people. */
export async function* eventsOf(
  call: Call,
  { spec, run, toTheEnd }: { spec: NodeSpec; run: Run; toTheEnd: boolean },
  signal: AbortSignal,
): AsyncGenerator<StreamResponse> {
  let view = await runView(call, run);
  const ids = { ...idsOf(view), metadata: undefined };
  const status = (now: TaskStatus): StreamResponse => ({
    payload: { $case: "statusUpdate", value: { ...ids, status: now } },
  });
  // What is not appended replaces the artifact, so text that starts over leaves nothing behind.
  const artifact = (value: Json, append: boolean, lastChunk: boolean): StreamResponse => ({
    payload: { $case: "artifactUpdate", value: { ...ids, artifact: answerOf(value), append, lastChunk } },
  });
  yield { payload: { $case: "task", value: await taskOf(call, view) } };
  if (hasEnded(view)) return;
  for await (const update of changesOf(call, run, signal, toTheEnd)) {
    const progress = progressOf(update);
    if (progress) yield status(saying(idsOf(view), TaskState.TASK_STATE_WORKING, progress));
    if (update.type === "text" && isAnswerText(spec, update)) {
      yield artifact(update.text, update.offset > 0, false);
    }
    if (update.type !== "outcome") continue;
    view = { ...view, ...update.outcome };
    if (view.status === "done") yield artifact(view.output ?? null, false, true);
    yield status(await statusOf(call, view));
  }
}
