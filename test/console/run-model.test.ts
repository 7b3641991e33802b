import { describe, expect, it } from "vitest";
import { fold, MAX_BOXES } from "../../console/src/run/graph/fold.js";
import { criticalPath } from "../../console/src/run/model/critical-path.js";
import { absorb } from "../../console/src/run/model/live.js";
import { stepsOf } from "../../console/src/run/model/steps.js";
import { treeOf } from "../../console/src/run/model/tree.js";
import { scaleOf } from "../../console/src/run/timeline/scale.js";
import { openApp } from "../support/apps.js";
import { parcelDesk } from "./teams.js";

// The console's browsers have it, and Node 20 does not.
Map.groupBy ??= (items, keyOf) => {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
};

const iso = (ms) => new Date(ms).toISOString();

function task(path, from, to, more = {}) {
  const [id, ...above] = path.split("/").reverse();
  const parent = above.reverse().join("/") || undefined;
  const times = { startedAt: iso(from), ms: to - from };
  return {
    path,
    id,
    parent,
    name: id,
    kind: "tool",
    status: "done",
    needs: [],
    decisions: [],
    ...times,
    ...more,
  };
}

describe("a live run", () => {
  it("counts a router's embedding in its cost, once", () => {
    const usage = { modelCalls: 1, inputTokens: 5, outputTokens: 0, usd: 0.25 };
    const front = { path: "front", kind: "router", status: "running", usage };
    const pick = { path: "front/pick", parent: "front", kind: "builtin", status: "done", usage };
    const run = { status: "running", tasks: [front], texts: new Map() };
    expect(absorb(run, [{ type: "task", task: pick }]).usage).toEqual(usage);
  });

  it("comes to the same tasks and answer from any earlier trace and the updates after it", async () => {
    const app = await openApp(parcelDesk());
    const run = await app.start("parcels", "Where is A-17?");
    await run.outcome();
    const essence = ({ status, output, usage, plans, tasks }) => ({
      ...{ status, output, usage },
      plans: plans.map(({ path }) => path),
      tasks: Object.fromEntries(tasks.map((one) => [one.path, [one.status, one.output]])),
    });
    const final = essence(await run.trace());
    for (const { seq } of await run.history()) {
      const updates = [];
      for await (const update of run.watch({ after: seq })) updates.push(update);
      expect(essence(absorb({ ...(await run.trace({ at: seq })), texts: new Map() }, updates))).toEqual(
        final,
      );
    }
  });

  it("shows repeated text once, and starts over with a new attempt", () => {
    const text = (attempt, offset, text) => ({ type: "text", path: "a", attempt, offset, text });
    const shown = (...updates) => absorb({ texts: new Map() }, updates).texts.get("a").text;
    expect(shown(text(1, 0, "Hel"), text(1, 3, "lo"), text(1, 0, "Hello, you"))).toBe("Hello, you");
    expect(shown(text(1, 0, "Hel"), text(2, 0, "Hi"), text(1, 3, "lo"))).toBe("Hi");
  });
});

it("tells a task that is tried again from one that changed, whatever their ids", () => {
  const plan = (path, ...tasks) => ({
    path,
    plan: {
      tasks: tasks.map(([task_id, assignee, input, ...depends_on]) => ({
        task_id,
        assignee,
        input,
        depends_on,
      })),
    },
  });
  const tasks = [
    task("t", 0, 9),
    task("t/plan-1", 0, 5, { kind: "plan" }),
    task("t/plan-1/a", 0, 1),
    task("t/plan-2", 5, 9, { kind: "plan" }),
  ];
  const plans = [
    plan("t/plan-1", ["a", "orders", 1], ["b", "carrier", 1], ["c", "notice", 1]),
    plan("t/plan-2", ["b", "carrier", 2, "a"], ["d", "notice", 1, "b"]),
  ];
  expect(stepsOf(treeOf({ tasks, plans }), tasks[3])).toMatchObject([
    { path: "t/plan-1/a", change: "kept" },
    { path: "t/plan-2/b", change: "changed", needs: ["t/plan-1/a"] },
    { path: "t/plan-2/d", change: "again", needs: ["t/plan-2/b"] },
  ]);
});

describe("a large graph", () => {
  const steps = (length, needsOf) =>
    Array.from({ length }, (_, n) => ({
      path: `s${n}`,
      label: "work",
      needs: needsOf(n).map((one) => `s${one}`),
    }));

  it("keeps its shape when it is wide", () => {
    const fan = steps(1002, (n) => (n === 0 ? [] : n <= 1000 ? [0] : [...Array(1001).keys()].slice(1)));
    expect(fold(fan).map((box) => [box.steps.length, box.needs.length])).toEqual([
      [1, 0],
      [1000, 1],
      [1, 1],
    ]);
  });

  it("folds into a few boxes that hold every step when it is long", () => {
    const boxes = fold(steps(10_000, (n) => (n === 0 ? [] : [n - 1])).reverse());
    expect(boxes.length).toBeGreaterThan(1);
    expect(boxes.length).toBeLessThanOrEqual(MAX_BOXES);
    expect(boxes.flatMap((box) => box.steps)).toHaveLength(10_000);
  });
});

describe("the timeline", () => {
  it("follows dependencies to the critical path, past a longer task that held nothing up", () => {
    const tasks = [
      task("f", 0, 100, { kind: "flow" }),
      task("f/quick", 0, 10),
      task("f/slow", 0, 60, { kind: "agent" }),
      task("f/slow/turn-1", 0, 20),
      task("f/slow/call-0", 20, 60),
      task("f/slow/call-1", 20, 30),
      task("f/aside", 0, 90),
      task("f/join", 60, 100, { needs: ["quick", "slow"] }),
    ];
    const critical = [...criticalPath(treeOf({ tasks, plans: [] }), 100)];
    expect(critical.sort()).toEqual(["f", "f/join", "f/slow", "f/slow/call-0", "f/slow/turn-1"]);
  });

  it("gives the work most of the width after a wait of two days", () => {
    const wait = 2 * 86_400_000;
    const tasks = [task("a", 0, 500), task("b", 500, wait + 1000, { decisions: [{ at: iso(500 + wait) }] })];
    const { at, pauses } = scaleOf(tasks, 0, false);
    expect(pauses).toMatchObject([{ ms: wait }]);
    expect([0, 500, 500 + wait, 1000 + wait].map((instant) => Math.round(at(instant) * 12))).toEqual([
      0, 5, 7, 12,
    ]);
  });
});
