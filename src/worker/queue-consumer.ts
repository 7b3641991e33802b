import type { Cluster } from "../cluster/cluster.js";
import type { Wakeups } from "../cluster/wakeups.js";
import { ConvokeError } from "../core/errors.js";
import { refOf, settlementOf, workerLost } from "../remote/messages.js";
import { Message } from "../remote/protocol.js";
import { SWEEP_BATCH } from "../runtime/dispatch/scheduler.js";
import { attemptOf, settleAttempt } from "../runtime/kinds/tool/callback.js";
import type { Services } from "../runtime/services.js";
import type { QueueTaskRow, QueueTasks } from "../store/remote/queue-tasks.js";
import { type Loop, repeat, sleep, within } from "../time/clock.js";
import { unknownType } from "./handler.js";
import { type Executor, perform } from "./perform.js";

const SWEEP_MS = 200;
const RETRY_MS = 500;

interface Job {
  readonly stop: AbortController;
  readonly done: Promise<void>;
  claimed: boolean;
}

type Sent = Pick<QueueTaskRow, "id" | "run" | "path" | "attempt">;

/**
 * Takes tasks from a named queue, and writes each result to its run's journal. As with runs, a BullMQ job
 * holds only an id and is made by a sweep of the store, and a task is claimed on its row.
 */
export class QueueConsumer {
  readonly #tasks: QueueTasks;
  readonly #wakeups: Wakeups<{ key: string }>;
  readonly #jobs = new Map<string, Job>();
  readonly #sweeping: Loop;
  #state: "open" | "draining" | "stopping" = "open";

  constructor(
    private readonly executor: Executor,
    private readonly hub: Services,
    private readonly cluster: Cluster,
    private readonly options: { readonly queue: string; readonly capacity: number },
  ) {
    this.#tasks = hub.store.queueTasks(options.queue);
    const hasRoom = (): boolean => this.#state === "open" && this.#jobs.size < options.capacity;
    this.#wakeups = cluster.wakeups<{ key: string }>(`tasks ${options.queue}`, {
      hasRoom,
      wake: async ({ key }) => this.#begin(key),
    });
    const report = hub.faults.report("The sweep for queued tasks failed, and will be tried again");
    this.#sweeping = repeat(hub.clock, SWEEP_MS, () => this.#sweep().catch(report));
  }

  /** Takes nothing more, and gives what it has `graceMs` to finish. The rest is stopped, and reported as failed. */
  async drain(graceMs: number): Promise<void> {
    this.#state = "draining";
    const finished = Promise.all(Array.from(this.#jobs.values(), ({ done }) => done));
    await within(this.hub.clock, graceMs, finished, () => []);
    this.#state = "stopping";
    for (const { stop } of this.#jobs.values()) stop.abort();
    await finished;
    await this.#sweeping.stop();
  }

  #begin(id: string): void {
    if (this.#jobs.has(id)) return;
    const stop = new AbortController();
    const work = async (): Promise<void> => {
      const row = await this.#tasks.claim(id, this.cluster.owner);
      job.claimed = row !== undefined;
      if (row) await this.#serve(row, stop.signal);
    };
    const done = work()
      .catch(this.executor.report)
      .finally(() => {
        this.#jobs.delete(id);
        this.#wakeups.hasRoomAgain();
      });
    const job: Job = { stop, done, claimed: false };
    this.#jobs.set(id, job);
  }

  async #serve(row: QueueTaskRow, signal: AbortSignal): Promise<void> {
    const message = Message.parse(JSON.parse(row.message));
    // The run may have given the attempt up, and even made another, while this one was waiting.
    const task = await attemptOf(this.hub, refOf(row)).catch(unlessPruned);
    if (!task || message.kind !== "task") return this.#forget(row);
    const { executor } = this;
    const result = unknownType(executor.runnable, message) ?? (await perform(executor, message, signal));
    // From here on the task has been done, so it must never go back into the queue.
    const settlement = settlementOf(result, task.spec.writes, message.callback?.token);
    for (;;) {
      try {
        return await this.#settle(row, settlement);
      } catch (error) {
        if (this.#state === "stopping") throw error;
        this.executor.report(error);
        await sleep(this.hub.clock, RETRY_MS);
      }
    }
  }

  async #settle(sent: Sent, settlement: Parameters<typeof settleAttempt>[2]): Promise<void> {
    await settleAttempt(this.hub, refOf(sent), settlement).catch((error) => {
      // The run has been told of a bad output.
      if (!(error instanceof ConvokeError && error.code === "bad-input")) unlessPruned(error);
    });
    await this.#forget(sent);
  }

  async #forget({ id }: Sent): Promise<void> {
    await this.hub.store.attempts.remove(id);
    await this.#tasks.remove(id);
  }

  async #sweep(): Promise<void> {
    const claimed = [...this.#jobs].filter(([, job]) => job.claimed);
    let taken: Awaited<ReturnType<QueueTasks["taken"]>> = [];
    const absent = await this.cluster.absent(async () => {
      taken = await this.#tasks.taken();
      return taken.flatMap(({ owner }) => owner ?? []);
    });
    // A task whose row has gone was cancelled, or given up as lost.
    const kept = new Set(taken.map(({ id }) => id));
    for (const [id, { stop }] of claimed) if (!kept.has(id)) stop.abort();
    for (const row of taken) {
      if (row.owner !== null && absent.includes(row.owner)) await this.#fail(row);
      // Claimed by this worker but not running: the store failed before the task began.
      else if (row.owner === this.cluster.owner && !this.#jobs.has(row.id) && this.#state === "open")
        await this.#tasks.release(row.id, row.owner);
    }
    const waiting = await this.#tasks.waiting(SWEEP_BATCH);
    this.#wakeups.add(waiting.map(({ id, at }) => ({ subject: { key: id }, dueAt: at, rank: 1 })));
  }

  async #fail(sent: Sent): Promise<void> {
    const task = await attemptOf(this.hub, refOf(sent)).catch(unlessPruned);
    if (!task) return this.#forget(sent);
    const message = `A worker of the queue "${this.options.queue}" took the task, and has gone.`;
    await this.#settle(sent, workerLost(task, message));
  }
}

function unlessPruned(error: unknown): undefined {
  if (error instanceof ConvokeError && error.code === "not-found") return undefined;
  throw error;
}
