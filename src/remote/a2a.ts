/** Carries a task to an A2A 1.0 agent, follows it there, and puts its end in the words of our protocol. */

import { AGENT_CARD_PATH, type Message, Role, SendMessageRequest, type Task, TaskState } from "@a2a-js/sdk";
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { A2A_ERROR_CODE, A2AError, TaskNotFoundError, toJsonRpcError } from "@a2a-js/sdk/errors";
import { ConvokeError, messageOf } from "../core/errors.js";
import { exactResponse } from "../core/exact-response.js";
import { type Json, type JsonObject, preview, textOf, toJson } from "../core/json.js";
import { type ToolSpec, writtenOutput } from "../core/spec.js";
import type { A2aEndpoint } from "../define/endpoint.js";
import { type Fetch, outboundFetch } from "../http/outbound.js";
import { fromText } from "../schemas/from-text.js";
import { Bell, type Clock } from "../time/clock.js";
import { partOf, valueOfParts } from "./a2a-parts.js";
import { networkError, statusError } from "./http.js";
import type { TaskMessage } from "./protocol.js";
import type { RemoteServices } from "./remotes.js";
import { type Transport, Unanswered, Undelivered, waitAskedBy } from "./transport.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
const CANCEL_TIMEOUT_MS = 3000;

/** The errors by which an agent turns a request away unread. */
const TURNED_AWAY: readonly number[] = [
  A2A_ERROR_CODE.PARSE_ERROR,
  A2A_ERROR_CODE.INVALID_REQUEST,
  A2A_ERROR_CODE.METHOD_NOT_FOUND,
  A2A_ERROR_CODE.INVALID_PARAMS,
  A2A_ERROR_CODE.CONTENT_TYPE_NOT_SUPPORTED,
  A2A_ERROR_CODE.UNSUPPORTED_OPERATION,
  A2A_ERROR_CODE.EXTENSION_SUPPORT_REQUIRED,
  A2A_ERROR_CODE.VERSION_NOT_SUPPORTED,
];

export function a2aTransport(
  endpoint: A2aEndpoint,
  spec: ToolSpec,
  { clock, faults }: Pick<RemoteServices, "clock" | "faults">,
): Transport {
  const redact = (text: string): string =>
    endpoint.token ? text.replaceAll(endpoint.token, "[redacted]") : text;
  const uncancelled = (error: unknown): void =>
    faults.report(`"${spec.name}" could not be told to cancel`)(redact(messageOf(error)));
  return async (message, signal) => {
    const { task_id } = message;
    if (message.kind === "bid") return { task_id, ...refused("no-bid", "An A2A agent does not bid.") };
    // Only the attempt knows the agent's own id for the task, so it is the one that cancels.
    if (message.kind === "cancel") return { task_id, status: "cancelled" };
    const client = await connect(endpoint, signal);
    const result = await perform(client, spec, message, { signal, clock, uncancelled }).catch(
      (error: unknown) => {
        if (error instanceof Undelivered) throw error;
        throw new Unanswered(preview(redact(messageOf(error)), 2000), waitAskedBy(error));
      },
    );
    const words = typeof result.message === "string" ? { message: redact(result.message) } : {};
    return toJson({ task_id, ...result, ...words }, "Its reply");
  };
}

/** Reads the agent's card. It asks for no work, so whatever goes wrong, nothing was done. */
async function connect(endpoint: A2aEndpoint, signal: AbortSignal): Promise<Client> {
  const fetchImpl = fetcherFor(endpoint, signal);
  const factory = new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl }), new RestTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  });
  const card = new URL(endpoint.a2a);
  if (!card.pathname.endsWith(".json")) card.pathname = card.pathname.replace(/\/?$/, `/${AGENT_CARD_PATH}`);
  try {
    return await factory.createFromUrl(card.href, "");
  } catch (error) {
    throw new Undelivered(`its agent card cannot be used: ${messageOf(error)}`, waitAskedBy(error));
  }
}

/** The agent writes its own card, so the card may not direct the task or the token to another origin. */
function fetcherFor({ a2a, token }: A2aEndpoint, attempt: AbortSignal): Fetch {
  return async (url, init) => {
    const request = new Request(url, { ...init, redirect: "manual", signal: null });
    if (new URL(request.url).origin !== new URL(a2a).origin) {
      throw new Undelivered('its card gives an address on another origin than that of "a2a"');
    }
    if (token) request.headers.set("authorization", `Bearer ${token}`);
    const signal = init?.signal ?? attempt;
    const response = await outboundFetch(request, { signal }).catch((error: unknown) => {
      throw signal.aborted ? error : networkError(error);
    });
    if (response.ok) return exactResponse(response);
    await response.body?.cancel().catch(() => {});
    if (response.status !== 401) throw statusError(response);
    throw new Undelivered('it refused the request (HTTP 401). Check the "token"');
  };
}

interface Attempt {
  readonly signal: AbortSignal;
  readonly clock: Clock;
  uncancelled(error: unknown): void;
}

async function perform(
  client: Client,
  spec: ToolSpec,
  message: TaskMessage,
  attempt: Attempt,
): Promise<JsonObject> {
  let sent: Message | Task;
  try {
    const serviceParameters = { traceparent: message.traceparent };
    sent = await client.sendMessage(requestFor(spec, message), { serviceParameters });
  } catch (error) {
    if (!(error instanceof A2AError) || !TURNED_AWAY.includes(toJsonRpcError(error).code)) throw error;
    return refused("a2a-refused", error.message);
  }
  if ("messageId" in sent) return done(spec, valueOfParts(sent.parts, "\n\n"));
  let task = sent;
  try {
    task = await follow(client, task, attempt);
    return await outputOfTask(spec, task);
  } finally {
    // Cancel the task: nothing here will check it again, and if left open it might still write.
    if (!is(task, ENDED)) {
      const cancel = { tenant: "", id: task.id, metadata: undefined };
      await client
        .cancelTask(cancel, { signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) })
        .catch(attempt.uncancelled);
    }
  }
}

function requestFor(spec: ToolSpec, task: TaskMessage): SendMessageRequest {
  const { task_id, input, goal, constraints, description, idempotency_key } = task;
  const metadata = { convoke: { goal, constraints, description, idempotency_key } };
  const request = SendMessageRequest.fromJSON({
    message: { messageId: task_id, role: Role.ROLE_USER, metadata },
    configuration: { returnImmediately: true, historyLength: 0 },
  });
  // An agent that takes any input is told what the work is for. One with a schema gets just what that says.
  const brief = spec.input
    ? []
    : [
        goal && `Goal of the team: ${goal}`,
        ...constraints.map((constraint) => `Constraint: ${constraint}`),
        description && `Your task: ${description}`,
      ].filter(Boolean);
  const values = brief.length === 0 ? [input] : [brief.join("\n"), ...(input === null ? [] : [input])];
  request.message?.parts.push(...values.map(partOf));
  return request;
}

const UNDER_WAY = [TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING];
const ASKING = [TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED];
const ENDED = [
  TaskState.TASK_STATE_COMPLETED,
  TaskState.TASK_STATE_FAILED,
  TaskState.TASK_STATE_CANCELED,
  TaskState.TASK_STATE_REJECTED,
];

function is({ status }: Task, states: readonly TaskState[]): boolean {
  return status !== undefined && states.includes(status.state);
}

/** Polls, which every agent supports. The task was accepted, so no error here may be reported as `Undelivered`. */
async function follow(client: Client, first: Task, { signal, clock }: Attempt): Promise<Task> {
  const bell = new Bell();
  signal.addEventListener("abort", bell.ring, { once: true });
  let task = first;
  let asked = 0;
  for (let pause = FIRST_PAUSE_MS; is(task, UNDER_WAY); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    if (!signal.aborted) await bell.wait(clock, Math.max(pause, asked));
    signal.throwIfAborted();
    try {
      task = await client.getTask({ tenant: "", id: first.id, historyLength: 0 });
      asked = 0;
    } catch (error) {
      // An agent that is restarting or busy is asked again, until the attempt's time is up.
      if (error instanceof TaskNotFoundError || error instanceof ConvokeError) throw error;
      asked = waitAskedBy(error) ?? 0;
    }
  }
  return task;
}

async function outputOfTask(spec: ToolSpec, task: Task): Promise<JsonObject> {
  const said = valueOfParts(task.status?.message?.parts ?? [], "\n\n");
  const reason = textOf(said) || "It gave no reason.";
  if (is(task, [TaskState.TASK_STATE_COMPLETED])) return done(spec, outputOf(task) ?? said);
  if (is(task, [TaskState.TASK_STATE_REJECTED])) return refused("declined", reason);
  if (!is(task, ASKING)) return { status: "failed", message: `"${spec.name}" did not finish: ${reason}` };
  const message = `"${spec.name}" stopped to ask for something, which a member cannot do: ${reason}`;
  // It may have written before it asked.
  return spec.writes ? { status: "failed", message } : refused("needs-input", message);
}

/** An artifact's text parts are the chunks that it was streamed in. Several artifacts give a list. */
function outputOf({ artifacts }: Task): Json | undefined {
  const values = artifacts.map(({ parts }) => valueOfParts(parts, ""));
  return values.length > 1 ? values : values[0];
}

async function done(spec: ToolSpec, output: Json): Promise<JsonObject> {
  return { status: "done", output: await fromText(writtenOutput(spec), output) };
}

function refused(code: string, message: string): JsonObject {
  return { status: "refused", code, message };
}
