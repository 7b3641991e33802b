import type { Append, OwnerAppend } from "../../src/store/journal.js";
import type { Store } from "../../src/store/store.js";
import { intercept } from "./intercept.js";
import type { WorldOptions } from "./world.js";

const UNREAD = "messages.unreadAfter";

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

  /** No message holds a write. */
  "no-hold": (store) => intercept(store, async (name, proceed) => (name === UNREAD ? [] : proceed())),

  /** An unread message always seems about to be read. */
  "endless-hold": (store, clock) =>
    intercept(store, async (name, proceed) => {
      const result = await proceed();
      return name === UNREAD ? result.map((one) => ({ ...one, isMoving: true, at: clock.now() })) : result;
    }),

  /** A withdrawal is worked out and reported, and not stored. */
  "lost-withdrawal": (store) =>
    onLockedAppend(store, (append) => (append.commit.events.includes("withdrawn") ? undefined : append)),

  /** A no to a confirmation is stored as a yes, and what followed from the no as events that do nothing. */
  "no-means-yes": (store) =>
    onLockedAppend(store, (append) => {
      const [first, ...rest] = JSON.parse(append.commit.events);
      if (first.verdict !== "rejected" || !first.said) return append;
      const events = [{ ...first, verdict: "approved" }, ...rest.map(() => ({ type: "run.unblocked" }))];
      return { ...append, commit: { ...append.commit, events: JSON.stringify(events) } };
    }),

  /** A reply is stored without its id. */
  "no-message-ids": (store) =>
    onLockedAppend(store, (append) => withMessages(append, (message) => ({ ...message, id: undefined }))),

  /** A turn's answer is left out of its thread. */
  "no-answers": (store) =>
    onAppend(store, (append) =>
      store.journal.append(withMessages(append, (message) => (message.ask ? message : []))),
    ),
} satisfies Record<string, WorldOptions["mutation"]>;

function onAppend(store: Store, append: (append: OwnerAppend) => Promise<unknown>): Store {
  return intercept(store, (name, proceed, [first]) =>
    name === "journal.append" ? append(first) : proceed(),
  );
}

function onLockedAppend(store: Store, change: (append: Append) => Append | undefined): Store {
  return intercept(store, (name, proceed, [key, after, next]) => {
    if (name !== "journal.appendLocked") return proceed();
    return store.journal.appendLocked(key, after, (tail) => {
      const append = next(tail);
      return append && change(append);
    });
  });
}

function withMessages(append: Append, change) {
  const { index } = append;
  const thread = index.thread && { ...index.thread, added: index.thread.added.flatMap(change) };
  return { ...append, index: { ...index, thread } };
}
