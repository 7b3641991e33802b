import type { RemoteServices } from "./remotes.js";
import { type Transport, Undelivered } from "./transport.js";

/** A queue's name in the journal, where a replica's would be. */
export const QUEUED = "queue";

/** Leaves a task in the store for whichever worker comes, and accepts it on that worker's behalf. */
export function queueTransport({ store, clock, faults }: RemoteServices, queue: string): Transport {
  const tasks = store.queueTasks(queue);
  return async (message): ReturnType<Transport> => {
    const { task_id } = message;
    if (message.kind === "bid")
      return { task_id, status: "refused", code: "no-bid", message: "A queue does not bid." };
    if (store.isSqlite) {
      const reason = `The queue "${queue}" needs a store on PostgreSQL, which its workers can reach.`;
      return { task_id, status: "refused", code: "bad-config", message: reason };
    }
    if (message.kind === "cancel") {
      await tasks.remove(task_id);
      return { task_id, status: "cancelled" };
    }
    const sent = await store.attempts.find(task_id).catch(faults.report("A task could not be queued"));
    if (!sent) throw new Undelivered("the store cannot be read");
    const { tenant, run, path, attempt } = sent;
    await tasks.add({
      id: task_id,
      tenant,
      run,
      path,
      attempt,
      message: JSON.stringify(message),
      at: clock.now(),
    });
    return { task_id, status: "accepted" };
  };
}
