import { randomBytes } from "node:crypto";
import { messageOf } from "../core/errors.js";
import type { Json } from "../core/json.js";
import type { ToolSpec } from "../core/spec.js";
import type { ToolTask } from "../core/state.js";
import type { Bid } from "../routing/auction.js";
import { failAs, failWith, unavailable } from "../tools/failures.js";
import { failUnanswered } from "../tools/http-failures.js";
import { chainOf, loopIn } from "./chain.js";
import { hashOfToken, settlementOf, taskIdOf, taskMessage } from "./messages.js";
import { faultsIn, type Message, Reply } from "./protocol.js";
import { QUEUED } from "./queue.js";
import { noteHealth } from "./registry.js";
import type { RemoteServices } from "./remotes.js";
import { roster } from "./roster.js";
import { Undelivered, waitAskedBy } from "./transport.js";
import type { RemoteReply, Remotes } from "./types.js";
import { candidatesFor, type Worker, workersOf } from "./workers.js";

type Attempt = Parameters<Remotes["call"]>[1];

const CANCEL_TIMEOUT_MS = 3000;
/** The engine ends attempts. A row expires only where the process that should have removed it died. */
const EXPIRY_MARGIN_MS = 60_000;

export class RemoteGateway implements Remotes {
  readonly list: Remotes["list"];
  readonly #turns = new Map<string, number>();
  readonly #cancels = new Set<Promise<unknown>>();

  constructor(private readonly services: RemoteServices) {
    this.list = roster(services);
  }

  async call(task: ToolTask, attempt: Attempt): Promise<RemoteReply> {
    const { spec, run } = task;
    const loop = loopIn(chainOf(run).trail, spec.name, task.input);
    if (loop) failWith("loop", loop);
    let refusal = new Undelivered("no replica is alive");
    for (const worker of await this.#candidates(run.start.tenant, spec)) {
      const answer = await this.#offer(worker, task, attempt);
      if (!(answer instanceof Undelivered)) return answer;
      refusal = answer;
    }
    unavailable(`"${spec.name}" did not take the task: ${refusal.message}`, refusal);
  }

  async bid(tenant: string, spec: ToolSpec, input: Json, signal: AbortSignal): Promise<Bid | undefined> {
    try {
      const [worker] = await candidatesFor(this.services, tenant, spec, 0);
      const task_id = randomBytes(16).toString("hex");
      const message = { protocol: 1, kind: "bid", task_id, type: spec.name, input, tenant } as const;
      const reply = worker && (await exchange(worker, message, signal));
      if (reply?.status !== "bid") return undefined;
      return { confidence: reply.confidence, cost: reply.cost, load: reply.load };
    } catch (error) {
      return signal.aborted ? undefined : this.services.faults.report(`"${spec.name}" could not bid`)(error);
    }
  }

  async cancel(task: ToolTask, attempt: number, at: string): Promise<void> {
    const task_id = taskIdOf(task, attempt);
    const message = { protocol: 1, kind: "cancel", task_id, type: task.spec.name } as const;
    const tell = async (): Promise<void> => {
      await this.services.store.attempts.abandon(task_id, this.services.clock.now());
      const workers = await workersOf(this.services, task.run.start.tenant, task.spec);
      await workers.find((worker) => worker.at === at)?.send(message, AbortSignal.timeout(CANCEL_TIMEOUT_MS));
    };
    // A worker that does not hear of it finds out when its callback is refused.
    const told = tell().catch(this.services.faults.report(`"${task.spec.name}" could not be told to cancel`));
    this.#cancels.add(told);
    await told;
    this.#cancels.delete(told);
  }

  async close(): Promise<void> {
    await Promise.all(this.#cancels);
  }

  #candidates(tenant: string, spec: ToolSpec): Promise<Worker[]> {
    const agent = JSON.stringify([tenant, spec.name]);
    const turn = this.#turns.get(agent) ?? 0;
    this.#turns.set(agent, turn + 1);
    return candidatesFor(this.services, tenant, spec, turn);
  }

  /** Gives `Undelivered` if nothing was done, so that the same attempt can go to another replica. */
  async #offer(worker: Worker, task: ToolTask, attempt: Attempt): Promise<RemoteReply | Undelivered> {
    const { store, clock, faults } = this.services;
    const { spec, run, path } = task;
    const token = `cvt_${randomBytes(32).toString("base64url")}`;
    const message = taskMessage(this.services, task, { ...attempt, token });
    const id = message.task_id;
    // Stored first, since the worker may use its token before its answer has been read.
    await store.attempts.put({
      tenant: run.start.tenant,
      id,
      run: run.start.key,
      path,
      attempt: attempt.number,
      key: attempt.key,
      token_hash: hashOfToken(token),
      agent: spec.name,
      replica: worker.replica?.id ?? null,
      accepted: 0,
      expires_at: clock.now() + spec.timeoutMs + EXPIRY_MARGIN_MS,
    });
    // A row that is left behind expires, and must not cost a result.
    const forget = (): Promise<void> =>
      store.attempts.remove(id).catch(faults.report("A finished attempt could not be deleted"));
    const began = clock.now();
    let reply: Reply;
    try {
      reply = await exchange(worker, message, attempt.signal);
    } catch (error) {
      if (error instanceof Undelivered) {
        await Promise.all([forget(), error.retryAfterMs ?? this.#note(worker, false)]);
        return error;
      }
      void this.cancel(task, attempt.number, worker.at);
      // An early cancel says nothing about a replica's health, but a long silence does.
      if (!attempt.signal.aborted || clock.now() - began > spec.timeoutMs / 2)
        await this.#note(worker, false);
      const message = `"${spec.name}" gave no usable answer: ${messageOf(error)}.`;
      failUnanswered(message, spec.writes, waitAskedBy(error));
    }
    await this.#note(worker, true);
    if (reply.status === "accepted" && (message.callback || worker.at === QUEUED)) {
      await store.attempts.markAccepted(id, clock.now() + (spec.remote?.deadlineMs ?? 0) + EXPIRY_MARGIN_MS);
      return { accepted: { at: worker.at } };
    }
    await forget();
    if (reply.status === "accepted" || reply.status === "bid" || reply.status === "cancelled") {
      const hint = reply.status === "accepted" ? ', but cannot call back: set the config\'s "hub.url"' : "";
      throw new Error(`"${spec.name}" answered a task with "${reply.status}"${hint}.`);
    }
    const settled = settlementOf(reply, spec.writes, token);
    if ("output" in settled) return settled;
    const { failure, retryAfterMs } = settled;
    if (reply.status === "unavailable") return new Undelivered(failure.message, retryAfterMs);
    if (reply.status === "refused") failAs(settled);
    throw new Error(failure.message);
  }

  /** Health is a hint, and must not cost a result. */
  async #note({ replica }: Worker, isWell: boolean): Promise<void> {
    if (replica)
      await noteHealth(this.services, replica, isWell).catch(
        this.services.faults.report("A replica's health could not be recorded"),
      );
  }
}

async function exchange(worker: Worker, message: Message, signal: AbortSignal): Promise<Reply> {
  const reply = Reply.safeParse(await worker.send(message, signal));
  if (!reply.success) throw new Error(`its reply does not follow the protocol (${faultsIn(reply.error)})`);
  if (reply.data.task_id !== message.task_id) throw new Error('its reply has another "task_id"');
  return reply.data;
}
