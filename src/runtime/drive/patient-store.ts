import { ConvokeError } from "../../core/errors.js";
import type { Store } from "../../store/store.js";

/** The store, retrying repeatable calls through an outage so no result is lost. `pause` waits, or gives false to stop. */
export function patientStore(store: Store, pause: (error: unknown) => Promise<boolean>): Store {
  const patient =
    <Args extends unknown[], Result>(call: (...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      for (;;) {
        try {
          return await call(...args);
        } catch (error) {
          if (!(error instanceof ConvokeError && error.code === "store" && (await pause(error)))) throw error;
        }
      }
    };
  const { journal, leases } = store;
  return {
    ...store,
    journal: {
      create: journal.create.bind(journal),
      append: journal.append.bind(journal),
      appendLocked: journal.appendLocked.bind(journal),
      read: patient(journal.read.bind(journal)),
      find: patient(journal.find.bind(journal)),
      spec: patient(journal.spec.bind(journal)),
    },
    leases: { ...leases, holds: patient(leases.holds) },
  };
}
