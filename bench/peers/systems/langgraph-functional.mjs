import { entrypoint, task } from "@langchain/langgraph";
import { range, work } from "../work.mjs";
import { openWith } from "./langgraph.mjs";

const step = task("step", (input, ms) => work(input, ms));

async function inTurn(naps) {
  let result = 0;
  for (const ms of naps) result = await step(result, ms);
  return result;
}

const RUN = {
  chain: ({ length }) => inTurn(Array(length).fill(0)),
  fanOut: async ({ width }) => step(await Promise.all(range(width).map((item) => step(item)))),
  async diamond() {
    const first = await step(0);
    return step(await Promise.all([step(first), step(first), step(first)]));
  },
  uneven: async ({ branches }) => step(await Promise.all(branches.map(inTurn))),
};

function build(shape, checkpointer) {
  const workflow = entrypoint({ name: shape.kind, checkpointer }, () => RUN[shape.kind](shape));
  return (options) => workflow.invoke({}, options);
}

export const open = (settings) => openWith(build, settings);
