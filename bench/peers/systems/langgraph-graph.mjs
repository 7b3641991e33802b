import { Annotation, END, Send, START, StateGraph } from "@langchain/langgraph";
import { range, work } from "../work.mjs";
import { openWith } from "./langgraph.mjs";

const State = Annotation.Root({
  last: Annotation(),
  done: Annotation(),
  parts: Annotation({ reducer: (all, more) => all.concat(more), default: () => [] }),
});
const Parts = Annotation.Root({ parts: State.spec.parts });

const part = async ({ last }) => ({ parts: [await work(last)] });
const join = async ({ parts }) => ({ last: await work(parts) });

/** A subgraph, so that a branch does not wait for the others at each step. */
function branchOf(naps) {
  const graph = new StateGraph({ state: State, output: Parts });
  for (const [at, ms] of naps.entries()) {
    const update = (result) => (at === naps.length - 1 ? { parts: [result] } : { last: result });
    graph.addNode(`s${at}`, async ({ last }) => update(await work(last, ms)));
    graph.addEdge(at === 0 ? START : `s${at - 1}`, `s${at}`);
  }
  return graph.compile();
}

function joined(graph, from, nodes) {
  const names = nodes.map((_, index) => `b${index}`);
  for (const [index, name] of names.entries()) graph.addNode(name, nodes[index]).addEdge(from, name);
  return graph.addNode("join", join).addEdge(names, "join");
}

const BUILD = {
  // One node in a loop: with a node for each task, every checkpoint would list them all.
  chain: (graph, { length }) =>
    graph
      .addNode("step", async ({ last, done = 0 }) => ({ last: await work(last), done: done + 1 }))
      .addEdge(START, "step")
      .addConditionalEdges("step", ({ done }) => (done < length ? "step" : END)),
  fanOut: (graph, { width }) =>
    graph
      .addNode("part", part)
      .addNode("join", join)
      .addConditionalEdges(START, () => range(width).map((last) => new Send("part", { last })))
      .addEdge("part", "join"),
  diamond(graph) {
    graph.addNode("first", async () => ({ last: await work(0) })).addEdge(START, "first");
    return joined(graph, "first", [part, part, part]);
  },
  uneven: (graph, { branches }) => joined(graph, START, branches.map(branchOf)),
};

function build(shape, checkpointer) {
  const graph = BUILD[shape.kind](new StateGraph(State), shape).compile({ checkpointer });
  return async (options) => (await graph.invoke({ last: 0 }, options)).last;
}

export const open = (settings) => openWith(build, settings);
