/** `decide`, `due` and `evolve` alone: no store, no clock and no user code. The test plays the runtime's part. */
import { flow, panel, tool, wait } from "convoke";
import { describe, expect, it } from "vitest";
import { decide, isBusy } from "../../src/core/decide.js";
import { evolve } from "../../src/core/evolve.js";
import { newState } from "../../src/core/new-task.js";
import { due } from "../../src/core/policy/lanes.js";
import { reopenFailed } from "../../src/core/policy/retry.js";
import { statusOf } from "../../src/core/state.js";
import { Catalog } from "../../src/define/catalog.js";
import { traceOf } from "../../src/views/outcome.js";

const START = { type: "run.started", key: "k", id: "r", tenant: "t" };
const member = (name, effect = "read", more = {}) => tool({ name, effect, run: () => null, ...more });

function begin(runnable) {
  const catalog = new Catalog();
  catalog.add(runnable);
  const spec = catalog.specOf(runnable.name);
  const run = newState(spec, START, 0);
  const journal = [];
  let now = 0;
  const record = (events) => {
    for (const event of events) evolve(run, event, now);
    journal.push(...events.map((event) => [event, now]));
  };
  /** Records these events and all that follows, preparing each task as it stands. Gives the attempts that begin. */
  const play = (...events) => {
    record(events);
    const started = [];
    for (let seq = -1; seq !== run.seq; ) {
      seq = run.seq;
      for (const next of decide(run, now)) record(next);
      for (const { path, input = null, phase, conclusion } of [...run.agenda.hooks]) {
        const type = phase === "finishing" ? "task.done" : "task.prepared";
        record([{ type, path, value: conclusion?.output ?? input }]);
      }
      const start = run.agenda.dirty.size === 0 && due(run, now);
      if (start) record([start]);
      if (start) started.push(start.path);
    }
    return started;
  };
  const first = play({ type: "task.created", path: spec.root, node: spec.root, value: null });
  const passTo = (time) => {
    now = time;
    return play();
  };
  const refolded = () => {
    const again = newState(spec, START, 0);
    for (const [event, at] of JSON.parse(JSON.stringify(journal))) evolve(again, event, at);
    return again;
  };
  return { run, first, play, passTo, refolded, at: (path) => run.tasks.get(path) };
}

const done = (path, value = null, more = {}) => ({ type: "task.done", path, value, ...more });
const failed = (path, retryable = false) => ({
  type: "attempt.failed",
  path,
  failure: { code: "tool-error", message: "No.", retryable },
});
const diamond = (limits) =>
  flow({ name: "f", limits })
    .step("a", member("a"))
    .step("b", member("b"))
    .step("c", member("c", "once", { approval: false }), { needs: ["a", "b"] })
    .returns("c");

describe("a graph", () => {
  it("begins a step when all that it needs has ended, and ends with the step that it returns", () => {
    const { run, first, play } = begin(diamond());
    expect(first).toEqual(["f/a", "f/b"]);
    expect(play(done("f/b"))).toEqual([]);
    expect(play(done("f/a"))).toEqual(["f/c"]);
    play(done("f/c", 7));
    expect([statusOf(run), run.root.end.output, isBusy(run)]).toEqual(["done", 7, false]);
  });

  it("starts no more attempts than its concurrency allows", () => {
    const { first, play } = begin(diamond({ concurrency: 1 }));
    expect([first, play(done("f/a"))]).toEqual([["f/a"], ["f/b"]]);
  });

  it("is retried from the step that failed, and keeps the others", () => {
    const { run, play } = begin(diamond());
    play(done("f/a"), failed("f/b"));
    expect(run.root.end).toMatchObject({ status: "failed", failure: { path: "f/b" } });
    expect(play(...reopenFailed(run.root))).toEqual(["f/b"]);
  });

  it("asks before a write that rests on a doubtful result", () => {
    const { play, at } = begin(diamond());
    expect(play(done("f/a", 1, { confidence: 0.2 }), done("f/b"))).toEqual([]);
    expect(at("f/c")).toMatchObject({ basis: 0.2, ask: { kind: "approval" } });
  });

  it("folds to the same run from its stored journal", () => {
    const { run, play, refolded } = begin(diamond());
    play(done("f/a", 1), done("f/b", 2));
    play({ type: "attempt.lost", path: "f/c" });
    expect(traceOf(refolded())).toEqual(traceOf(run));
  });
});

describe("an attempt that is lost", () => {
  it.each([
    ["read", ["x"], undefined],
    ["idempotent", ["x"], undefined],
    ["once", [], "outcome-unknown"],
  ])("at a call that is %s", (effect, started, ask) => {
    const { play, at } = begin(member("x", effect));
    expect([play({ type: "attempt.lost", path: "x" }), at("x").ask?.kind]).toEqual([started, ask]);
  });
});

describe("time", () => {
  it("brings a retry only after its pause", () => {
    const { play, passTo, at } = begin(member("x"));
    expect(play(failed("x", true))).toEqual([]);
    const { retryAt } = at("x");
    expect([passTo(retryAt - 1), passTo(retryAt)]).toEqual([[], ["x"]]);
  });

  it("takes an ask to the next person, and then fails it, and never approves it", () => {
    const { passTo, at } = begin(member("x", "once", { approval: { to: "a", within: 10, escalateTo: "b" } }));
    expect([passTo(10), at("x").ask.to]).toEqual([[], "b"]);
    expect([passTo(20), at("x").end.failure.code]).toEqual([[], "expired"]);
  });

  it("does not expire a wait whose signal has come", () => {
    const { run, play, passTo } = begin(wait({ name: "w", signal: "s", within: 10 }));
    play({ type: "signal.received", name: "s", value: 1 });
    passTo(20);
    expect(run.root.end).toMatchObject({ status: "done", output: 1 });
  });
});

describe("a child's role", () => {
  it("is a try or a reviewer beneath checks", () => {
    const { play, at } = begin(member("x", "read", { checks: [member("judge")] }));
    play(done("x/try-1"));
    expect(at("x").children.map(({ role }) => role)).toEqual(["try", "reviewer"]);
  });

  it("tells a panel's arbiter from the same runnable as a member", () => {
    const [a, b] = [member("a"), member("b")];
    const { play, at } = begin(panel({ name: "p", members: [a, b], decide: "arbiter", arbiter: a }));
    play(done("p/round-1.a", 1), done("p/round-1.b", 2));
    expect(at("p").children.map(({ role }) => role)).toEqual([undefined, undefined, "arbiter"]);
  });

  it("does not come from its name", () => {
    const named = flow({ name: "f" })
      .step("try-1", member("a"))
      .step("arbiter", member("b"))
      .returns("arbiter");
    expect(begin(named).run.root.children.map(({ role }) => role)).toEqual([undefined, undefined]);
  });
});
