import { setImmediate as nextTurn } from "node:timers/promises";

/** Long work that yields wherever it may be interrupted, which should be every millisecond or less. */
export type Steps<Result> = Generator<void, Result>;

const SLICE_MS = 3;

/** All work shares one queue, so a turn of the event loop holds one slice however much is under way. */
let queue: Promise<void> = Promise.resolve();

export async function inSlices<Result>(steps: Steps<Result>, signal?: AbortSignal): Promise<Result> {
  for (;;) {
    queue = queue.then(() => nextTurn());
    await queue;
    signal?.throwIfAborted();
    const end = performance.now() + SLICE_MS;
    do {
      const step = steps.next();
      if (step.done) return step.value;
    } while (performance.now() < end);
  }
}

export function* mapSteps<Item, Result>(items: Iterable<Item>, map: (item: Item) => Result): Steps<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    results.push(map(item));
    yield;
  }
  return results;
}
