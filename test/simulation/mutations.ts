import type { OwnerAppend } from "../../src/store/journal.js";
import type { Store } from "../../src/store/store.js";
import { intercept } from "./intercept.js";
import type { WorldOptions } from "./world.js";

/** Each takes one safeguard out of the engine. A simulation that cannot tell would prove nothing. */
export const MUTATIONS = {
  /** An owner's commit goes on the end of the journal, whatever has been appended that it has not seen. */
  "no-sequence-check": (store) =>
    onAppend(store, async (append) => {
      const after = (await store.journal.read(append.key, 0)).at(-1)?.seq ?? 0;
      const result = await store.journal.append(append);
      if (result !== "behind") return result;
      const commit = { ...append.commit, seq: append.commit.seq - append.after + after };
      return store.journal.append({ ...append, after, commit });
    }),

  /** Effects begin at once, and their start is committed a little later. */
  "no-commit-before-effect": (store, clock) => {
    let behind: Promise<unknown> = Promise.resolve();
    return onAppend(store, async (append) => {
      const starts = append.commit.events.includes('"attempt.started"');
      const written = behind.then(async () => {
        if (starts) await new Promise((resolve) => clock.after(200, resolve));
        return store.journal.append(append);
      });
      behind = written.catch(() => {});
      return starts ? "ok" : written;
    });
  },

  /** Every business key looks free. */
  "no-business-keys": (store) =>
    intercept(store, async (name, proceed) =>
      name === "writeKeys.look" || name === "writeKeys.claim" ? { state: "free" } : proceed(),
    ),
} satisfies Record<string, WorldOptions["mutation"]>;

function onAppend(store: Store, append: (append: OwnerAppend) => Promise<unknown>): Store {
  return intercept(store, (name, proceed, [first]) =>
    name === "journal.append" ? append(first) : proceed(),
  );
}
