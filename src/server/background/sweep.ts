import { attemptOf, settleAttempt } from "../../runtime/kinds/tool/callback.js";
import type { Services } from "../../runtime/services.js";
import { deliverRelays } from "../../runtime/spending/delegation.js";
import { Bell } from "../../time/clock.js";

const EVERY_MS = 1000;

/**
 * Removes dead replicas, fails the tasks that they had accepted, and delivers what a dead process had yet to relay
 * between delegated runs. Gives a function that stops it.
 */
export function sweepReplicas(services: Services): () => Promise<void> {
  const { store, clock } = services;
  const bell = new Bell();
  let stopped = false;
  const loop = async (): Promise<void> => {
    // Heartbeats that were missed while no server was up do not count against a replica.
    let listeningSince = clock.now();
    for (;;) {
      const cancel = clock.after(EVERY_MS, bell.ring, true);
      await bell.wait(clock);
      cancel();
      if (stopped) return;
      try {
        await store.registry.deleteSilent(clock.now(), clock.now() - listeningSince);
        await failOrphans(services);
        await deliverRelays(services);
        await store.attempts.removeExpired(clock.now());
      } catch (error) {
        listeningSince = clock.now();
        services.faults.report("The registry cannot use the store")(error);
      }
    }
  };
  const running = loop();
  return () => {
    stopped = true;
    bell.ring();
    return running;
  };
}

async function failOrphans(services: Services): Promise<void> {
  for (const { id, run: key, path, attempt, agent, replica } of await services.store.attempts.orphaned()) {
    const task = await attemptOf(services, { key, path, attempt });
    const message = `The replica "${replica}" of "${agent}" accepted the task, and has gone.`;
    const failure = { code: "worker-lost", message, retryable: true };
    if (task)
      await settleAttempt(
        services,
        { key, path, attempt },
        { failure, uncertain: task.spec.writes || undefined },
      );
    await services.store.attempts.abandon(id, services.clock.now());
  }
}
