import fc from "fast-check";
import { expect, test } from "vitest";
import { graphOf } from "../../src/planning/graph.js";

const node = fc.nat(69);
const edges = fc.array(fc.tuple(node, node), { maxLength: 120, size: "max" });
const tasksOf = (pairs) =>
  Array.from({ length: 70 }, (_, n) => ({
    task_id: `t${n}`,
    depends_on: pairs.filter(([from]) => from === n).map(([, to]) => `t${to}`),
  }));

function ancestors(tasks, { depends_on }) {
  const found = new Set(depends_on);
  for (const id of found) for (const need of tasks[Number(id.slice(1))].depends_on) found.add(need);
  return found;
}

test("waitsFor agrees with a plain search", () => {
  const property = fc.property(edges, (pairs) => {
    const tasks = tasksOf(pairs.filter(([from, to]) => (from * 37) % 70 > (to * 37) % 70));
    const graph = graphOf(tasks);
    for (const task of tasks) {
      const said = tasks.map((other) => other.task_id).filter((id) => graph.waitsFor(task.task_id, id));
      expect(new Set(said)).toEqual(ancestors(tasks, task));
    }
  });
  fc.assert(property, { seed: 4, numRuns: 30 });
});

test("a circle is named exactly when there is one, and each of its steps is a dependency", () => {
  const property = fc.property(edges, (pairs) => {
    const tasks = tasksOf(pairs);
    const { circles } = graphOf(tasks);
    expect(circles.length > 0).toBe(tasks.some((task) => ancestors(tasks, task).has(task.task_id)));
    for (const circle of circles) {
      expect(circle.at(-1)).toBe(circle[0]);
      for (const [index, id] of circle.slice(0, -1).entries()) {
        expect(tasks[Number(id.slice(1))].depends_on).toContain(circle[index + 1]);
      }
    }
  });
  fc.assert(property, { seed: 5 });
});
