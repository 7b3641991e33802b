import { Mastra } from "@mastra/core/mastra";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { LibSQLStore } from "@mastra/libsql";
import Database from "libsql";
import { z } from "zod";
import { requireSynced } from "../stores.mjs";
import { range, work } from "../work.mjs";

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const step = (id, ms) => createStep({ id, ...schemas, execute: ({ inputData }) => work(inputData, ms) });
const inTurn = (start, naps) => naps.reduce((built, ms, at) => built.then(step(`s${at}`, ms)), start);

const BUILD = {
  chain: (start, { length }) => inTurn(start, Array(length).fill(0)),
  fanOut: (start, { width }) => start.foreach(step("part"), { concurrency: width }).then(step("join")),
  diamond: (start) =>
    start
      .then(step("a"))
      .parallel([step("b"), step("c"), step("d")])
      .then(step("join")),
  // Nested workflows, so that a branch does not wait for the others at each step.
  uneven: (start, { branches }, begin) =>
    start.parallel(branches.map((naps, at) => inTurn(begin(`b${at}`), naps).commit())).then(step("join")),
};

/** Mastra has no setting for this: it turns syncing off itself, on whichever pooled connection is free. */
function keepSyncing() {
  const { prepare } = Database.prototype;
  Database.prototype.prepare = function (sql) {
    return prepare.call(this, sql.startsWith("PRAGMA synchronous") ? sql.replace("NORMAL", "FULL") : sql);
  };
}

export async function open({ store, shapes, synced, storageVersion }) {
  if (synced) keepSyncing();
  const options = { storageVersion, validateInputs: false, emitStepEvents: false };
  const begin = (id) => createWorkflow({ id, ...schemas, options });
  const workflows = shapes.map((shape, at) => BUILD[shape.kind](begin(`flow${at}`), shape, begin).commit());
  const storage = new LibSQLStore({ id: "bench", url: `file:${store}` });
  const mastra = new Mastra({ storage, logger: false, workflows: { ...workflows } });
  await storage.init();
  const runs = shapes.map((shape, at) => async () => {
    const run = await mastra.getWorkflow(String(at)).createRun();
    const { status, result, error } = await run.start({ inputData: shape.width ? range(shape.width) : {} });
    if (status !== "success") throw new Error(`The run is ${status}: ${error?.message}`);
    return result;
  });
  async function verify() {
    if (!synced) return;
    const answers = await Promise.all(range(20).map(() => storage.client.execute("PRAGMA synchronous")));
    for (const { rows } of answers) requireSynced(rows[0].synchronous);
  }
  return { runs, verify };
}
