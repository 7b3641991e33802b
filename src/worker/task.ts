import { setTimeout as sleep } from "node:timers/promises";
import { ConvokeError } from "../core/errors.js";
import type { Json } from "../core/json.js";
import type { RunContext } from "../define/runnable.js";
import { Delegated, type TaskMessage } from "../remote/protocol.js";
import { insist } from "./hub-client.js";

/** The hub's message, less its token. */
export interface Task extends Omit<TaskMessage, "callback"> {
  /** Has the hub run something that it exposes, and gives the output. Throws if it is refused or fails. */
  delegate(name: string, input?: Json): Promise<Json>;
}

const POLL_MS = 1000;

/** By the id of the worker's own run, which is the `task_id`. */
const served = new Map<string, Task>();

/** The task that a served runnable is working on. Any of its functions may ask, with its context. */
export function taskOf({ run }: Pick<RunContext, "run">): Task {
  const task = served.get(run);
  if (task) return task;
  throw new ConvokeError("bad-usage", "taskOf works only inside a runnable that a worker is serving.");
}

export async function whileServing<Result>(
  { callback, ...message }: TaskMessage,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  served.set(message.task_id, {
    ...message,
    delegate: (name, input) => delegate(callback, { name, input }, signal),
  });
  try {
    return await work();
  } finally {
    served.delete(message.task_id);
  }
}

async function delegate(
  callback: TaskMessage["callback"],
  body: { name: string; input?: Json },
  signal: AbortSignal,
): Promise<Json> {
  if (!callback) throw new Error('The hub cannot be asked for more work, since its config has no "hub.url".');
  const request = { url: `${callback.delegate_url}?wait=30`, token: callback.token, body };
  for (;;) {
    const reply = await insist(request, Date.parse(callback.deadline), signal);
    const { id, status, output = null, error } = Delegated.parse(reply);
    if (status === "done") return output;
    if (status === "failed" || status === "cancelled") {
      throw new Error(
        `"${body.name}" ${status === "failed" ? `failed, in the run "${id}": ${error?.message}` : "was cancelled."}`,
      );
    }
    if (status !== "running") await sleep(POLL_MS, undefined, { signal });
  }
}
