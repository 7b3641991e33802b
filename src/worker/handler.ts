import { millisecondsOf } from "../define/options.js";
import type { Message, Reply, Result, TaskMessage } from "../remote/protocol.js";
import { systemClock, within } from "../time/clock.js";
import { askHub, insist } from "./hub-client.js";
import type { WorkerOptions } from "./options.js";
import { type Executor, perform } from "./perform.js";

/** Longer than a signature is good for, so that a replayed request finds its first answer. */
const REMEMBER_MS = 11 * 60_000;
const BUSY_RETRY_MS = 1000;
const LAST_WORD_MS = 3000;

interface Job {
  readonly stop: AbortController;
  readonly answer: Promise<Reply>;
}

/** Answers the hub's messages, whatever carried them. */
export class MessageHandler {
  readonly #jobs = new Map<string, Job>();
  /** The jobs whose results have not been handed over yet. */
  readonly #open = new Map<AbortController, Promise<void>>();
  #draining = false;

  constructor(
    private readonly executor: Executor,
    private readonly options: WorkerOptions,
  ) {}

  async answer(message: Message): Promise<Reply> {
    const { task_id } = message;
    const { capacity = 64, bid } = this.options;
    const refusal = unknownType(this.executor.runnable, message);
    if (refusal) return refusal;
    if (message.kind === "bid") {
      const offer = this.#draining ? undefined : await bid?.(message.input);
      if (!offer) return { task_id, status: "refused", code: "no-bid", message: "It does not bid for this." };
      return { task_id, status: "bid", load: Math.min(this.#open.size / capacity, 1), ...offer };
    }
    const known = this.#jobs.get(task_id);
    if (message.kind === "cancel") {
      const answer: Reply = { task_id, status: "cancelled" };
      // A cancel can overtake its task, which must then not begin.
      if (!known) this.#remember(task_id, { stop: new AbortController(), answer: Promise.resolve(answer) });
      known?.stop.abort();
      return answer;
    }
    if (known) return known.answer;
    if (this.#draining) return { task_id, status: "unavailable", message: "The worker is shutting down." };
    if (this.#open.size >= capacity) {
      return {
        task_id,
        status: "unavailable",
        message: "The worker is full.",
        retry_after_ms: BUSY_RETRY_MS,
      };
    }
    return this.#begin(message);
  }

  /** Takes nothing more, and gives what it has `graceMs` to finish. The rest is stopped, and reported as failed. */
  async drain(graceMs: number): Promise<void> {
    this.#draining = true;
    const finished = Promise.all(this.#open.values());
    await within(systemClock, graceMs, finished, () => []);
    for (const stop of this.#open.keys()) stop.abort();
    await finished;
  }

  #begin(message: TaskMessage): Promise<Reply> {
    const { task_id, callback } = message;
    const stop = new AbortController();
    const result = perform(this.executor, message, stop.signal);
    const patience = millisecondsOf(this.options.answerWithin ?? "2s");
    const ms = Math.min(patience, (Date.parse(message.deadline) - Date.now()) / 2);
    const answer = callback
      ? within<Reply>(systemClock, ms, result, () => ({ task_id, status: "accepted" }))
      : result;
    const handOver = async (): Promise<void> => {
      if ((await answer).status !== "accepted" || !callback) return;
      const request = { url: callback.url, token: callback.token, body: await result };
      if (!stop.signal.aborted) await insist(request, Date.parse(callback.deadline), stop.signal);
      else if (this.#draining) await askHub({ ...request, timeoutMs: LAST_WORD_MS });
    };
    this.#jobs.set(task_id, { stop, answer });
    const done = handOver().catch((error: unknown) =>
      stop.signal.aborted ? undefined : this.executor.report(error),
    );
    this.#open.set(
      stop,
      done.then(() => {
        this.#open.delete(stop);
        this.#remember(task_id, { stop, answer });
      }),
    );
    return answer;
  }

  #remember(id: string, job: Job): void {
    this.#jobs.set(id, job);
    systemClock.after(REMEMBER_MS, () => this.#jobs.delete(id), true);
  }
}

export function unknownType({ name }: Executor["runnable"], { task_id, type }: Message): Result | undefined {
  const message = `This worker serves "${name}", not "${type}".`;
  return type === name ? undefined : { task_id, status: "refused", code: "unknown-type", message };
}
