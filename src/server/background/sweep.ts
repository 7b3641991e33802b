import { refOf, workerLost } from "../../remote/messages.js";
import { attemptOf, settleAttempt } from "../../runtime/kinds/tool/callback.js";
import type { Services } from "../../runtime/services.js";
import { deliverRelays } from "../../runtime/spending/delegation.js";
import { type Loop, repeat } from "../../time/clock.js";

const EVERY_MS = 1000;

/**
 * Removes dead replicas, fails the tasks that they had accepted, and delivers what a dead process had yet to relay
 * between delegated runs.
 */
export function sweepReplicas(services: Services): Loop {
  const { store, clock, faults } = services;
  // Heartbeats that were missed while no server was up do not count against a replica.
  let listeningSince = clock.now();
  const sweep = async (): Promise<void> => {
    try {
      await store.registry.deleteSilent(clock.now(), clock.now() - listeningSince);
      await failOrphans(services);
      await deliverRelays(services);
      await store.attempts.removeExpired(clock.now());
    } catch (error) {
      listeningSince = clock.now();
      faults.report("The registry cannot use the store")(error);
    }
  };
  return repeat(clock, EVERY_MS, sweep, true);
}

async function failOrphans(services: Services): Promise<void> {
  for (const row of await services.store.attempts.orphaned()) {
    const task = await attemptOf(services, refOf(row));
    const message = `The replica "${row.replica}" of "${row.agent}" accepted the task, and has gone.`;
    if (task) await settleAttempt(services, refOf(row), workerLost(task, message));
    await services.store.attempts.abandon(row.id, services.clock.now());
  }
}
