import { AsyncResource } from "node:async_hooks";

/**
 * Node has no call that leaves every `AsyncLocalStorage`, and a framework may first load this module while it serves
 * a request. So the stores that this resource inherited, which Node keeps under these symbols, are removed.
 */
const empty = new AsyncResource("convoke");
for (const key of Object.getOwnPropertySymbols(empty))
  if (key.description === "kResourceStore" || key.description === "context_frame")
    Reflect.deleteProperty(empty, key);

/**
 * Runs work outside its caller's async context. A run is often begun by whichever run has just finished, and must not
 * see that one's tenant or transaction. Each call gets a resource of its own, because `enterWith` writes to it.
 */
export function inCleanContext<Result>(work: () => Result): Result {
  return empty.runInAsyncScope(() => new AsyncResource("convoke").runInAsyncScope(work));
}
