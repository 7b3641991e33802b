import { register } from "tsx/esm/api";
import { tableOf } from "./table.mjs";

/** Prints the row's table, and says whether every system did all the work. */
export async function ticketsRow(names, tiny) {
  if (!process.env.CONVOKE_DATA) {
    console.log("The row `tickets` is skipped: CONVOKE_DATA is not set.");
    return true;
  }
  // The example is TypeScript. Without a tsconfig, its "convoke" is dist/, as in the other rows.
  register({ tsconfig: false });
  const { DELAY_MS, measure } = await import("./measure.mjs");
  const cells = await measure(names, tiny);
  const method = [
    `Means for a retail ticket (tau2-bench, Sierra Research), with a scripted model that takes ${DELAY_MS} ms a call.`,
    "This measures the cost of orchestration, not the quality of answers. A ratio under 1 is less than the best peer's.",
    "Three columns divide the tokens: the lead's or supervisor's calls, and two parts of the members'.",
  ];
  console.log(`${tableOf(cells)}\n\n${method.join("\n")}`);
  return cells.every(({ fault }) => !fault);
}
