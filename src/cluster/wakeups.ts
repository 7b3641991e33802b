import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "bullmq";
import { Bell, systemClock } from "../time/clock.js";
import type { Broker, Consumer, Failed, Producer } from "./broker.js";

/** A run, or a task of a named queue. */
export interface Keyed {
  readonly key: string;
}

export interface Wakeup<Subject> {
  readonly subject: Subject;
  readonly dueAt: number;
  /** From 1. Lower goes first. */
  readonly rank: number;
}

export interface Sleeper<Subject> {
  hasRoom(): boolean;
  /** False passes it on to another process. Never rejects. */
  accepts?(subject: Subject): Promise<boolean>;
  /** Must reserve its capacity synchronously, before it awaits anything. Never rejects. */
  wake(subject: Subject): Promise<void>;
}

/** What is still due after this long is added again. If its job is still there, that does nothing. */
const ADD_AGAIN_MS = 2000;
const PASS_ON_MS = 50;
const RETRY_MS = 250;

/** A queue of jobs that only wake a process. A job completes on delivery, since the real claim is in the store. */
export class Wakeups<Subject extends Keyed> {
  readonly #queue: Producer<Subject>;
  readonly #worker: Consumer<Subject>;
  #addedAt = new Map<string, number>();
  #adding = false;
  readonly #room = new Bell();

  constructor(
    broker: Broker,
    name: string,
    private readonly sleeper: Sleeper<Subject>,
    private readonly failed: Failed,
  ) {
    this.#queue = broker.queue(name);
    this.#worker = broker.worker(name, null);
    void this.#fetchAll();
  }

  /** Queues everything that is due or soon will be. It does not wait, since Redis may be down. */
  add(due: readonly Wakeup<Subject>[]): void {
    if (this.#adding) return;
    const now = Date.now();
    const addedAt = new Map<string, number>();
    const jobs = due.flatMap(({ subject, dueAt, rank }) => {
      const jobId = `${subject.key}-${dueAt}`;
      const before = this.#addedAt.get(jobId) ?? 0;
      const isFresh = now - before < ADD_AGAIN_MS;
      addedAt.set(jobId, isFresh ? before : now);
      const opts = { jobId, priority: rank, delay: Math.max(dueAt - now, 0) };
      return isFresh ? [] : [{ name: "look", data: subject, opts }];
    });
    this.#addedAt = addedAt;
    if (jobs.length === 0) return;
    this.#adding = true;
    this.#queue
      .addBulk(jobs)
      .catch((error) => {
        this.failed(error);
        this.#addedAt.clear();
      })
      .finally(() => {
        this.#adding = false;
      });
  }

  hasRoomAgain(): void {
    this.#room.ring();
  }

  /** Jobs are fetched manually, since runs started here use capacity too, and a full process must hold no job. */
  async #fetchAll(): Promise<void> {
    const worker = this.#worker;
    await worker.startStalledCheckTimer();
    while (!worker.closing) {
      if (!this.sleeper.hasRoom()) {
        await this.#room.wait(systemClock);
        continue;
      }
      const token = randomUUID();
      const job = await worker.getNextJob(token).catch((error) => {
        this.failed(error);
        return sleep(RETRY_MS);
      });
      // A job that cannot be finished stalls, and comes round again.
      if (job) await this.#handle(job, token).catch(this.failed);
    }
  }

  /** Resolves once the job has capacity. Fetching the next sooner would let it overtake a job of better rank. */
  async #handle(job: Job<Subject, void>, token: string): Promise<void> {
    const { sleeper } = this;
    if ((await sleeper.accepts?.(job.data)) === false)
      return job.moveToDelayed(Date.now() + PASS_ON_MS, token);
    // A run that was started here has taken the last place meanwhile.
    if (!sleeper.hasRoom()) return void (await job.moveToWait(token));
    sleeper
      .wake(job.data)
      .then(() => job.moveToCompleted(undefined, token, false))
      .catch(this.failed);
  }
}
