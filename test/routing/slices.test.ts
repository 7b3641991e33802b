import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { inSlices } from "../../src/routing/slices.js";

test("endless work lets the event loop turn, and takes turns with other work", async () => {
  const stop = new AbortController();
  const ran = new Set();
  function* endless(name) {
    for (;;) yield void ran.add(name);
  }
  const works = Promise.allSettled(["a", "b", "c"].map((name) => inSlices(endless(name), stop.signal)));
  const turns = [];
  while (turns.length < 9) {
    await nextTurn();
    turns.push([...ran]);
    ran.clear();
  }
  stop.abort();
  expect(Math.max(...turns.map((names) => names.length))).toBe(1);
  expect(new Set(turns.flat())).toEqual(new Set(["a", "b", "c"]));
  expect((await works).map(({ status }) => status)).toEqual(Array(3).fill("rejected"));
});
