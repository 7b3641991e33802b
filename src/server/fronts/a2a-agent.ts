/** A2A's operations, on runs. The journal is the only record of a task, so the SDK's task store is not used. */

import type { SendMessageRequest } from "@a2a-js/sdk";
import {
  ContentTypeNotSupportedError,
  PushNotificationNotSupportedError,
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { digest } from "../../core/digest.js";
import type { NodeSpec } from "../../core/spec.js";
import { isFile, valueOfParts } from "../../remote/a2a-parts.js";
import type { Run } from "../../runtime/app/run.js";
import { fromText } from "../../schemas/from-text.js";
import { findReadable, steerable } from "../auth/access.js";
import { runView } from "../background/outcomes.js";
import { type Call, checked } from "../http/route.js";
import { Label } from "../schemas.js";
import { newThread, startFor } from "../start.js";
import { cardOf } from "./a2a-card.js";
import { listTasks } from "./a2a-list.js";
import { eventsOf, taskOf } from "./a2a-task.js";
import { answer, BLOCKING_WAIT_S, converses, hasEnded, questionsFor, settled } from "./jobs.js";
import { wordsFor } from "./words.js";

/** `signal` ends its streams. */
export function agentFor(call: Call, spec: NodeSpec, signal: AbortSignal): A2ARequestHandler {
  const noPush = () => Promise.reject(new PushNotificationNotSupportedError());
  return {
    getAgentCard: async () => cardOf(call, spec),
    async sendMessage(request) {
      const wait = request.configuration?.returnImmediately ? 0 : BLOCKING_WAIT_S;
      return taskOf(call, await settled(call, wait, () => receive(call, spec, request)));
    },
    async *sendMessageStream(request) {
      yield* eventsOf(call, { spec, run: await receive(call, spec, request), toTheEnd: false }, signal);
    },
    async *resubscribe({ id }) {
      const run = await runOf(call, spec, id);
      if (hasEnded(await run.summary())) throw ended(id);
      yield* eventsOf(call, { spec, run, toTheEnd: true }, signal);
    },
    getTask: async ({ id }) => taskOf(call, await runView(call, await runOf(call, spec, id))),
    async cancelTask({ id }) {
      const { run, summary } = await steerable(call, (await runOf(call, spec, id)).id);
      if (summary.status === "done" || summary.status === "failed") {
        throw new TaskNotCancelableError(`The task "${id}" has already ended.`);
      }
      await run.cancel({ by: call.caller.user });
      return taskOf(call, await runView(call, run));
    },
    listTasks: (request) => listTasks(call, spec.name, request),
    getAuthenticatedExtendedAgentCard: () =>
      Promise.reject(new UnsupportedOperationError("This agent has no extended card.")),
    createTaskPushNotificationConfig: noPush,
    getTaskPushNotificationConfig: noPush,
    listTaskPushNotificationConfigs: noPush,
    deleteTaskPushNotificationConfig: noPush,
  };
}

async function runOf(call: Call, { name }: NodeSpec, id: string): Promise<Run> {
  const found = await findReadable(call, checked("The task's id", Label, id));
  if (found?.summary.name !== name) {
    throw new TaskNotFoundError(`This agent has no task "${id}" that this key may see.`);
  }
  call.http.set("run", id);
  return found.run;
}

function ended(id: string): Error {
  return new UnsupportedOperationError(`The task "${id}" has ended. GetTask gives its result.`);
}

/** A message that names a task answers that task's question. Any other is sent to its context's thread. */
async function receive(call: Call, spec: NodeSpec, request: SendMessageRequest): Promise<Run> {
  const { message, configuration } = request;
  if (!message?.messageId || message.parts.length === 0) {
    throw new RequestMalformedError('A message needs a "messageId" and at least one part.');
  }
  if (message.parts.some(isFile)) throw new ContentTypeNotSupportedError("Send text or data, not a file.");
  if (configuration?.taskPushNotificationConfig) throw new PushNotificationNotSupportedError();
  const value = valueOfParts(message.parts, "\n\n");
  const { name } = spec;
  const key = digest(JSON.stringify([call.caller.user, name, message.messageId]));
  const send = async (thread: string): Promise<Run> =>
    startFor(call, { name, input: await fromText(spec.input, value), thread }, { key });
  if (!message.taskId)
    return send(
      message.contextId ? checked("The contextId", Label, message.contextId) : await newThread(call, key),
    );

  const run = await runOf(call, spec, message.taskId);
  const view = await runView(call, run);
  const { thread } = view;
  if (message.contextId && message.contextId !== (thread ?? view.id)) {
    throw new RequestMalformedError(`The task "${run.id}" is not in the context "${message.contextId}".`);
  }
  if (hasEnded(view)) throw ended(run.id);
  const [question] = questionsFor(call.caller, view);
  const staff =
    thread !== undefined && (await call.hub.app.thread(thread, { tenant: call.caller.tenant }).staff());
  if (question && !staff && (await answer(call, question, value))) return run;
  // Clients name the waiting task in whatever they send next, and that may be "never mind".
  if (thread !== undefined && (staff || converses(call, spec))) return send(thread);
  const fault = question ? "This task needs a plain yes or no." : "This task has no question for you.";
  throw new UnsupportedOperationError(`${fault} ${wordsFor(call, view)}`);
}
