import { flow, open as openApp, tool } from "../../../dist/index.js";
import { range, work } from "../work.mjs";

const task = tool({ name: "task", effect: "read", run: (input) => work(input) });
const nap = tool({ name: "nap", effect: "read", run: ({ previous, ms }) => work(previous, ms) });

const BUILD = {
  chain: (start, { length }) =>
    range(length)
      .reduce((built, at) => built.step(`s${at}`, task, { needs: at === 0 ? [] : [`s${at - 1}`] }), start)
      .returns(`s${length - 1}`),
  fanOut: (start, { width }) =>
    start
      .each("all", task, { items: () => range(width) })
      .step("join", task, { needs: ["all"] })
      .returns("join"),
  diamond: (start) =>
    start
      .step("a", task)
      .step("b", task, { needs: ["a"] })
      .step("c", task, { needs: ["a"] })
      .step("d", task, { needs: ["a"] })
      .step("join", task, { needs: ["b", "c", "d"] })
      .returns("join"),
  uneven(start, { branches }) {
    let built = start;
    for (const [branch, naps] of branches.entries()) {
      for (const [at, ms] of naps.entries()) {
        const needs = at === 0 ? [] : [`b${branch}s${at - 1}`];
        const input = (results) => ({ previous: results[needs[0]] ?? 0, ms });
        built = built.step(`b${branch}s${at}`, nap, { needs, input });
      }
    }
    const needs = branches.map((naps, branch) => `b${branch}s${naps.length - 1}`);
    return built.step("join", task, { needs }).returns("join");
  },
};

export async function open({ store, shapes }) {
  const flows = shapes.map((shape, index) => BUILD[shape.kind](flow({ name: `flow${index}` }), shape));
  const app = await openApp({ store, runs: flows });
  const runs = flows.map((runnable) => async () => {
    const { status, output, error } = await (await app.start(runnable, 0)).outcome();
    if (status !== "done") throw new Error(`The run is ${status}: ${error?.message}`);
    return output;
  });
  return { runs };
}
