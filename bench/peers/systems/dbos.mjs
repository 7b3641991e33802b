import { DBOS } from "@dbos-inc/dbos-sdk";
import { POOL_SIZE } from "../stores.mjs";
import { work } from "../work.mjs";

const step = (input) => DBOS.runStep(() => work(input), { name: "step" });

const diamond = DBOS.registerWorkflow(
  async () => {
    const first = await step(0);
    return step(await Promise.all([step(first), step(first), step(first)]));
  },
  { name: "diamond" },
);

/** DBOS is only in the PostgreSQL row, whose every shape is the diamond. */
export async function open({ store, shapes }) {
  DBOS.setConfig({
    name: "bench",
    systemDatabaseUrl: store,
    systemDatabasePoolSize: POOL_SIZE,
    enableOTLP: false,
    tracingEnabled: false,
    logLevel: "error",
  });
  await DBOS.launch();
  return { runs: shapes.map(() => () => diamond()) };
}
